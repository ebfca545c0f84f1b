import { Kind, kindOf, looksOrdinary } from "../../values/kinds.ts";
import { ENVELOPE_MAGIC, indexWidth } from "../layout.ts";
import { Mark, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";

/** Magic, version, and the start of `[value, buffers]` up to the value. */
const ENVELOPE_HEAD = /* @__PURE__ */ Uint8Array.from(
  /* @__PURE__ */ ENVELOPE_MAGIC.concat(0, 0, 0, 0, Tag.Array, 2, 0, 0, 0, 0, 0, 0, 0),
);
export const ENVELOPE_HEAD_BYTES = 18;

/** Pushes the objects that Bun's scan would go on to. Runs no getter. */
function pushChildren(stack: unknown[], item: object): void {
  const kind = Array.isArray(item) || looksOrdinary(item) ? Kind.Object : kindOf(item);
  if (kind === Kind.Map) Map.prototype.forEach.call(item, (value, key) => stack.push(key, value));
  else if (kind === Kind.Set) Set.prototype.forEach.call(item, (member) => stack.push(member));
  else if (kind !== Kind.View || item instanceof DataView) {
    for (const key of Object.keys(item)) stack.push(Object.getOwnPropertyDescriptor(item, key)?.value);
  }
}

/**
 * The Buffers that were written, in the order of Bun's scan: last in, first out, through data properties only.
 * Unlike Bun's, it runs after the walk, so a value without Buffers is never scanned.
 */
function listBuffers(encoder: Encoder, root: unknown): object[] {
  if (encoder.listsEveryBuffer && encoder.buffers.length === 1) return encoder.buffers;
  const unlisted = new Set<unknown>(encoder.buffers);
  const listed: unknown[] = [];
  const seen = new Set<object>();
  const stack = [root];
  // One Buffer has no order to get right, and is usually near the root: it is looked for breadth first.
  const isSingle = unlisted.size === 1;
  for (let head = 0; head < stack.length && unlisted.size > 0; ) {
    const item = isSingle ? stack[head++] : stack.pop();
    if (typeof item !== "object" || item === null) continue;
    if (unlisted.delete(item)) listed.push(item);
    else if (seen.size < seen.add(item).size) pushChildren(stack, item);
  }
  return (encoder.listsEveryBuffer ? listed.concat([...unlisted]) : listed) as object[];
}

/** The outer array takes pool index 0, so each reference goes up by one, and widens if the pool was just full. */
function shiftReferences(encoder: Encoder): void {
  const { out, references } = encoder;
  for (let i = 0; i < references.length; i += 3) {
    const at = references[i];
    const width = indexWidth(references[i + 2]);
    for (let byte = 0; byte < width; byte++) out.bytes[at + byte] = (references[i + 1] + 1) >> (byte * 8);
    if (indexWidth(references[i + 2] + 1) > width) out.insert(at + width, new Uint8Array(width));
  }
  encoder.poolShift = 1;
}

/** Turns the value just written into `[value, buffers]`, if it has a Buffer to list. Returns whether it did. */
export function wrapInEnvelope(encoder: Encoder, root: unknown, version: number): boolean {
  const buffers = listBuffers(encoder, root);
  if (buffers.length === 0) return false;
  const { out } = encoder;
  out.bytes.set(ENVELOPE_HEAD);
  out.bytes[ENVELOPE_MAGIC.length] = version;
  shiftReferences(encoder);
  out.u32(1);
  encoder.objects.skip();
  out.u8(Tag.Array);
  out.u32(buffers.length);
  buffers.forEach((buffer, index) => {
    out.u32(index);
    encoder.enter(buffer);
  });
  out.u32(Mark.End);
  out.u32(Mark.End);
  return true;
}
