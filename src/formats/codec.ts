// The one place where the `codec` option becomes a Format.

import { bytesOf } from "../bytes/reader.ts";
import { DataCloneError } from "../core/errors.ts";
import type { Format, FormatName, Payload } from "../core/format.ts";
import { badOption, type Codec, type CodecOptions, MAX_BYTES, merged, tooLargeReason } from "../core/options.ts";
import {
  BUN_WRITING,
  CODEC,
  type Family,
  LIMITS,
  optionsIn,
  READING,
  RICH_READING,
  RICH_WRITING,
  resolveOptions,
  SHAPES,
  TYPES,
  UNREGISTERED,
  V8_WRITING,
  WRITING,
} from "../core/resolver.ts";
import { ENVELOPE_MAGIC, hasMagic } from "./bun/layout.ts";

/** Attached to our own `serialize` or `deserialize`, so that a stream, port, channel or log can call its internals. */
interface Side<Run> {
  readonly format: FormatName;
  /** The options that it takes. */
  readonly families: readonly Family[];
  open(options: CodecOptions): Run;
}

export type WritingSide = Side<Format["encode"]>;
export interface ReadingSide extends Side<Format["decode"]> {
  openInSlices?(options: CodecOptions): Format["decodeInSlices"];
  knownShapesIn?(options: CodecOptions): Format["knownShapes"];
}

/**
 * The key under which a function holds its Side. A codec may be a module, so only its functions can mark it as ours.
 * `Symbol.for` lets the ESM and CommonJS builds agree. Raise the number when `Side` changes, so that other releases
 * count as foreign.
 */
const SIDE: unique symbol = /* @__PURE__ */ Symbol.for("clonewire.side.1");

export function withSide<F extends object>(action: F, side: WritingSide | ReadingSide): F {
  return Object.defineProperty(action, SIDE, { value: side });
}

/** Wraps finished bytes as a Payload. */
export function payloadOf(bytes: Uint8Array): Payload {
  return {
    hasEnvelope: hasMagic(bytes, 0, ENVELOPE_MAGIC),
    measure: (): number => bytes.length,
    copyTo: (target, offset): void => target.set(bytes, offset),
    release(): void {},
  };
}

/** A foreign codec may wrap any of ours, so it is given whichever of their options the user has passed. */
function foreignWriter(codec: Codec): WritingSide {
  const families = [LIMITS, WRITING, BUN_WRITING, V8_WRITING, TYPES, SHAPES, UNREGISTERED, RICH_WRITING];
  function open(options: CodecOptions): Format["encode"] {
    const { maxBytes = MAX_BYTES } = options;
    const passed = optionsIn(options, families);
    return (value) => {
      const bytes = bytesOf(codec.serialize(value, passed));
      // The codec may ignore `maxBytes`, but the reading end enforces it, so refuse the payload here.
      if (bytes.length > maxBytes) throw new DataCloneError("LIMIT", tooLargeReason(maxBytes), "value");
      return payloadOf(bytes);
    };
  }
  return { format: "foreign", families, open };
}

function foreignReader(codec: Codec): ReadingSide {
  const families = [LIMITS, READING, TYPES, SHAPES, RICH_READING];
  function open(options: CodecOptions): Format["decode"] {
    const passed = optionsIn(options, families);
    return (bytes) => codec.deserialize(bytes, passed);
  }
  return { format: "foreign", families, open };
}

function sidesOf(codec: Codec): [WritingSide, ReadingSide] {
  const sideOf = (action: unknown): never | undefined => (action as { [SIDE]?: never } | undefined)?.[SIDE];
  if (typeof codec.serialize !== "function" && typeof codec.deserialize !== "function")
    badOption("codec", typeof codec, "an object with the functions serialize and deserialize");
  return [sideOf(codec.serialize) ?? foreignWriter(codec), sideOf(codec.deserialize) ?? foreignReader(codec)];
}

/** Resolves the options of `taker`, which are those of its `own` families and of its codec. The result names that codec. */
export function resolveWithCodec<T extends CodecOptions>(
  options: T | null | undefined,
  taker: string,
  fallback: Codec,
  own: readonly Family[] = [],
): T & { codec: Codec } {
  const given = options?.codec;
  const codec = (given === (Object.prototype as CodecOptions).codec ? undefined : given) ?? fallback;
  const families = [CODEC, ...own, ...sidesOf(codec).flatMap((side) => side.families)];
  return merged(resolveOptions(options, taker, families), { codec });
}

/** Makes a Format of `options.codec`, bound to the other options, which must be resolved. */
export function formatOf(options: CodecOptions & { codec: Codec }): Format {
  const [writer, reader] = sidesOf(options.codec);
  const knownShapes = reader.knownShapesIn?.(options);
  // The compact format's sides take the finished table of the option `shapes`, so that it is built only once.
  const sharesTable = options.shapes !== undefined && writer.format === "compact" && reader.format === "compact";
  const settings = sharesTable ? merged(options, { shapes: knownShapes as never }) : options;
  return {
    writes: writer.format,
    reads: reader.format,
    knownShapes,
    encode: writer.open(settings),
    decode: reader.open(settings),
    decodeInSlices: reader.openInSlices?.(settings),
  };
}
