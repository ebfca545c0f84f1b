// The one loop that writes every value. All its state is in the frames of the trail, so it can stop between any two tokens.

import { lengthOf } from "../../../bytes/text.ts";
import { Refusal } from "../../../core/errors.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { elementIndices, hasHiddenElement } from "../../../values/array-keys.ts";
import { mayBeInherited } from "../../../values/inheritance.ts";
import { OMIT } from "../../../values/properties.ts";
import type { Plan } from "../../../walk/policy.ts";
import { Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { putNumber } from "./numbers.ts";
import { writePrimitive } from "./parts.ts";
import { writeValue } from "./value.ts";

/** Stands for a child that a container turns out not to have, and for which nothing is written. */
const NO_CHILD: unique symbol = /* @__PURE__ */ Symbol();

/** Writes on until the value is complete, or has used the room that `makeRoom` gives. Call it while the trail is not empty. */
export function walk(encoder: Encoder): void {
  const { out, blocks, trail } = encoder;
  encoder.makeRoom();
  containers: while (trail.depth > 0 && out.offset <= blocks.limit) {
    const { depth, top: frame } = trail;
    const { source, phase, length, keys, texts, inheritsNone } = frame;
    for (let { index } = frame; index < length; index++) {
      if (out.offset > blocks.limit) return;
      frame.index = index + 1;
      let value: unknown;
      if (phase === Phase.Fields) value = fieldOf(source, keys[index], inheritsNone);
      else if (phase === Phase.Elements && index in source) value = (source as unknown[])[index];
      else if (phase === Phase.Pairs) value = keyThenField(encoder, frame, keys[index]);
      else if (phase === Phase.Entries) value = index % 2 === 0 ? nextKey(frame) : frame.value;
      else if (phase === Phase.Members) value = nextMember(frame);
      else {
        writeRareChild(encoder, frame, index);
        continue containers;
      }

      if (typeof value === "number") out.offset = putNumber(out.view, out.offset, value);
      else if (typeof value !== "string") {
        writeValue(encoder, value);
        if (trail.depth > depth) continue containers;
      } else if (phase === Phase.Fields) blocks.writeField(value, texts, index);
      else blocks.writeText(value);
    }
    if (out.offset <= blocks.limit) endPhase(encoder, frame);
  }
}

/** Gives `OMIT` for a key that an earlier getter has deleted. If the object does not inherit it, it then reads as `undefined`. */
function fieldOf(object: object, key: string, inheritsNone: boolean): unknown {
  if (inheritsNone === false && !hasOwn(object, key)) return OMIT;
  const value = (object as Record<string, unknown>)[key];
  return value === undefined && inheritsNone && !hasOwn(object, key) ? OMIT : value;
}

/** Writes a dictionary's key, and returns its value. */
function keyThenField(encoder: Encoder, { source, inheritsNone }: Frame, key: string): unknown {
  const { out, blocks } = encoder;
  blocks.writeText(key);
  if (out.offset > blocks.limit) encoder.makeRoom();
  return fieldOf(source, key, inheritsNone && !mayBeInherited(lengthOf(key)));
}

/** A collection that has shrunk since it was opened gives `OMIT` for the rest. */
function nextKey(frame: Frame): unknown {
  const { done, value: entry } = (frame.iterator as Iterator<unknown[]>).next();
  frame.key = done === true ? OMIT : entry[0];
  frame.value = done === true ? OMIT : entry[1];
  return frame.key;
}

function nextMember({ iterator }: Frame): unknown {
  const { done, value } = (iterator as Iterator<unknown>).next();
  return done === true ? OMIT : value;
}

function writeRareChild(encoder: Encoder, frame: Frame, index: number): void {
  const { phase } = frame;
  let value = frame.value;
  if (phase === Phase.Properties) value = keyThenProperty(encoder, frame.plan as Plan, index);
  else if (phase !== Phase.Data && phase !== Phase.Store) value = holesThenElement(encoder, frame, index);
  if (value === NO_CHILD) return;
  encoder.makeRoom();
  writeValue(encoder, value);
}

/** Writes the key of a property, after a `Hidden` if it is not enumerable, and returns its value. */
function keyThenProperty(encoder: Encoder, { properties }: Plan, index: number): unknown {
  const { key, value, isHidden } = properties[index];
  if (isHidden) encoder.out.u8(Tag.Hidden);
  writePrimitive(encoder, key);
  return value;
}

/** The index of an array's next element, or else its length. It counts up to the first hole, and from there on searches. */
function nextIndex({ trail }: Encoder, frame: Frame, from: number): number {
  const { source, length } = frame;
  if (frame.iterator === undefined) {
    if (frame.phase === Phase.ScatteredElements && hasOwn(source, from)) return from;
    // Deep equality compares such an array by its enumerable keys.
    if (hasHiddenElement(source)) {
      trail.pop();
      throw new Refusal("UNCLONEABLE", "an array with holes has an element that is not enumerable: make it enumerable");
    }
    frame.phase = Phase.ScatteredElements;
    frame.iterator = elementIndices(source, from, length);
  }
  return frame.iterator.next().value ?? length;
}

/** Writes the holes of an array that start at `from`, if there are any, and returns the element after them. */
function holesThenElement(encoder: Encoder, frame: Frame, from: number): unknown {
  const index = nextIndex(encoder, frame, from);
  if (index > from) encoder.tagged(Tag.Holes, index - from);
  frame.index = Math.min(index + 1, frame.length);
  return index < frame.length ? (frame.source as unknown[])[index] : NO_CHILD;
}

/** Moves on from the contents of a container to its properties, or else closes it. */
function endPhase(encoder: Encoder, frame: Frame): void {
  const { phase, plan } = frame;
  if (phase === Phase.Entries || phase === Phase.Members || phase === Phase.Properties) encoder.out.u8(Tag.End);
  if (encoder.enclosure?.frame === frame) encoder.leaveEnclosure();
  if (plan === undefined || plan.properties.length === 0 || phase === Phase.Properties) encoder.trail.pop();
  else {
    frame.phase = Phase.Properties;
    frame.index = 0;
    frame.length = plan.properties.length;
  }
}
