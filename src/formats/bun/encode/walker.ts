// The general walker. It alone defines what is written; the fast lane only gets to the same bytes sooner.
import { hasOwn } from "../../../core/intrinsics.ts";
import { elementIndices, NO_KEYS, namedKeysOf } from "../../../values/array-keys.ts";
import { CARDED_MAX_KEYS } from "../../../values/key-cards.ts";
import { routeToValue } from "../../../values/paths.ts";
import { isObject } from "../../../values/properties.ts";
import { Mark, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { LaneStop } from "./lane.ts";
import { Phase, type WriteLevel } from "./level.ts";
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
function advance(encoder: Encoder, level: WriteLevel): void {
  switch (level.phase) {
    case Phase.Properties:
    case Phase.ExtraProperties:
      return void writeProperty(encoder, level);
    case Phase.Elements:
    case Phase.ScatteredElements:
      return void writeElement(encoder, level);
    case Phase.Entries:
    case Phase.EntryValue:
      return void writeEntries(encoder, level);
    case Phase.Members:
      return void writeMembers(encoder, level);
    case Phase.Cause:
      if (level.index++ === 0) writeValue(encoder, level.waiting);
      else encoder.trail.pop();
  }
}

/** Layout: (key, value)…, end mark. */
function writeProperty(encoder: Encoder, level: WriteLevel): void {
  const { source, keys } = level;
  if (level.index === keys.length) {
    encoder.trail.pop();
    return void encoder.out.u32(Mark.End);
  }
  const key = keys[level.index++];
  // An earlier getter may have deleted this key.
  if (level.index > 1 && !hasOwn(source, key)) return;
  const child = (source as Record<string, unknown>)[key];
  level.step = key;
  encoder.strings.write(key, !encoder.settings.tree || keys.length <= CARDED_MAX_KEYS);
  writeValue(encoder, child);
}

function writeElement(encoder: Encoder, level: WriteLevel): void {
  const array = level.source as unknown[];
  const { out } = encoder;
  const index = nextIndex(encoder, level);
  // The index 0xfffffffd would read as `Mark.ArrayProperties`, so the elements from there on are written as properties.
  if (index === undefined || index === Mark.ArrayProperties >>> 0) {
    const named = encoder.settings.tree ? NO_KEYS : namedKeysOf(array, level.length);
    const keys = index === undefined ? named : [index, ...(level.iterator as Generator<number>), ...named].map(String);
    if (keys.length > 0) out.u32(Mark.ArrayProperties);
    return void startProperties(encoder, level, keys);
  }
  level.step = index;
  out.u32(index);
  writeValue(encoder, array[index]);
}

/** The index of an array's next element. It counts up to the first hole, and from there on searches. */
function nextIndex({ inheritance }: Encoder, level: WriteLevel): number | undefined {
  if (level.iterator === undefined) {
    if (level.index === level.length) return undefined;
    const { source, index, length } = level;
    const showsHoles = inheritance.showsHoles(Object.getPrototypeOf(source), length);
    if (showsHoles ? index in source : hasOwn(source, index)) return level.index++;
    level.phase = Phase.ScatteredElements;
    level.iterator = elementIndices(source, index, length);
  }
  return level.iterator.next().value;
}

/** Moves on from the contents of an array, Map or Set to its properties. */
function startProperties(encoder: Encoder, level: WriteLevel, keys: readonly string[]): void {
  level.phase = Phase.ExtraProperties;
  level.keys = keys;
  level.index = 0;
  writeProperty(encoder, level);
}

/** Goes on until a key or value is a container that has to be opened. */
function writeEntries(encoder: Encoder, level: WriteLevel): void {
  const { depth } = encoder.trail;
  while (encoder.trail.depth === depth) {
    if (level.phase === Phase.EntryValue) {
      level.phase = Phase.Entries;
      level.step = level.waitingStep;
      writeValue(encoder, level.waiting);
      continue;
    }
    const { done, value: entry } = (level.iterator as Iterator<unknown[]>).next();
    if (done === true) return void endCollection(encoder, level, Tag.MapEnd);
    level.waitingStep = routeToValue(entry[0], level.index);
    level.waiting = entry[1];
    level.step = ["keys", level.index++];
    level.phase = Phase.EntryValue;
    writeValue(encoder, entry[0]);
  }
}

/** Goes on until a member is a container that has to be opened. */
function writeMembers(encoder: Encoder, level: WriteLevel): void {
  const { depth } = encoder.trail;
  while (encoder.trail.depth === depth) {
    const { done, value: member } = (level.iterator as Iterator<unknown>).next();
    if (done === true) return void endCollection(encoder, level, Tag.SetEnd);
    level.step = ["values", level.index++];
    writeValue(encoder, member);
  }
}

function endCollection(encoder: Encoder, level: WriteLevel, tag: Tag): void {
  encoder.out.u8(tag);
  startProperties(encoder, level, Object.keys(level.source));
}
