// The general walker. It alone defines what is written; the fast lane only gets to the same bytes sooner.
import { Build } from "../../core/build.ts";
import { OMIT } from "../../core/hooks.ts";
import { hasOwn } from "../../core/intrinsics.ts";
import { elementIndices, NO_KEYS, namedKeysOf } from "../../values/array-keys.ts";
import { located, routeToValue } from "../../values/paths.ts";
import { RECORD_MAX_KEYS } from "../../values/shapes.ts";
import { Mark, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { sizeBound } from "./flat-collections.ts";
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

/** It is not for an end mark alone. And what made it pause in an array is likely to come again in the next elements. */
function isWorthLane({ phase, index, keys, length }: Frame): boolean {
  return phase === Phase.Properties
    ? index < keys.length
    : phase === Phase.Elements && index < length && (Build.ShortCuts < 1 || index % 16 === 0);
}

/** Writes at least the next child of the innermost container, or its end. */
function advance(encoder: Encoder, frame: Frame): void {
  const { pending, lane } = encoder;
  const { phase } = frame;
  if (pending !== undefined) {
    encoder.pending = undefined;
    writeChild(encoder, pending);
  } else if (lane !== undefined && isWorthLane(frame)) {
    encoder.trail.pop();
    lane.write(frame.source, frame.keys, frame.length, frame.index, frame.shape);
  } else if (phase === Phase.Properties || phase === Phase.ExtraProperties) writeProperty(encoder, frame);
  else if (phase <= Phase.OddElements) writeElement(encoder, frame);
  else if (phase === Phase.Entries) writeEntries(encoder, frame);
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
  const index = nextIndex(frame);
  // One index equals the properties mark, so that element and the next are written as properties.
  if (index === undefined || index === Mark.ArrayProperties) {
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

/** Counts up to the first hole, and from there on searches. */
function nextIndex(frame: Frame): number | undefined {
  if (frame.iterator === undefined) {
    if (frame.index === frame.length) return undefined;
    if (Build.ShortCuts > 0 && hasOwn(frame.source, frame.index)) return frame.index++;
    frame.phase = Phase.OddElements;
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

/** Whether `byteLength` more bytes cannot be refused, so that what takes them needs no path. */
function fits({ out }: Encoder, byteLength: number): boolean {
  return out.offset + byteLength < out.limit;
}

/** The hooks see both halves of an entry before either is written, since leaving one out leaves out the entry. */
function writeEntries(encoder: Encoder, frame: Frame): void {
  for (;;) {
    const { done, value: entry } = (frame.iterator as Iterator<unknown[]>).next();
    if (done === true) return void endCollection(encoder, frame, Tag.MapEnd);
    const index = frame.index++;
    if (Build.ShortCuts > 0 && fits(encoder, sizeBound(entry[0]) + sizeBound(entry[1]))) {
      writeValue(encoder, entry[0]);
      writeValue(encoder, entry[1]);
      continue;
    }
    frame.step = frame.waitingStep = routeToValue(entry[0], index);
    frame.waiting = encoder.hooks.replace(entry[1], encoder);
    if (isOmitted(frame.waiting)) return;
    frame.step = ["keys", index];
    const key = encoder.hooks.replace(entry[0], encoder);
    if (isOmitted(key)) return;
    frame.phase = Phase.EntryValue;
    return void writeValue(encoder, key);
  }
}

/** Goes on for as long as no member is left open. */
function writeMembers(encoder: Encoder, frame: Frame): void {
  for (const { depth } = encoder.trail; encoder.trail.depth === depth; frame.index++) {
    const { done, value: member } = (frame.iterator as Iterator<unknown>).next();
    if (done === true) return void endCollection(encoder, frame, Tag.SetEnd);
    if (Build.ShortCuts > 0 && fits(encoder, sizeBound(member))) writeValue(encoder, member);
    else {
      frame.step = ["values", frame.index];
      const value = encoder.hooks.replace(member, encoder);
      if (!isOmitted(value)) writeValue(encoder, value);
    }
  }
}

function endCollection(encoder: Encoder, frame: Frame, tag: Tag): void {
  encoder.out.u8(tag);
  startProperties(encoder, frame, Object.keys(frame.source));
}
