// The general walker. It alone defines what is written; the fast lane only gets to the same bytes sooner.
import { hasOwn } from "../../../core/intrinsics.ts";
import { elementIndices, NO_KEYS, namedKeysOf } from "../../../values/array-keys.ts";
import { routeToValue } from "../../../values/paths.ts";
import { isObject } from "../../../values/properties.ts";
import { RECORD_MAX_KEYS } from "../../../values/shapes.ts";
import { Mark, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { LaneStop } from "./lane.ts";
import { writeValue } from "./value.ts";

/** Writes `root` and all it holds. */
export function walk(encoder: Encoder, root: unknown): void {
  const { trail, lane } = encoder;
  if (!encoder.usesLane || !isObject(root)) writeValue(encoder, root);
  else if (lane.start(root) === LaneStop.AtChild) writeValue(encoder, lane.child);
  while (trail.depth > 0) {
    encoder.watchForCycle();
    const stop = encoder.usesLane ? lane.resume() : LaneStop.BetweenChildren;
    if (stop === LaneStop.AtChild) writeValue(encoder, lane.child);
    else if (stop === LaneStop.BetweenChildren) advance(encoder, trail.top);
  }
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
    case Phase.EntryValue:
      return void writeEntries(encoder, frame);
    case Phase.Members:
      return void writeMembers(encoder, frame);
    case Phase.Cause:
      if (frame.index++ === 0) writeValue(encoder, frame.waiting);
      else encoder.trail.pop();
  }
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
  encoder.strings.write(key, !encoder.settings.tree || keys.length <= RECORD_MAX_KEYS);
  writeValue(encoder, child);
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
  out.u32(index);
  writeValue(encoder, array[index]);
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

/** Goes on until a key or value is a container that has to be opened. */
function writeEntries(encoder: Encoder, frame: Frame): void {
  const { depth } = encoder.trail;
  while (encoder.trail.depth === depth) {
    if (frame.phase === Phase.EntryValue) {
      frame.phase = Phase.Entries;
      frame.step = frame.waitingStep;
      writeValue(encoder, frame.waiting);
      continue;
    }
    const { done, value: entry } = (frame.iterator as Iterator<unknown[]>).next();
    if (done === true) return void endCollection(encoder, frame, Tag.MapEnd);
    frame.waitingStep = routeToValue(entry[0], frame.index);
    frame.waiting = entry[1];
    frame.step = ["keys", frame.index++];
    frame.phase = Phase.EntryValue;
    writeValue(encoder, entry[0]);
  }
}

/** Goes on until a member is a container that has to be opened. */
function writeMembers(encoder: Encoder, frame: Frame): void {
  const { depth } = encoder.trail;
  while (encoder.trail.depth === depth) {
    const { done, value: member } = (frame.iterator as Iterator<unknown>).next();
    if (done === true) return void endCollection(encoder, frame, Tag.SetEnd);
    frame.step = ["values", frame.index++];
    writeValue(encoder, member);
  }
}

function endCollection(encoder: Encoder, frame: Frame, tag: Tag): void {
  encoder.out.u8(tag);
  startProperties(encoder, frame, Object.keys(frame.source));
}
