// Writes what is not ordinary, by the plan that the Policy makes for it.

import { Refusal } from "../../../core/errors.ts";
import type { Carrier } from "../../../core/format.ts";
import { isContainer, isHostKind, isPlainData, Kind, sizeOf, timeOf, unboxed } from "../../../values/kinds.ts";
import { isObject, OMIT } from "../../../values/properties.ts";
import { factsOf, kindOfStore } from "../../../values/views.ts";
import { Plan, Planning } from "../../../walk/policy.ts";
import { ERROR_CLASSES } from "../layout.ts";
import { Compound, Tag, Trait } from "../tags.ts";
import { writeStore, writeView } from "./binary.ts";
import {
  pushCollection,
  pushEncoded,
  pushObject,
  writeArrayToken,
  writeObjectToken,
  writeTraits,
} from "./containers.ts";
import type { Encoder } from "./encoder.ts";
import { writeHostObject } from "./host.ts";
import { Phase, WriteLevel } from "./level.ts";
import { putDate } from "./numbers.ts";
import { writeCompound, writePrimitive } from "./parts.ts";
import type { WriteShape } from "./shapes.ts";

/** A Planning is paused after this many steps. */
const STRETCH_STEPS = 0x200;

export function writePlanned(encoder: Encoder, value: object | symbol): void {
  const planned = value === OMIT || value instanceof Plan ? value : encoder.policy.planFor(value, encoder);
  if (planned instanceof Planning) continuePlanning(encoder, planned);
  else writeAnswer(encoder, planned);
}

/** Runs a Planning for a while, and writes the value if it ends. Otherwise it stops the walker, which resumes it. */
export function continuePlanning(encoder: Encoder, planning: Planning): void {
  let step = planning.steps.next();
  for (let count = 1; count < STRETCH_STEPS && step.done !== true; count++) step = planning.steps.next();
  encoder.planning = step.done === true ? undefined : planning;
  if (step.done === true) writeAnswer(encoder, step.value);
  else encoder.blocks.limit = -1;
}

function writeAnswer(encoder: Encoder, planned: unknown): void {
  if (planned === OMIT) encoder.out.u8(Tag.Absent);
  else if (typeof planned === "string") writeReplacement(encoder, planned);
  else if (!isObject(planned)) writePrimitive(encoder, planned);
  else if (!(planned instanceof Plan)) encoder.enter(planned, false);
  else if (encoder.enter(planned.identity, isPlainData(planned.kind) && planned.type === undefined))
    writePlan(encoder, planned);
}

/** Writes a string that replaces another value. The reader remembers it for `Repeat`, so the writer must too. */
function writeReplacement({ trail, blocks }: Encoder, text: string): void {
  const level = trail.depth > 0 ? trail.top : undefined;
  if (level?.phase === Phase.Fields) (level.shape as WriteShape).texts[level.index - 1] = text;
  blocks.writeText(text);
}

function traitsOf({ properties, hasNullPrototype, hasOwnConstructor, kind }: Plan): number {
  // An Error is always followed by properties, so it needs no trait for them.
  return (
    (properties.length > 0 && kind !== Kind.Error ? Trait.Properties : 0) |
    (hasNullPrototype ? Trait.NullPrototype : 0) |
    (hasOwnConstructor ? Trait.OwnConstructor : 0)
  );
}

function writePlan(encoder: Encoder, plan: Plan): void {
  const { type, encoding, kind, source, identity } = plan;
  if (type !== undefined && encoding !== undefined) {
    const level = pushEncoded(
      encoder,
      source,
      type,
      encoding.data,
      encoding.isPartial ? Tag.PartlyEncoded : Tag.Encoded,
    );
    level.plan = plan;
    return void encoder.enterEnclosure(level, identity, type, encoding.allowsCycles);
  }
  writeTraits(encoder, traitsOf(plan), type);
  if (plan.isCarried) writeCarried(encoder, source);
  else if (isContainer(kind)) pushContainer(encoder, plan).plan = plan;
  else if (kind !== Kind.View) {
    writeLeaf(encoder, plan);
    pushProperties(encoder, plan);
  } else if (writeView(encoder, source, factsOf(source as ArrayBufferView))) pushProperties(encoder, plan);
  else writeStoreOf(encoder, source, factsOf(source as ArrayBufferView).store, plan);
}

