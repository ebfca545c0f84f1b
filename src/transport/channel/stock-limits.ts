import type { KeyObject } from "node:crypto";
import type { EncodeOptions, ForeignWriter } from "../../bun/encode/encoder.ts";
import { Refusal } from "../../core/errors.ts";
import type { CodecOptions } from "../../core/message-options.ts";
import { FOREIGN } from "../../core/options.ts";
import { Kind } from "../../values/kinds.ts";

// Bun exits on a message that it cannot read. These are the limits of its reader, found by trying it.

/** It nests 40,001 deep, and the envelope takes one level. */
const MAX_DEPTH = 40_000;
/** That of Bun 1.3. Later releases have raised it, but a hello does not say which release sent it. */
const MAX_BIGINT_WORDS = 16_384;
const MAX_BUFFER_BYTES = 2 ** 32;
const KEY_TYPES: readonly string[] = [
  "secret",
  "rsa",
  "dsa",
  "ed25519",
  "x25519",
  "secp224r1",
  "prime256v1",
  "secp384r1",
  "secp521r1",
];

function unreadable(value: object, kind: Kind): string | undefined {
  if (kind === Kind.KeyObject) {
    const key = value as KeyObject;
    const type = key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? key.type;
    return KEY_TYPES.includes(type) ? undefined : `a KeyObject of type ${type}`;
  }
  const isStore = kind === Kind.ArrayBuffer || kind === Kind.SharedArrayBuffer;
  return isStore && (value as ArrayBuffer).maxByteLength > MAX_BUFFER_BYTES
    ? "a buffer that can grow past 4 GiB"
    : undefined;
}

/** Sees every object that is not a plain container, and writes none. */
const GUARD: ForeignWriter = {
  claims(value: object, kind: Kind): boolean {
    const what = unreadable(value, kind);
    if (what !== undefined) throw new Refusal("UNSAFE_FOR_VERSION", `Bun cannot read ${what}`);
    return false;
  },
  write(): void {},
};

/** Options under which a value that would kill a stock Bun is refused instead. */
export function withinStockLimits(options: CodecOptions): CodecOptions & EncodeOptions {
  return {
    ...options,
    maxDepth: Math.min(options.maxDepth ?? Infinity, MAX_DEPTH),
    maxBigIntWords: Math.min(options.maxBigIntWords ?? Infinity, MAX_BIGINT_WORDS),
    [FOREIGN]: GUARD,
  };
}
