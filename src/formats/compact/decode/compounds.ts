// Makes the values that are written as a short list of parts, such as a RegExp, a Blob or a long BigInt.

import { copyOf } from "../../../bytes/memory.ts";
import type { List } from "../../../core/intrinsics.ts";
import { checkedRegExp, isStore } from "../../../values/construct.ts";
import { FIREFOX_POSITION_KEYS, POSITION_KEYS } from "../../../values/errors.ts";
import { globalType, type KeyParts, nodeKeyFrom } from "../../../values/keys.ts";
import { attempt, OMIT } from "../../../values/properties.ts";
import { BinaryKind, Compound } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import type { Special } from "./level.ts";
import { Data, isSize, rangeFrom } from "./ranges.ts";
import { viewOf } from "./scalars.ts";

const LETTERS: Readonly<Record<string, string>> = {
  string: "s",
  number: "n",
  undefined: "u",
  boolean: "b",
  bigint: "i",
};

/** A letter for the type of each part, where `d` is data and `o` anything else. */
function formOf(parts: readonly unknown[]): string {
  return parts.map((part) => (part instanceof Data ? "d" : (LETTERS[typeof part] ?? "o"))).join("");
}

/** The parts that each compound must have. A range checks its own. */
const FORMS: Readonly<Record<Compound, RegExp>> = {
  [Compound.BigInt]: /^s$/,
  [Compound.Symbol]: /^s$/,
  [Compound.Boxed]: /^[snbi]$/,
  [Compound.RegExp]: /^ssn$/,
  [Compound.DOMException]: /^ss$/,
  [Compound.Range]: /^/,
  [Compound.View]: /^nn[nu]o$/,
  // On Bun, release 0.4 wrote a date for the nameless Blob in a FormData.
  [Compound.Blob]: /^s(sn|uu|un)d$/,
  [Compound.CryptoKey]: /^ss[su][su][nu]sd$/,
  [Compound.KeyObject]: /^sd$/,
  [Compound.X509Certificate]: /^d$/,
};

function bigIntFrom(text: string): bigint | undefined {
  const digits = text.startsWith("-") ? text.slice(1) : text;
  if (digits === "" || /[^\da-f]/.test(digits)) return undefined;
  // The digits are valid, so the engine can only object to their number.
  const magnitude = attempt(() => BigInt(`0x${digits}`));
  if (magnitude === OMIT) throw new RangeError("a BigInt is too long");
  return digits === text ? magnitude : -magnitude;
}

/** Deletes the stack and position that the engine gives a new Error, since they would describe the reader. */
export function withoutPosition<E extends object>(error: E): E {
  for (const key of ["stack", ...POSITION_KEYS, ...FIREFOX_POSITION_KEYS]) Reflect.deleteProperty(error, key);
  return error;
}

function viewFrom([kind, byteOffset, byteLength, store]: never[], at: number): object | undefined {
  const isValid =
    isStore(store) && isSize(kind) && kind < BinaryKind.ArrayBuffer && isSize(byteOffset) && isSize(byteLength ?? 0);
  return isValid ? viewOf(kind, store, byteOffset, byteLength, at) : undefined;
}

function blobFrom([type, name, lastModified]: never[], content: Uint8Array<ArrayBuffer>, at: number): Blob {
  if (name === undefined) return new (globalType<typeof Blob>("Blob", at))([content], { type });
  return new (globalType<typeof File>("File", at))([content], name, { type, lastModified });
}

function keyPartsOf(parts: readonly unknown[]): KeyParts {
  const [format, name, hash, namedCurve, length, usages, { bytes }] = parts as [
    KeyFormat,
    string,
    string,
    string,
    number,
    string,
    Data,
  ];
  const algorithm = { name, hash, namedCurve, length };
  return {
    format,
    data: copyOf(bytes),
    algorithm,
    extractable: true,
    usages: usages.split(",").filter(Boolean) as KeyUsage[],
  };
}

function make(decoder: Decoder, parts: never[], special: Special): unknown {
  const offset = decoder.startOf(special);
  const [first, second] = parts;
  const content = (): Uint8Array<ArrayBuffer> => (parts.at(-1) as unknown as Data).bytes as Uint8Array<ArrayBuffer>;
  switch (special.compound) {
    case Compound.BigInt:
      return bigIntFrom(first);
    case Compound.Symbol:
      return Symbol.for(first);
    case Compound.Boxed:
      return Object(first);
    case Compound.RegExp:
      return Object.assign(checkedRegExp(first, second, offset), { lastIndex: parts[2] });
    case Compound.DOMException:
      return withoutPosition(new (globalType<typeof DOMException>("DOMException", offset))(second, first));
    case Compound.Range:
      return rangeFrom(decoder, parts, special.index, offset);
    case Compound.View:
      return viewFrom(parts, offset);
    case Compound.Blob:
      return blobFrom(parts, content(), offset);
    case Compound.CryptoKey:
      return keyPartsOf(parts);
    default:
      return nodeKeyFrom(special.compound === Compound.KeyObject ? first : undefined, content(), offset);
  }
}

/** Makes the value of a compound. For a CryptoKey, which cannot be made at once, that is its `KeyParts`. */
export function compoundFrom(decoder: Decoder, list: List<unknown>, special: Special): unknown {
  const kind = special.compound as Compound;
  const parts = Array.from(list) as never[];
  const value = FORMS[kind].test(formOf(parts)) ? make(decoder, parts, special) : undefined;
  return value ?? decoder.malformed(`invalid ${Compound[kind]}`, decoder.startOf(special));
}
