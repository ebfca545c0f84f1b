import type { Carrier } from "../../../core/format.ts";
import { isContainer, isHostKind, isPlainData, Kind, kindOf, unboxed } from "../../../values/kinds.ts";
import { isObject, OMIT } from "../../../values/properties.ts";
import type { Encoding, StoredType } from "../../../walk/policy.ts";
import { Plan } from "../../../walk/policy.ts";
import { ERROR_CLASSES } from "../layout.ts";
import { Compound, Tag, Trait } from "../tags.ts";
import { writeStore, writeView } from "./binary.ts";
import { sizeOf } from "./changes.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, newFrame, Phase } from "./frame.ts";
import { writeHostObject } from "./host.ts";
import { putArray, putDate } from "./numbers.ts";
import { writeCompound, writePrimitive } from "./parts.ts";

/** Writes a whole leaf, or the start of a container, whose frame then tops the trail. */
export function writeValue(encoder: Encoder, value: unknown): void {
  const isPrimitive =
    typeof value === "object" ? value === null : typeof value !== "function" && typeof value !== "symbol";
  const planned =
    isPrimitive || value === OMIT || value instanceof Plan ? value : encoder.policy.planFor(value as object, encoder);
  encoder.blocks.openIfFull();
  if (typeof planned === "string") writeString(encoder, planned);
  else if (planned === OMIT) encoder.out.u8(Tag.Absent);
  else if (!isObject(planned)) writePrimitive(encoder, planned);
  else if (!(planned instanceof Plan)) encoder.enter(planned, false);
  else if (encoder.enter(planned.identity, isPlainData(planned.kind) && planned.type === undefined))
    writePlan(encoder, planned);
}

function writeString({ trail, out, blocks }: Encoder, text: string): void {
  const frame = trail.depth > 0 ? trail.top : undefined;
  if (frame?.shape !== undefined && frame.phase === Phase.Fields) {
    const { texts } = frame.shape;
    if (texts[frame.index - 1] === text) return void out.u8(Tag.Repeat);
    texts[frame.index - 1] = text;
  }
  blocks.writeText(text);
}

function open(encoder: Encoder, plan: Plan, frame: Frame): Frame {
  frame.plan = plan;
  frame.wasInError = encoder.isInError;
  return encoder.trail.push(frame);
}

/** Call it when all of the innermost container is written. */
export function close(encoder: Encoder, { plan, wasInError }: Frame): void {
  encoder.trail.pop();
  if (plan === undefined) return;
  encoder.isInError = wasInError;
  if (plan.encoding !== undefined) encoder.unfinished?.delete(plan.identity);
}

/** Layout: tag, varint number of the type, the data. */
function openEncoded(encoder: Encoder, plan: Plan, type: StoredType, { allowsCycles, isPartial }: Encoding): void {
  encoder.tagged(isPartial ? Tag.PartlyEncoded : Tag.Encoded, encoder.idOf(type));
  open(encoder, plan, newFrame(plan.source, Phase.Data));
  encoder.isInError = false;
  if (allowsCycles) return;
  encoder.unfinished ??= new Map();
  encoder.unfinished.set(plan.identity, type.name);
}

/** Layout: tag, `u8` traits, and for an instance the varint number of its type. An object that has none needs no such token. */
function writeTraits(encoder: Encoder, { properties, type, hasNullPrototype, hasOwnConstructor, kind }: Plan): void {
  // An Error has its properties without saying so.
  const traits =
    (properties.length > 0 && kind !== Kind.Error ? Trait.Properties : 0) |
    (hasNullPrototype ? Trait.NullPrototype : 0) |
    (type === undefined ? 0 : Trait.Instance) |
    (hasOwnConstructor ? Trait.OwnConstructor : 0);
  if (traits === 0) return;
  const id = type && encoder.idOf(type);
  encoder.tagged(Tag.Traits, traits);
  if (id !== undefined) encoder.out.varint(id);
}

function writePlan(encoder: Encoder, plan: Plan): void {
  const { type, encoding, kind, source } = plan;
  if (type !== undefined && encoding !== undefined) return void openEncoded(encoder, plan, type, encoding);
  writeTraits(encoder, plan);
  if (isContainer(kind) && !plan.isCarried) return void open(encoder, plan, openContainer(encoder, plan));
  const place = plan.isCarried ? encoder.trail.place() : undefined;
  if (plan.properties.length > 0 || kind === Kind.Error) open(encoder, plan, newFrame(source, Phase.Properties));
  if (kind === Kind.Error || (kind === Kind.DOMException && plan.properties.length > 0)) encoder.isInError = true;
  if (place === undefined) writeLeaf(encoder, plan);
  else encoder.tagged(Tag.Carried, (encoder.context.carrier as Carrier).add(source, place));
}

function openContainer(encoder: Encoder, { source, kind, keys }: Plan): Frame {
  const { out, shapes } = encoder;
  const at = out.reserve(0);
  if (kind !== Kind.Object) {
    out.u8(kind === Kind.Map ? Tag.Map : Tag.Set);
    const frame = newFrame(source, kind === Kind.Map ? Phase.Entries : Phase.Members, sizeOf(source, kind));
    frame.iterator = kind === Kind.Map ? Map.prototype.entries.call(source) : Set.prototype.values.call(source);
    return frame;
  }
  if (Array.isArray(source)) {
    const { length } = source;
    out.offset = putArray(out.view, at, length);
    return newFrame(source, Phase.Elements, length);
  }
  const shape = shapes.shapeOf(keys);
  if (shape === undefined) encoder.tagged(Tag.Dictionary, keys.length);
  else out.offset = shapes.put(shape, keys, at);
  return newFrame(source, shape === undefined ? Phase.Pairs : Phase.Fields, 0, keys, shape);
}

function writeLeaf(encoder: Encoder, { source, kind, texts }: Plan): void {
  const { out } = encoder;
  const at = out.reserve(0);
  if (kind === Kind.Date) out.offset = putDate(out.view, at, source);
  else if (kind === Kind.Error) encoder.tagged(Tag.Error, ERROR_CLASSES.indexOf(texts[0]));
  else if (kind === Kind.DOMException) writeCompound(encoder, Compound.DOMException, texts);
  else if (kind === Kind.View) {
    const store = writeView(encoder, source as ArrayBufferView);
    if (store !== undefined) writeValue(encoder, storePlanFor(encoder, store));
  } else if (kind === Kind.ArrayBuffer || kind === Kind.SharedArrayBuffer)
    writeStore(encoder, source as ArrayBufferLike, kind);
  else if (kind === Kind.RegExp) {
    // The copy has the real flags, which a subclass's getters could misreport.
    const { source: pattern, flags } = new RegExp(source as RegExp);
    const { lastIndex } = source as RegExp;
    writeCompound(encoder, Compound.RegExp, [pattern, flags, typeof lastIndex === "number" ? lastIndex : 0]);
  } else if (isHostKind(kind)) writeHostObject(encoder, source, kind);
  else writeCompound(encoder, Compound.Boxed, [unboxed(source, kind)]);
}

/** The store behind a view is no part of the value for a Policy to decide about. */
function storePlanFor(encoder: Encoder, store: object): Plan {
  const plan = new Plan(store, kindOf(store));
  plan.isCarried = encoder.isCarried(store, plan.kind);
  return plan;
}
