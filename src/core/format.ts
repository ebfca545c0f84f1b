import type { Place } from "./places.ts";

/** A value that has been encoded but not yet assembled. Whoever gets a Payload must `release` it, once. */
export interface Payload {
  /** Whether it opens with Bun's Buffer envelope, for which Bun's frames have a type of their own. */
  readonly hasEnvelope: boolean;
  /** Returns the size in bytes. Call it before `copyTo`. */
  measure(): number;
  /** Assembles the bytes in `target`, which must have room. Call it only once. */
  copyTo(target: Uint8Array, offset: number): void;
  release(): void;
}

/** Takes the objects that travel beside a payload, such as ports and the parts of a live value. */
export interface Carrier {
  /** `kind` is a `Kind` of `values/kinds.ts`. */
  carries(object: object, kind: number): boolean;
  /** Returns the number by which the payload refers to the object. */
  add(object: object, place: Place): number;
  /** Tests whether a plain-looking object, such as a literal, may be carried. If absent, no such object is. */
  readonly wants: ((object: object) => boolean) | undefined;
  /** Whether an object inside an Error is carried too. Otherwise it is left out, unless `exact` is set. */
  readonly reachesIntoErrors: boolean;
}

/** The lists of keys that the messages of one connection share, at the end that writes them. */
export interface SentShapes {
  /** The number of the shape with these keys, or -1 if there is no room for it. `name` is its text in a declaration. */
  idOf(name: string, keys: readonly string[]): number;
}

/** Identifies a list of keys from the option `shapes` by the number of its keys and their hash. */
export interface ShapeName {
  readonly length: number;
  readonly hash: number;
}

/** The shapes that the messages of one connection share, as the reading end holds them, indexed by number. */
export type ReceivedShapes = readonly (readonly string[] | ShapeName)[];

/** The lists of keys that both ends know ahead, from the option `shapes`. */
export interface KnownShapes {
  /** Finds the list with this hash and number of keys. `hash` must be a signed 32-bit integer. */
  find(hash: number, length: number): readonly string[] | undefined;
}

/** What a port, channel or stream needs from the writing of one payload. */
export interface WriteContext {
  readonly carrier: Carrier | undefined;
  /** Returns a reason to refuse an object that the peer could not read. Only Bun's format calls this. */
  readonly objection: ((object: object, kind: number) => string | undefined) | undefined;
  /** Makes a compact payload a message of a connection, which has no head and may use these shapes. */
  readonly shapes: SentShapes | undefined;
}

export interface ReadContext {
  /** The objects that have travelled beside the payload, by their number. */
  readonly carried: readonly object[] | undefined;
  /** Says that the payload is a compact message of a connection. */
  readonly shapes: ReceivedShapes | undefined;
}

export const NO_CONTEXT: WriteContext & ReadContext = {
  carrier: undefined,
  objection: undefined,
  shapes: undefined,
  carried: undefined,
};

/** Which bytes a codec writes or reads. Of a `"foreign"` one nothing is known, and it is given no context. */
export type FormatName = "bun" | "v8" | "compact" | "foreign";

/** Turns values into bytes and back, under the options with which a stream, port, channel or log was opened. */
export interface Format {
  readonly writes: FormatName;
  readonly reads: FormatName;
  /** The lists of keys from the option `shapes`, if the codec's reader is ours and takes that option. */
  readonly knownShapes: KnownShapes | undefined;
  encode(value: unknown, context?: WriteContext): Payload;
  decode(bytes: Uint8Array, context?: ReadContext): unknown;
  /** Reads a large payload in slices, while `bytes` must not change. If it returns `undefined`, use `decode`. */
  readonly decodeInSlices: ((bytes: Uint8Array, context?: ReadContext) => Promise<Decoded> | undefined) | undefined;
}

/** A value that was read from bytes that may go on after its payload. */
export interface Decoded<T = unknown> {
  value: T;
  /** The offset after the payload's last byte, counted from the start of the input. */
  end: number;
}
