// The general walker. It alone defines what is written; the fast lane only gets to the same bytes sooner.

import { Refusal } from "../../../core/errors.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { elementIndices, hasHiddenElement } from "../../../values/array-keys.ts";
import { routeToValue } from "../../../values/paths.ts";
import type { Plan } from "../../../walk/policy.ts";
import { Tag } from "../tags.ts";
import { changed, hasChanged } from "./changes.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { writePrimitive } from "./parts.ts";
import { close, writeValue } from "./value.ts";

/** Writes the next child of the innermost container, or its end. */
export function advance(encoder: Encoder, frame: Frame): void {
  switch (frame.phase) {
    case Phase.Fields:
    case Phase.Pairs:
      return void writeField(encoder, frame);
    case Phase.Elements:
    case Phase.ScatteredElements:
      return void writeElement(encoder, frame);
    case Phase.Entries:
      return void writeEntry(encoder, frame);
    case Phase.Members:
      return void writeMember(encoder, frame);
    case Phase.Data:
      frame.step = "value";
      return void (frame.index++ === 0 ? writeValue(encoder, frame.plan?.encoding?.data) : close(encoder, frame));
    case Phase.Properties:
      writeProperty(encoder, frame);
  }
}

function writeMark({ blocks, out }: Encoder, tag: Tag): void {
  blocks.openIfFull();
  out.u8(tag);
}

function writeKey(encoder: Encoder, key: string | symbol): void {
  encoder.blocks.openIfFull();
  writePrimitive(encoder, key);
}

/** Moves on from the contents of a container to its properties, if it has any. */
function endContents(encoder: Encoder, frame: Frame): void {
  if (encoder.blocks.postpone !== undefined && hasChanged(frame)) {
    encoder.trail.pop();
    throw changed("this object was changed");
  }
  if (frame.plan === undefined || frame.plan.properties.length === 0) return void close(encoder, frame);
  frame.phase = Phase.Properties;
  frame.index = 0;
}

function writeField(encoder: Encoder, frame: Frame): void {
  const { source, keys } = frame;
  if (frame.index === keys.length) return void endContents(encoder, frame);
  const key = keys[frame.index++];
  frame.step = key;
  if (frame.phase === Phase.Pairs) writeKey(encoder, key);
  // An earlier getter may have deleted this key.
  if (hasOwn(source, key)) writeValue(encoder, (source as Record<string, unknown>)[key]);
  else writeMark(encoder, Tag.Absent);
}

/** The index of an array's next element, or else its length. It counts up to the first hole, and from there on searches. */
function nextIndex({ inheritance, trail }: Encoder, frame: Frame): number {
  const { source, index, length } = frame;
  if (frame.iterator === undefined) {
    if (inheritance.hasElement(source, index, length)) return index;
    // Deep equality compares such an array by its enumerable keys.
    if (hasHiddenElement(source)) {
      trail.pop();
      throw new Refusal("UNCLONEABLE", "an array with holes has an element that is not enumerable: make it enumerable");
    }
    frame.phase = Phase.ScatteredElements;
    frame.iterator = elementIndices(source, index, length);
  }
  return frame.iterator.next().value ?? length;
}

function writeElement(encoder: Encoder, frame: Frame): void {
  if (frame.index === frame.length) return void endContents(encoder, frame);
  const index = nextIndex(encoder, frame);
  if (index > frame.index) {
    writeMark(encoder, Tag.Holes);
    encoder.out.varint(index - frame.index);
  }
  frame.index = Math.min(index + 1, frame.length);
  frame.step = index;
  if (index < frame.length) writeValue(encoder, (frame.source as unknown[])[index]);
}

/** A stream would never end on a collection that the program keeps adding to. */
function hasOutgrown({ blocks }: Encoder, frame: Frame): boolean {
  if (frame.index < frame.length || blocks.postpone === undefined) return false;
  // The member that is one too many is counted, so that the change is noticed.
  frame.index++;
  return true;
}

function endMembers(encoder: Encoder, frame: Frame): void {
  writeMark(encoder, Tag.End);
  endContents(encoder, frame);
}

function writeEntry(encoder: Encoder, frame: Frame): void {
  const { entry } = frame;
  if (entry !== undefined) {
    frame.entry = undefined;
    frame.step = routeToValue(entry[0], frame.index++);
    return void writeValue(encoder, entry[1]);
  }
  frame.entry = (frame.iterator as Iterator<unknown[]>).next().value;
  if (frame.entry === undefined || hasOutgrown(encoder, frame)) return void endMembers(encoder, frame);
  frame.step = ["keys", frame.index];
  writeValue(encoder, frame.entry[0]);
}

function writeMember(encoder: Encoder, frame: Frame): void {
  const { done, value } = (frame.iterator as Iterator<unknown>).next();
  if (done === true || hasOutgrown(encoder, frame)) return void endMembers(encoder, frame);
  frame.step = ["values", frame.index++];
  writeValue(encoder, value);
}

/** Layout: (key, value)…, end. A `Hidden` comes before the key of a property that is not enumerable. */
function writeProperty(encoder: Encoder, frame: Frame): void {
  const { properties } = frame.plan as Plan;
  if (frame.index === properties.length) {
    writeMark(encoder, Tag.End);
    return void close(encoder, frame);
  }
  const { key, value, isHidden } = properties[frame.index++];
  frame.step = key;
  if (isHidden) writeMark(encoder, Tag.Hidden);
  writeKey(encoder, key);
  writeValue(encoder, value);
}
