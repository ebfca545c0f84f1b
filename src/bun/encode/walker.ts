import { extraKeysOf } from "../../values/array-keys.ts";
import { isIndex } from "../layout.ts";
import { Mark, Tag } from "../tags.ts";
import { ABSENT, type Encoder, located } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { writeNumber } from "./scalars.ts";
import { writeValue } from "./value.ts";

/** An object with more keys is a dictionary, whose keys would only churn the key cache. */
export const RECORD_MAX_KEYS = 256;

/** Comparing with a symbol is slow when the other side can be of any type; asking for its type is not. */
function isAbsent(value: unknown): boolean {
  return typeof value === "symbol" && value === ABSENT;
}

/** Writes `root` and all it holds. `base` is where it sits, for paths and depth. */
export function walk(encoder: Encoder, root: unknown, base?: Frame): void {
  let frame = base;
  try {
    frame = writeValue(encoder, root, base) ?? base;
    while (frame !== base) frame = advance(encoder, frame as Frame);
  } catch (error) {
    throw located(error, frame);
  }
}

/** Writes children until one opens a container or the phase ends. Returns the frame to go on with. */
function advance(encoder: Encoder, frame: Frame): Frame | undefined {
  switch (frame.phase) {
    case Phase.Properties:
      return writeProperties(encoder, frame);
    case Phase.Elements:
      return writeElements(encoder, frame);
    case Phase.SparseElements:
      return writeSparseElements(encoder, frame);
    case Phase.Members:
      return writeMembers(encoder, frame);
    case Phase.Cause:
      return (frame.index++ === 0 && writeValue(encoder, frame.held, frame)) || frame.parent;
    default:
      return writeEntries(encoder, frame);
  }
}

/** Layout: (key, value)…, end mark. */
function writeProperties(encoder: Encoder, frame: Frame): Frame | undefined {
  const { source, keys } = frame;
  const { strings } = encoder;
  const isDictionary = keys.length > RECORD_MAX_KEYS;
  for (let { index } = frame; index < keys.length; index++) {
    const key = keys[index];
    frame.index = index + 1;
    encoder.guard(source, key);
    let value = (source as Record<string, unknown>)[key];
    // An earlier getter may have deleted the key, which then reads as nothing or as an inherited method.
    // Asking only then matters: `hasOwn` costs twice what the read does.
    if ((value === undefined || typeof value === "function") && !Object.hasOwn(source, key)) continue;
    value = encoder.visit(value, frame);
    if (isAbsent(value)) continue;
    if (isDictionary) strings.write(key);
    else strings.writeKey(key);
    const child = writeValue(encoder, value, frame);
    if (child !== undefined) return child;
  }
  encoder.out.u32(Mark.End);
  return frame.parent;
}

function writeElements(encoder: Encoder, frame: Frame): Frame | undefined {
  const { length, held: prototype } = frame;
  const array = frame.source as unknown[];
  const isVisited = encoder.plugin.visit !== undefined;
  for (let { index } = frame; index < length; index++) {
    encoder.guard(array, index);
    const value = array[index];
    frame.index = index + 1;
    // A hole reads as nothing, or as an inherited element.
    if ((value === undefined || index in (prototype as object)) && !Object.hasOwn(array, index))
      return skipHoles(frame);
    if (typeof value === "number" && !isVisited) {
      encoder.out.u32(index);
      writeNumber(encoder.out, value);
      continue;
    }
    const child = writeElement(encoder, frame, index, value);
    if (child !== undefined) return child;
  }
  return endElements(encoder, frame, extraKeysOf(array));
}

/** From the first hole on, an array is walked by its keys: its length may be billions. */
function skipHoles(frame: Frame): Frame {
  const { source, index, length } = frame;
  frame.keys = Object.getOwnPropertyNames(source).filter((key) => isIndex(key) && +key >= index && +key < length);
  frame.index = 0;
  frame.phase = Phase.SparseElements;
  return frame;
}

function writeSparseElements(encoder: Encoder, frame: Frame): Frame | undefined {
  const { source, keys } = frame;
  // One index equals the properties mark, so that element and the next are written as properties.
  while (frame.index < keys.length && +keys[frame.index] !== Mark.ArrayProperties) {
    const index = +keys[frame.index++];
    if (!Object.hasOwn(source, index)) continue;
    encoder.guard(source, index);
    const child = writeElement(encoder, frame, index, (source as unknown[])[index]);
    if (child !== undefined) return child;
  }
  return endElements(encoder, frame, keys.slice(frame.index).concat(extraKeysOf(source as unknown[])));
}

function writeElement(encoder: Encoder, frame: Frame, index: number, element: unknown): Frame | undefined {
  const value = encoder.visit(element, frame);
  if (isAbsent(value)) return undefined;
  encoder.out.u32(index);
  return writeValue(encoder, value, frame);
}

function endElements(encoder: Encoder, frame: Frame, keys: readonly string[]): Frame | undefined {
  encoder.out.u32(keys.length === 0 ? Mark.End : Mark.ArrayProperties);
  return keys.length === 0 ? frame.parent : startProperties(frame, keys);
}

function startProperties(frame: Frame, keys: readonly string[]): Frame {
  frame.phase = Phase.Properties;
  frame.keys = keys;
  frame.index = 0;
  return frame;
}

/** The phase says which half of the held entry was started last. */
function writeEntries(encoder: Encoder, frame: Frame): Frame {
  for (;;) {
    let child: Frame | undefined;
    if (frame.phase === Phase.MapKey) {
      frame.phase = Phase.MapValue;
      child = writeValue(encoder, (frame.held as unknown[])[1], frame);
    } else {
      const next = (frame.iterator as Iterator<unknown[]>).next();
      if (next.done) break;
      if (holdEntry(encoder, frame, next.value)) child = writeValue(encoder, next.value[0], frame);
    }
    if (child !== undefined) return child;
  }
  encoder.out.u8(Tag.MapEnd);
  return startProperties(frame, Object.keys(frame.source));
}

/** Visits both halves before either is written, since skipping one skips the entry. */
function holdEntry(encoder: Encoder, frame: Frame, entry: unknown[]): boolean {
  frame.index++;
  frame.held = entry;
  entry[1] = encoder.visit(entry[1], frame);
  if (entry[1] === ABSENT) return false;
  frame.phase = Phase.MapKey;
  entry[0] = encoder.visit(entry[0], frame);
  if (entry[0] === ABSENT) frame.phase = Phase.MapValue;
  return entry[0] !== ABSENT;
}

function writeMembers(encoder: Encoder, frame: Frame): Frame {
  const iterator = frame.iterator as Iterator<unknown>;
  for (let next = iterator.next(); !next.done; next = iterator.next()) {
    frame.index++;
    const value = encoder.visit(next.value, frame);
    const child = isAbsent(value) ? undefined : writeValue(encoder, value, frame);
    if (child !== undefined) return child;
  }
  encoder.out.u8(Tag.SetEnd);
  return startProperties(frame, Object.keys(frame.source));
}
