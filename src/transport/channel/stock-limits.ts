import type { KeyObject } from "node:crypto";
import type { WriteContext } from "../../core/format.ts";
import { NO_CONTEXT } from "../../core/format.ts";
import type { CodecOptions } from "../../core/options.ts";
import { merged } from "../../core/options.ts";
import { Kind } from "../../values/kinds.ts";

// Bun exits on a message that it cannot read. These are the limits of its reader, found by trying it.

/** Bun's reader nests 40,001 deep, and the envelope takes one level. */
const MAX_DEPTH = 40_000;
/** This is the limit of Bun 1.3. Later releases have raised it, but a hello does not say which release sent it. */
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

function objection(value: object, kind: Kind): string | undefined {
  if (kind === Kind.KeyObject) {
    const key = value as KeyObject;
    const type = key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? key.type;
    return KEY_TYPES.includes(type) ? undefined : `Bun cannot read a KeyObject of type ${type}`;
  }
  const isStore = kind === Kind.ArrayBuffer || kind === Kind.SharedArrayBuffer;
  return isStore && (value as ArrayBuffer).maxByteLength > MAX_BUFFER_BYTES
    ? "Bun cannot read a buffer that can grow past 4 GiB"
    : undefined;
}

/** With this context and `withinStockLimits`, a value that would kill a stock Bun is refused instead. */
export const FOR_STOCK_BUN: WriteContext = { ...NO_CONTEXT, objection };

export function withinStockLimits<T extends CodecOptions>(options: T): T {
  return merged(options, {
    maxDepth: Math.min(options.maxDepth ?? Infinity, MAX_DEPTH),
    maxBigIntWords: Math.min(options.maxBigIntWords ?? Infinity, MAX_BIGINT_WORDS),
  });
}
