// The one loop that writes every value. All its state is in the levels of the trail, so it can stop between any two tokens.

import { lengthOf } from "../../../bytes/text.ts";
import { Refusal } from "../../../core/errors.ts";
import { NO_CONTEXT, type Payload, type WriteContext } from "../../../core/format.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { elementIndices, hasHiddenElement } from "../../../values/array-keys.ts";
import { mayBeInherited } from "../../../values/inheritance.ts";
import { OMIT } from "../../../values/properties.ts";
import type { Gaps } from "../../../walk/gaps.ts";
import type { Plan, Policy } from "../../../walk/policy.ts";
import type { WriteSettings } from "../../../walk/settings.ts";
import { Tag } from "../tags.ts";
import { NO_SCALAR } from "./blocks.ts";
import { fieldOf, putField, putScalar } from "./containers.ts";
import { ENCODERS, type Encoder } from "./encoder.ts";
import { Phase, type WriteLevel } from "./level.ts";
import { writePrimitive } from "./parts.ts";
import { continuePlanning } from "./planned.ts";
import { writeValue } from "./value.ts";

/** Walks a value. With `gaps`, it may hold Blobs and keys, and the payload is whole only once those are filled. */
export function encode(
  value: unknown,
  settings: WriteSettings,
  policy: Policy,
  context: WriteContext = NO_CONTEXT,
  gaps?: Gaps,
): Payload {
  const encoder = ENCODERS.take();
  try {
    encoder.begin(settings, policy, context);
    encoder.gaps = gaps;
    startWalk(encoder, value);
    while (!encoder.isFinished) walk(encoder);
    encoder.end(value);
    return encoder;
  } catch (error) {
    throw encoder.abandon(error);
  }
}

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
    const { depth, top: level } = trail;
    const { source, phase, length, keys, shape, inheritsNone } = level;
    while (out.offset <= blocks.limit) {
      const { index } = level;
      if (index === length) {
        endPhase(encoder, level);
        continue containers;
      }
      level.index = index + 1;
      let value: unknown;
      if (phase === Phase.Fields) value = fieldOf(source, keys[index], inheritsNone);
      else if (phase > Phase.GuardedElements) value = nextChild(encoder, level, index);
      else if (phase === Phase.Elements && level.iterator === undefined && index in source)
        value = (source as unknown[])[index];
      else if (writeHoles(encoder, level, index)) value = (source as unknown[])[level.index - 1];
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
function nextChild(encoder: Encoder, level: WriteLevel, index: number): unknown {
  switch (level.phase) {
    case Phase.Pairs:
      return keyThenField(encoder, level, level.keys[index]);
    case Phase.Entries:
      return (index & 1) === 0 ? nextKey(level) : level.value;
    case Phase.Members:
      return nextMember(level);
    case Phase.Properties:
      return keyThenProperty(encoder, level.plan as Plan, index);
    default:
      return level.value;
  }
}

function keyThenField(encoder: Encoder, { source, inheritsNone }: WriteLevel, key: string): unknown {
  encoder.blocks.writeText(key);
  encoder.ensureRoom();
  return fieldOf(source, key, inheritsNone && !mayBeInherited(lengthOf(key)));
}

/** A collection that has shrunk since it was opened gives `OMIT` for the rest. */
function nextKey(level: WriteLevel): unknown {
  const { done, value: entry } = (level.iterator as Iterator<unknown[]>).next();
  level.key = done === true ? OMIT : entry[0];
  level.value = done === true ? OMIT : entry[1];
  return level.key;
}

function nextMember({ iterator }: WriteLevel): unknown {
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
function nextIndex({ trail }: Encoder, level: WriteLevel, from: number): number {
  const { source, length } = level;
  if (level.iterator === undefined) {
    if (level.phase === Phase.GuardedElements && hasOwn(source, from)) return from;
    // Deep equality compares a sparse array by its enumerable keys, and the copy's element would become enumerable.
    if (hasHiddenElement(source)) {
      trail.pop();
      throw new Refusal("UNCLONEABLE", "an array with holes has an element that is not enumerable: make it enumerable");
    }
    level.iterator = elementIndices(source, from, length);
  }
  return level.iterator.next().value ?? length;
}

/** Steps over the holes of an array that start at `from`, if any do. Returns whether an element follows them. */
function writeHoles(encoder: Encoder, level: WriteLevel, from: number): boolean {
  const index = nextIndex(encoder, level, from);
  if (index > from) encoder.tagged(Tag.Holes, index - from);
  level.index = Math.min(index + 1, level.length);
  return index < level.length;
}

/** Moves on from the contents of a container to its properties, or else closes it. */
function endPhase(encoder: Encoder, level: WriteLevel): void {
  const { phase, plan } = level;
  if (phase === Phase.Entries || phase === Phase.Members || phase === Phase.Properties) encoder.out.u8(Tag.End);
  if (encoder.enclosure?.level === level) encoder.leaveEnclosure();
  if (plan === undefined || plan.properties.length === 0 || phase === Phase.Properties) encoder.trail.pop();
  else {
    level.phase = Phase.Properties;
    level.shape = undefined;
    level.index = 0;
    level.length = plan.properties.length;
  }
}
