// Layout: seven bits a byte, lowest first, with the top bit set on all but the last. Numbers go up to 2^53 - 1.

export const MAX_VARINT_BYTES = 8;

/** Stores a varint, and returns the offset after it. */
export function putVarint(view: DataView, offset: number, value: number): number {
  let at = offset;
  let rest = value;
  for (; rest > 0x7f; rest = Math.floor(rest / 0x80)) view.setUint8(at++, (rest & 0x7f) | 0x80);
  view.setUint8(at, rest);
  return at + 1;
}

/** Like `putVarint`, for bytes that have no DataView. */
export function storeVarint(bytes: Uint8Array, offset: number, value: number): number {
  let at = offset;
  let rest = value;
  for (; rest > 0x7f; rest = Math.floor(rest / 0x80)) bytes[at++] = (rest & 0x7f) | 0x80;
  bytes[at] = rest;
  return at + 1;
}

export function varintLength(value: number): number {
  let length = 1;
  for (let rest = value; rest > 0x7f; rest = Math.floor(rest / 0x80)) length++;
  return length;
}

export function varintBytes(value: number): Uint8Array {
  const bytes = new Uint8Array(varintLength(value));
  storeVarint(bytes, 0, value);
  return bytes;
}

/** The offset after the varint at `at`, which is past `end` if it is cut short. At most eight bytes are taken. */
export function afterVarint(bytes: Uint8Array, at: number, end: number): number {
  let last = at;
  while (last < end && bytes[last] > 0x7f && last < at + MAX_VARINT_BYTES - 1) last++;
  return last + 1;
}

/** The number in the varint from `at` up to `after`. */
export function varintBetween(bytes: Uint8Array, at: number, after: number): number {
  let value = bytes[after - 1];
  for (let i = after - 2; i >= at; i--) value = value * 0x80 + (bytes[i] & 0x7f);
  return value;
}
