/** Opens a payload of `[value, buffers]`: ff "BUN" 01. */
export const ENVELOPE_MAGIC: readonly number[] = [0xff, 0x42, 0x55, 0x4e, 0x01];

/** Opens the rich annex after the root value: "CWAX". A `u8` version and a `u32` body length follow. */
export const ANNEX_MAGIC: readonly number[] = [0x43, 0x57, 0x41, 0x58];

/** View constructors, by the kind byte of a view record. */
export const VIEW_NAMES: readonly string[] = [
  "DataView",
  "Int8Array",
  "Uint8Array",
  "Uint8ClampedArray",
  "Int16Array",
  "Uint16Array",
  "Int32Array",
  "Uint32Array",
  "Float32Array",
  "Float64Array",
  "BigInt64Array",
  "BigUint64Array",
  "Float16Array",
];

/** Bytes per element, by the same kind byte. */
export const ELEMENT_BYTES: readonly number[] = [1, 1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8, 2];

/** Error constructors, by the type byte of an Error record. */
export const ERROR_TYPES: readonly ErrorConstructor[] = [
  Error,
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
];

/** `KeyObject.type`, by the first byte of its record. */
export const KEY_OBJECT_TYPES: readonly string[] = ["public", "private", "secret"];

/** Bytes in a pool index. It depends on how many entries the pool holds, not on the index. */
export function indexWidth(poolSize: number): number {
  return poolSize <= 0xff ? 1 : poolSize <= 0xffff ? 2 : 4;
}

/** Whether `key` names an array element. */
export function isIndex(key: string): boolean {
  return key.length <= 10 && `${+key >>> 0}` === key && key !== "4294967295";
}

/** Whether `bytes` has `magic` at `offset`. */
export function hasMagic(bytes: Uint8Array, offset: number, magic: readonly number[]): boolean {
  return bytes[offset] === magic[0] && magic.every((byte, i) => bytes[offset + i] === byte);
}
