// The general walker. It alone defines what is written; the fast lane only gets to the same bytes sooner.
import { OMIT } from "../../core/hooks.ts";
import { elementIndices, NO_KEYS, namedKeysOf, unownedElement } from "../../values/array-keys.ts";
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
    write(encoder, isOmitted(value) ? undefined : value);
    while (trail.depth > 0) {
      if (trail.depth > 1 && out.byteLength > cycleCheckAt) {
        cycleCheckAt = 2 * out.byteLength;
        trail.checkForCycle();
      }
      advance(encoder, trail.levels[trail.depth - 1]);
    }
    return value;
  } catch (error) {
    throw located(encoder.settings.tree ? trail.blameCycle(error) : error, trail.place());
  }
}

/** Writes a value that the hooks have seen, or starts to. */
function write(encoder: Encoder, value: unknown): void {
  const { lane, depth } = encoder;
  if (typeof value !== "object") return void writeValue(encoder, value);
  const child = lane === undefined ? value : lane.write(value);
  if (lane === undefined || (child !== undefined && encoder.depth === depth)) writeValue(encoder, value);
  else if (child !== undefined) writeChild(encoder, child);
}

/** Writes at least the next child of the innermost container, or its end. */
function advance(encoder: Encoder, frame: Frame): void {
  const { lane } = encoder;
  switch (frame.phase) {
    case Phase.Properties:
    case Phase.Elements: {
      if (lane === undefined || frame.index === frame.keys.length + frame.length)
        return void (frame.phase === Phase.Elements ? writeElement : writeProperty)(encoder, frame);
      const child = lane.resume(frame);
      return void (child === undefined || writeChild(encoder, child));
    }
    case Phase.ExtraProperties:
      return void writeProperty(encoder, frame);
    case Phase.SparseElements:
      return void writeSparseElement(encoder, frame);
    case Phase.Entries:
      return void writeEntryKey(encoder, frame);
    case Phase.EntryValue:
      frame.phase = Phase.Entries;
      frame.step = frame.waitingStep;
      return void write(encoder, frame.waiting);
    case Phase.Members:
      return void writeMembers(encoder, frame);
    default:
      if (frame.index++ === 0) write(encoder, frame.waiting);
      else encoder.trail.pop();
  }
}

/** Writes the value of the key or index that was written last. If the hooks leave it out, that is taken back. */
function writeChild(encoder: Encoder, child: unknown): void {
  const value = encoder.hooks.replace(child, encoder);
  if (!isOmitted(value)) return void writeValue(encoder, value);
  const { step, labelStart } = encoder.trail.levels[encoder.depth - 1];
  if (typeof step === "string") encoder.strings.retract(labelStart);
  else encoder.out.offset = labelStart;
}

function close(encoder: Encoder): void {
  encoder.trail.pop();
  encoder.out.u32(Mark.End);
}

/** Layout: (key, value)…, end mark. */
function writeProperty(encoder: Encoder, frame: Frame): void {
  const { source, keys } = frame;
  if (frame.index === keys.length) return void close(encoder);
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
  if (frame.index === frame.length) return void endElements(encoder, frame, NO_KEYS);
  const isOwn = Object.hasOwn(array, frame.index);
  const child = isOwn ? array[frame.index] : unownedElement(array, frame.index);
  if (isOwn || child !== undefined) writeIndexed(encoder, frame, frame.index++, child);
  else frame.phase = Phase.SparseElements;
}

/** From the first hole on. */
function writeSparseElement(encoder: Encoder, frame: Frame): void {
  frame.iterator ??= elementIndices(frame.source, frame.index, frame.length);
  const { done, value: index } = (frame.iterator as Iterator<number>).next();
  if (done) endElements(encoder, frame, NO_KEYS);
  else if (index !== Mark.ArrayProperties) writeIndexed(encoder, frame, index, (frame.source as unknown[])[index]);
  // One index equals the properties mark, so that element and the next are written as properties.
  else endElements(encoder, frame, [index, ...(frame.iterator as Generator<number>)].map(String));
}

function writeIndexed(encoder: Encoder, frame: Frame, index: number, child: unknown): void {
  frame.step = index;
  frame.labelStart = encoder.out.offset;
  encoder.out.u32(index);
  writeChild(encoder, child);
}

function endElements(encoder: Encoder, frame: Frame, lastIndices: readonly string[]): void {
  const keys = lastIndices.concat(encoder.settings.tree ? NO_KEYS : namedKeysOf(frame.source, frame.length));
  if (keys.length === 0) return void close(encoder);
  encoder.out.u32(Mark.ArrayProperties);
  frame.startProperties(keys);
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
  write(encoder, key);
}

/** Goes on for as long as the members are leaves. */
function writeMembers(encoder: Encoder, frame: Frame): void {
  for (const { depth } = encoder; encoder.depth === depth; ) {
    const { done, value: member } = (frame.iterator as Iterator<unknown>).next();
    if (done === true) return void endCollection(encoder, frame, Tag.SetEnd);
    frame.step = ["values", frame.index++];
    const value = encoder.hooks.replace(member, encoder);
    if (!isOmitted(value)) write(encoder, value);
  }
}

function endCollection(encoder: Encoder, frame: Frame, tag: Tag): void {
  encoder.out.u8(tag);
  const keys = Object.keys(frame.source);
  if (keys.length === 0) close(encoder);
  else frame.startProperties(keys);
}
