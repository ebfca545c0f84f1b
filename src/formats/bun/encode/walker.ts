// The general walker. It alone defines what is written; the fast lane only gets to the same bytes sooner.
import { OMIT } from "../../../core/hooks.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { elementIndices, NO_KEYS, namedKeysOf } from "../../../values/array-keys.ts";
import { routeToValue } from "../../../values/paths.ts";
import { isObject } from "../../../values/properties.ts";
import { RECORD_MAX_KEYS } from "../../../values/shapes.ts";
import { LaneStop } from "../../../walk/lanes.ts";
import { Mark, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { writeValue } from "./value.ts";

/** Comparing with a symbol is slow when the other side can be of any type; asking for its type is not. */
function isOmitted(value: unknown): boolean {
  return typeof value === "symbol" && value === OMIT;
}

/** Writes `root` and all it holds. Returns what the hooks made of `root`. */
export function walk(encoder: Encoder, root: unknown): unknown {
  const { trail, lane } = encoder;
  const value = encoder.hooks.replace(root, encoder);
  // What the hooks want inside a replacement may depend on its being open, so only the general walker opens one.
  if (!encoder.usesLane || value !== root || !isObject(value))
    writeValue(encoder, isOmitted(value) ? undefined : value);
  else if (lane.start(value) === LaneStop.AtChild) {
    if (trail.depth === 0) writeValue(encoder, value);
    else writeChild(encoder, lane.child);
  }
  while (trail.depth > 0) {
    encoder.watchForCycle();
    const stop = encoder.usesLane ? lane.resume() : LaneStop.BetweenChildren;
    if (stop === LaneStop.AtChild) writeChild(encoder, lane.child);
    else if (stop === LaneStop.BetweenChildren) advance(encoder, trail.top);
  }
  return value;
}

/** Writes the next child of the innermost container, or its end. */
function advance(encoder: Encoder, frame: Frame): void {
  switch (frame.phase) {
    case Phase.Properties:
    case Phase.ExtraProperties:
      return void writeProperty(encoder, frame);
    case Phase.Elements:
    case Phase.ScatteredElements:
      return void writeElement(encoder, frame);
    case Phase.Entries:
      return void writeEntryKey(encoder, frame);
    case Phase.EntryValue:
      frame.phase = Phase.Entries;
      frame.step = frame.waitingStep;
      return void writeValue(encoder, frame.waiting);
    case Phase.Members:
      return void writeMembers(encoder, frame);
    case Phase.Cause:
      if (frame.index++ === 0) writeValue(encoder, frame.waiting);
      else encoder.trail.pop();
  }
}

/** Writes the value of the key or index that was written last. If the hooks leave it out, that is taken back. */
function writeChild(encoder: Encoder, child: unknown): void {
  const value = encoder.hooks.replace(child, encoder);
  if (!isOmitted(value)) return void writeValue(encoder, value);
  const { step, labelStart } = encoder.trail.top;
  if (typeof step === "string") encoder.strings.retract(labelStart);
  else encoder.out.offset = labelStart;
}

/** Layout: (key, value)…, end mark. */
function writeProperty(encoder: Encoder, frame: Frame): void {
  const { source, keys } = frame;
  if (frame.index === keys.length) {
    encoder.trail.pop();
    return void encoder.out.u32(Mark.End);
  }
  const key = keys[frame.index++];
  // An earlier getter may have deleted this key.
  if (frame.index > 1 && !hasOwn(source, key)) return;
  const child = (source as Record<string, unknown>)[key];
  frame.step = key;
  frame.labelStart = encoder.out.offset;
  encoder.strings.write(key, !encoder.settings.tree || keys.length <= RECORD_MAX_KEYS);
  writeChild(encoder, child);
}

function writeElement(encoder: Encoder, frame: Frame): void {
  const array = frame.source as unknown[];
  const { out } = encoder;
  const index = nextIndex(encoder, frame);
  // One index equals the properties mark, so that element and the next are written as properties.
  if (index === undefined || index === Mark.ArrayProperties >>> 0) {
    const named = encoder.settings.tree ? NO_KEYS : namedKeysOf(array, frame.length);
    const keys = index === undefined ? named : [index, ...(frame.iterator as Generator<number>), ...named].map(String);
    if (keys.length > 0) out.u32(Mark.ArrayProperties);
    return void startProperties(encoder, frame, keys);
  }
  frame.step = index;
  frame.labelStart = out.offset;
  out.u32(index);
  writeChild(encoder, array[index]);
}

/** The index of an array's next element. It counts up to the first hole, and from there on searches. */
function nextIndex({ inheritance }: Encoder, frame: Frame): number | undefined {
  if (frame.iterator === undefined) {
    if (frame.index === frame.length) return undefined;
    if (inheritance.hasElement(frame.source, frame.index, frame.length)) return frame.index++;
    frame.phase = Phase.ScatteredElements;
    frame.iterator = elementIndices(frame.source, frame.index, frame.length);
  }
  return frame.iterator.next().value;
}

/** Moves on from the contents of an array, Map or Set to its properties. */
function startProperties(encoder: Encoder, frame: Frame, keys: readonly string[]): void {
  frame.phase = Phase.ExtraProperties;
  frame.keys = keys;
  frame.index = 0;
  writeProperty(encoder, frame);
}

/** The hooks see both halves of an entry before either is written, since leaving one out leaves out the entry. */
function writeEntryKey(encoder: Encoder, frame: Frame): void {
  const { done, value: entry } = (frame.iterator as Iterator<unknown[]>).next();
  if (done === true) return void endCollection(encoder, frame, Tag.MapEnd);
  const index = frame.index++;
  frame.step = frame.waitingStep = routeToValue(entry[0], index);
  frame.waiting = encoder.hooks.replace(entry[1], encoder);
  if (isOmitted(frame.waiting)) return;
  frame.step = ["keys", index];
  const key = encoder.hooks.replace(entry[0], encoder);
  if (isOmitted(key)) return;
  frame.phase = Phase.EntryValue;
  writeValue(encoder, key);
}

/** Goes on until a member is a container that has to be opened. */
function writeMembers(encoder: Encoder, frame: Frame): void {
  const { depth } = encoder.trail;
  while (encoder.trail.depth === depth) {
    const { done, value: member } = (frame.iterator as Iterator<unknown>).next();
    if (done === true) return void endCollection(encoder, frame, Tag.SetEnd);
    frame.step = ["values", frame.index++];
    const value = encoder.hooks.replace(member, encoder);
    if (!isOmitted(value)) writeValue(encoder, value);
  }
}

function endCollection(encoder: Encoder, frame: Frame, tag: Tag): void {
  encoder.out.u8(tag);
  startProperties(encoder, frame, Object.keys(frame.source));
}
