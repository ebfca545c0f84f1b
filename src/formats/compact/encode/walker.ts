// The one loop that writes every value. All its state is in the frames of the trail, so it can stop between any two tokens.

import { lengthOf } from "../../../bytes/text.ts";
import { Refusal } from "../../../core/errors.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { elementIndices, hasHiddenElement } from "../../../values/array-keys.ts";
import { mayBeInherited } from "../../../values/inheritance.ts";
import { OMIT } from "../../../values/properties.ts";
import type { Plan } from "../../../walk/policy.ts";
import { Tag } from "../tags.ts";
import { NO_SCALAR } from "./blocks.ts";
import { fieldOf, putField, putScalar } from "./containers.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { writePrimitive } from "./parts.ts";
import { continuePlanning } from "./planned.ts";
import { writeValue } from "./value.ts";

/** Writes the root value if it is a leaf, and otherwise at least its start. */
export function startWalk(encoder: Encoder, root: unknown): void {
  encoder.makeRoom();
  for (let child = writeValue(encoder, root); child !== undefined; ) child = writeValue(encoder, child);
}

/** Writes on until the value is complete, or has used the room that `makeRoom` gives. Call it until the encoder is finished. */
export function walk(encoder: Encoder): void {
  const { out, blocks, trail } = encoder;
  encoder.makeRoom();
  if (encoder.planning !== undefined) continuePlanning(encoder, encoder.planning);
  containers: while (trail.depth > 0) {
    const { depth, top: frame } = trail;
    const { source, phase, length, keys, shape, inheritsNone } = frame;
    while (out.offset <= blocks.limit) {
      const { index } = frame;
      if (index === length) {
        endPhase(encoder, frame);
        continue containers;
      }
      frame.index = index + 1;
      let value: unknown;
      if (phase === Phase.Fields) value = fieldOf(source, keys[index], inheritsNone);
      else if (phase > Phase.GuardedElements) value = nextChild(encoder, frame, index);
      else if (phase === Phase.Elements && frame.iterator === undefined && index in source)
        value = (source as unknown[])[index];
      else if (writeHoles(encoder, frame, index)) value = (source as unknown[])[frame.index - 1];
      else continue;

      if (typeof value !== "object" || value === null) {
        const { view, offset } = out;
        const end =
          shape === undefined
            ? putScalar(blocks, view, offset, value)
            : putField(blocks, view, offset, value, shape.texts, index);
        if (end !== NO_SCALAR) {
          out.offset = end;
          continue;
        }
      }
      while (value !== undefined) value = writeValue(encoder, value);
      if (trail.depth > depth) continue containers;
    }
    return;
  }
}

/** Writes what comes before the child at `index`, such as its key, and returns the child. */
function nextChild(encoder: Encoder, frame: Frame, index: number): unknown {
  switch (frame.phase) {
    case Phase.Pairs:
      return keyThenField(encoder, frame, frame.keys[index]);
    case Phase.Entries:
      return (index & 1) === 0 ? nextKey(frame) : frame.value;
    case Phase.Members:
      return nextMember(frame);
    case Phase.Properties:
      return keyThenProperty(encoder, frame.plan as Plan, index);
    default:
      return frame.value;
  }
}

function keyThenField(encoder: Encoder, { source, inheritsNone }: Frame, key: string): unknown {
  encoder.blocks.writeText(key);
  encoder.ensureRoom();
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

/** A `Hidden` comes before the key of a property that is not enumerable. */
function keyThenProperty(encoder: Encoder, { properties }: Plan, index: number): unknown {
  const { key, value, isHidden } = properties[index];
  if (isHidden) encoder.out.u8(Tag.Hidden);
  writePrimitive(encoder, key);
  encoder.ensureRoom();
  return value;
}

/** The index of an array's next element, or else its length. It counts up to the first hole, and from there on searches. */
function nextIndex({ trail }: Encoder, frame: Frame, from: number): number {
  const { source, length } = frame;
  if (frame.iterator === undefined) {
    if (frame.phase === Phase.GuardedElements && hasOwn(source, from)) return from;
    // Deep equality compares such an array by its enumerable keys.
    if (hasHiddenElement(source)) {
      trail.pop();
      throw new Refusal("UNCLONEABLE", "an array with holes has an element that is not enumerable: make it enumerable");
    }
    frame.iterator = elementIndices(source, from, length);
  }
  return frame.iterator.next().value ?? length;
}

/** Steps over the holes of an array that start at `from`, if any do. Returns whether an element follows them. */
function writeHoles(encoder: Encoder, frame: Frame, from: number): boolean {
  const index = nextIndex(encoder, frame, from);
  if (index > from) encoder.tagged(Tag.Holes, index - from);
  frame.index = Math.min(index + 1, frame.length);
  return index < frame.length;
}

/** Moves on from the contents of a container to its properties, or else closes it. */
function endPhase(encoder: Encoder, frame: Frame): void {
  const { phase, plan } = frame;
  if (phase === Phase.Entries || phase === Phase.Members || phase === Phase.Properties) encoder.out.u8(Tag.End);
  if (encoder.enclosure?.frame === frame) encoder.leaveEnclosure();
  if (plan === undefined || plan.properties.length === 0 || phase === Phase.Properties) encoder.trail.pop();
  else {
    frame.phase = Phase.Properties;
    frame.shape = undefined;
    frame.index = 0;
    frame.length = plan.properties.length;
  }
}
