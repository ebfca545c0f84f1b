// The general walker. It alone defines what is written; the fast lane only gets to the same bytes sooner.
import { OMIT } from "../../core/hooks.ts";
import { elementIndices, namedKeysOf } from "../../values/array-keys.ts";
import { located, routeToValue } from "../../values/paths.ts";
import { RECORD_MAX_KEYS } from "../../values/shapes.ts";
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
  const { trail, out } = encoder;
  // In a tree, a cycle shows only as output without end. Looking each time that has doubled takes linear time.
  let cycleCheckAt = encoder.settings.tree ? 0 : Infinity;
  try {
    const value = encoder.hooks.replace(root, encoder);
    writeValue(encoder, isOmitted(value) ? undefined : value);
    while (trail.depth > 0) {
      if (out.byteLength > cycleCheckAt) {
        cycleCheckAt = 2 * out.byteLength;
        trail.checkForCycle();
      }
      advance(encoder, trail.levels[trail.depth - 1]);
    }
    return value;
  } catch (error) {
    throw located(error, trail.place());
  }
}

/** Writes at least the next child of the innermost container, or its end. */
function advance(encoder: Encoder, frame: Frame): void {
  const { pending, lane } = encoder;
  const { phase, keys, index, length } = frame;
  if (pending !== undefined) {
    encoder.pending = undefined;
    writeChild(encoder, pending);
    // The lane is not worth entering for an object's end mark alone.
  } else if (lane !== undefined && (phase === Phase.Elements || (phase === Phase.Properties && index < keys.length))) {
    encoder.trail.pop();
    lane.write(frame.source, keys, length, index, frame.shape);
  } else if (phase === Phase.Properties || phase === Phase.ExtraProperties) writeProperty(encoder, frame);
  else if (phase <= Phase.OddElements) writeElement(encoder, frame);
  else if (phase === Phase.Entries) writeEntryKey(encoder, frame);
  else if (phase === Phase.Members) writeMembers(encoder, frame);
  else if (phase === Phase.EntryValue) {
    frame.phase = Phase.Entries;
    frame.step = frame.waitingStep;
    writeValue(encoder, frame.waiting);
  } else if (frame.index++ === 0) writeValue(encoder, frame.waiting);
  else encoder.trail.pop();
}

/** Writes the value of the key or index that was written last. If the hooks leave it out, that is taken back. */
function writeChild(encoder: Encoder, child: unknown): void {
  const value = encoder.hooks.replace(child, encoder);
  if (!isOmitted(value)) return void writeValue(encoder, value);
  const { step, labelStart } = encoder.trail.levels[encoder.trail.depth - 1];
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
  // An earlier getter may have deleted it.
  if (frame.index > 1 && !Object.hasOwn(source, key)) return;
  const child = (source as Record<string, unknown>)[key];
  frame.step = key;
  frame.labelStart = encoder.out.offset;
  encoder.strings.write(key, !encoder.settings.tree || keys.length <= RECORD_MAX_KEYS);
  writeChild(encoder, child);
}

function writeElement(encoder: Encoder, frame: Frame): void {
  const array = frame.source as unknown[];
  const { out } = encoder;
  frame.phase = Phase.OddElements;
  frame.iterator ??= elementIndices(array, frame.index, frame.length);
  const { done, value: index } = (frame.iterator as Iterator<number>).next();
  // One index equals the properties mark, so that element and the next are written as properties.
  if (done === true || index === Mark.ArrayProperties) {
    const indices = done ? [] : [index, ...(frame.iterator as Generator<number>)].map(String);
    const keys = indices.concat(encoder.settings.tree ? [] : namedKeysOf(array, frame.length));
    if (keys.length > 0) out.u32(Mark.ArrayProperties);
    return void startProperties(encoder, frame, keys);
  }
  frame.step = index;
  frame.labelStart = out.offset;
  out.u32(index);
  writeChild(encoder, array[index]);
}

/** Moves on from the contents of an array, Map or Set to its properties. */
function startProperties(encoder: Encoder, frame: Frame, keys: readonly string[]): void {
  frame.phase = Phase.ExtraProperties;
  frame.keys = keys;
  frame.index = 0;
  writeProperty(encoder, frame);
}

/** The hooks see both halves before either is written, since leaving one out leaves out the entry. */
function writeEntryKey(encoder: Encoder, frame: Frame): void {
  const { done, value: entry } = (frame.iterator as Iterator<unknown[]>).next();
  if (done) return void endCollection(encoder, frame, Tag.MapEnd);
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

/** Goes on for as long as the members are leaves. */
function writeMembers(encoder: Encoder, frame: Frame): void {
  for (const { depth } = encoder.trail; encoder.trail.depth === depth; ) {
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
