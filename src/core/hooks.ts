/** A step from a container to a child that has no key: into a Map's keys, a Map's or Set's values, or `Map#get`. */
export type Route = readonly ["keys" | "values", number] | readonly ["get", string | number];

/** One step of a path: a property name, an array index or a route. */
export type Step = string | number | Route;

/** Where a value sits. It stays valid after the walk has moved on. */
export interface Place {
  /** How many containers enclose the value. */
  readonly depth: number;
  /** The last steps of its path. */
  readonly steps: readonly Step[];
}

/** What a hook may ask about the walk that calls it. */
export interface Walk {
  /** How many containers are open around the value in hand. */
  readonly depth: number;
  /** The step from the innermost open container to the value in hand. The root has none. */
  readonly step: Step | undefined;
  /** The open container at `depth`, where the outermost is at 0. */
  containerAt(depth: number): object | undefined;
  /** The place of the value in hand, or with `depth` that of the open container at that depth. */
  place(depth?: number): Place;
  /** Whether the payload has `object` already. */
  isWritten(object: object): boolean;
  /** Whether Error records are written with their causes. */
  readonly keepsCauses: boolean;
}

/** Where a hook writes the record of an object that it has claimed. */
export interface RecordOutput {
  u8(value: number): void;
  /** A `u8` and a `u32`. */
  tagged(tag: number, value: number): void;
  /** Refuses the payload if it cannot take `byteLength` more bytes. */
  checkSize(byteLength: number): void;
  readonly offset: number;
  /** Puts bytes at an offset, and returns that place, which follows any later move. */
  insert(at: number, bytes: Uint8Array): { readonly at: number };
}

/** Where a hook writes the body of the annex, which follows the root value and shares its pools. */
export interface AnnexOutput {
  byte(value: number): void;
  text(text: string): void;
  /** Refers to an object that is written already. */
  reference(object: object): void;
  /** Walks a value as if it sat at `place`. */
  value(value: unknown, place?: Place): void;
  /** The Buffers that were first written in the annex, too late for the envelope to list them. */
  lateBuffers(): object[];
}

/** What `replace` returns to leave a value out. */
export const OMIT: unique symbol = /* @__PURE__ */ Symbol();

/**
 * The one way to take part in writing. Rich mode, ports, Blobs and keys, and a peer's limits each start from
 * `NO_WRITE_HOOKS` and replace what they need. A `kind` is a `Kind` of `values/kinds.ts`.
 */
export interface WriteHooks {
  /** Whether a Buffer stays a Buffer even where Bun's own writer would miss it. */
  readonly keepsEveryBuffer: boolean;
  /**
   * Picks out the ordinary objects, arrays, Maps, Sets and Dates that `replace` must see. The other objects of those kinds
   * may be written without calling `replace`, and in a tree without an index that the annex could refer to.
   */
  readonly wants: ((object: object) => boolean) | undefined;
  /** Sees a value before it is written, unless that is plain data. Returns it, a replacement or `OMIT`. */
  replace(value: unknown, walk: Walk): unknown;
  /** Why the reader could not take this object, if it could not. */
  objection(object: object, kind: number): string | undefined;
  /** Whether `writeClaimed` is to write this object in place of the walker. */
  claims(object: object, kind: number): boolean;
  writeClaimed(object: object, kind: number, output: RecordOutput, walk: Walk): void;
  /** Hears of each Error or DOMException that is written, with the name that was read from it. */
  onError(error: Error, name: unknown, walk: Walk): void;
  /** Whether these hooks have an annex to write. It is asked once the root value is written. */
  hasAnnex(): boolean;
  /** Whether these hooks have work left for after the root value. */
  hasLaterWork(): boolean;
  /** Writes the body of the annex, and returns the annex's version. It is called if the hooks have an annex to write. */
  writeAnnex(output: AnnexOutput, walk: Walk): number;
}

/** The hooks that still take part when rich mode's are put around them. */
export type OuterHooks = Pick<WriteHooks, "objection" | "claims" | "writeClaimed" | "hasLaterWork">;

/** Where a hook reads the record of a tag that the walker does not know. */
export interface RecordInput {
  readonly offset: number;
  u32(): number;
  /** Layout: `u32` length, bytes. Returns a copy. */
  sized(): Uint8Array<ArrayBuffer>;
}

/** Where a hook reads the body of the annex. */
export interface AnnexInput {
  /** The position in the payload. */
  offset(): number;
  /** The next byte, without taking it, or `undefined` at the end of the annex. */
  peek(): number | undefined;
  /** Reads a byte that must not be above `max`. */
  choice(what: string, max: number): number;
  text(): string;
  value(): unknown;
}

/** The one way to take part in reading. */
export interface ReadHooks {
  /** Returns the object that a record stands for, or `undefined` if the tag is not one of these hooks'. */
  readClaimed(tag: number, input: RecordInput): object | undefined;
  /** Whether `readClaimed` has returned a mere stand-in, so that the value is not fit for code of the caller's. */
  hasStandIns(): boolean;
  /** Applies the annex to the value that was read before it, and returns the finished value. */
  readAnnex(root: unknown, version: number, input: AnnexInput): unknown;
}

const nothing = (): undefined => undefined;
const no = (): boolean => false;
const first = (value: unknown): unknown => value;

export const NO_WRITE_HOOKS: WriteHooks = {
  keepsEveryBuffer: false,
  wants: undefined,
  replace: first,
  objection: nothing,
  claims: no,
  writeClaimed: nothing,
  onError: nothing,
  hasLaterWork: no,
  hasAnnex: no,
  writeAnnex: (): number => 0,
};

export const NO_READ_HOOKS: ReadHooks = { readClaimed: nothing, hasStandIns: no, readAnnex: first };