function writeCarried(encoder: Encoder, object: object): void {
  encoder.tagged(Tag.Carried, (encoder.context.carrier as Carrier).add(object, encoder.trail.place()));
}

function pushContainer(encoder: Encoder, { source, kind, keys }: Plan): WriteLevel {
  if (kind !== Kind.Object) return pushCollection(encoder, source, kind, sizeOf(source, kind) as number);
  if (!Array.isArray(source)) return pushObject(encoder, source, keys, writeObjectToken(encoder, keys), false);
  const { length } = source;
  const showsHoles = writeArrayToken(encoder, length, Object.getPrototypeOf(source));
  return encoder.trail.push(new WriteLevel(source, showsHoles ? Phase.Elements : Phase.GuardedElements, length));
}

/** Opens a level for the properties of the leaf that was just written, if it has any or is an Error. */
function pushProperties(encoder: Encoder, plan: Plan): void {
  const { source, kind, properties, identity } = plan;
  if (properties.length === 0 && kind !== Kind.Error) return;
  const level = encoder.trail.push(new WriteLevel(source, Phase.Properties, properties.length));
  level.plan = plan;
  if (kind === Kind.Error || kind === Kind.DOMException) encoder.enterEnclosure(level, identity, undefined, true);
}

function writeLeaf(encoder: Encoder, { source, kind, texts }: Plan): void {
  const { out } = encoder;
  if (kind === Kind.Date) out.offset = putDate(out.view, out.offset, timeOf(source) as number);
  else if (kind === Kind.Error) encoder.tagged(Tag.Error, ERROR_CLASSES.indexOf(texts[0]));
  else if (kind === Kind.DOMException) writeCompound(encoder, Compound.DOMException, texts);
  else if (kind === Kind.ArrayBuffer || kind === Kind.SharedArrayBuffer)
    writeStore(encoder, source as ArrayBufferLike, kind);
  else if (kind === Kind.RegExp) {
    // The copy has the real flags, which a subclass's getters could misreport.
    const { source: pattern, flags } = new RegExp(source as RegExp);
    const { lastIndex } = source as RegExp;
    writeCompound(encoder, Compound.RegExp, [pattern, flags, typeof lastIndex === "number" ? lastIndex : 0]);
  } else if (isHostKind(kind)) writeHostObject(encoder, source, kind);
  else writeCompound(encoder, Compound.Boxed, [unboxed(source, kind)]);
}

/** Writes the last part of a view that keeps its whole store, and then goes on to the view's properties. */
export function writeStoreOf(encoder: Encoder, view: object, store: ArrayBufferLike, plan: Plan | undefined): void {
  const kind = kindOfStore(store);
  const isCarried = encoder.isCarried(store, kind);
  const isBare = Object.getPrototypeOf(store) === ArrayBuffer.prototype && Reflect.ownKeys(store).length === 0;
  encoder.ensureRoom();
  if (isCarried || isBare || kind === Kind.SharedArrayBuffer || encoder.isInsideError) {
    // If the store loses its class or fields here, pool a stand-in, so that other uses do not refer to this bare copy.
    if (encoder.enter(isCarried || isBare ? store : encoder.standInFor(store), false))
      isCarried ? writeCarried(encoder, store) : writeStore(encoder, store, kind);
    if (plan !== undefined) pushProperties(encoder, plan);
    return;
  }
  const level = encoder.trail.push(new WriteLevel(view, Phase.Store, 1));
  level.plan = plan;
  level.value = planForStore(encoder, store);
  encoder.enterEnclosure(level, view, undefined, false);
}

/** Plans a view's ArrayBuffer that has fields or a class. It must stay an ArrayBuffer for the view to be made. */
function planForStore(encoder: Encoder, store: object): unknown {
  const { policy } = encoder;
  const isEncoded = policy.recipeFor(Object.getPrototypeOf(store))?.encode !== undefined;
  const planned = isEncoded ? undefined : policy.planFor(store, encoder);
  if (planned === store || (planned instanceof Plan && planned.source === store && planned.encoding === undefined))
    return planned;
  throw new Refusal(
    "UNCLONEABLE",
    'the ArrayBuffer of a view cannot be encoded or replaced: pass backingStores: "shown"',
  );
}
