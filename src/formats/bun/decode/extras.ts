import type { Reader } from "../../../bytes/reader.ts";
import type { Budget } from "../../../walk/policy.ts";

/** Where the body of an annex is read. */
export interface AnnexInput {
  readonly budget: Budget;
  /** The position in the payload. */
  offset(): number;
  isAtEnd(): boolean;
  /** Reads a byte that must not be above `max`. */
  choice(what: string, max: number): number;
  text(): string;
  value(): unknown;
  /** Reads the next value if it is written in this way, and otherwise returns `undefined`. */
  valueIf(form: "Reference" | "Object" | "Array"): object | undefined;
}

/** Reads an annex, and returns a function that applies it to the root value. Only that function runs user code. */
export type ReadAnnex = (version: number, input: AnnexInput) => (root: unknown) => unknown;

/** What a caller adds to the reading of one payload. */
export interface Extras {
  /** The objects that have travelled beside the payload. */
  readonly carried: readonly object[] | undefined;
  /** Without this, a payload with an annex is refused. */
  readonly readAnnex: ReadAnnex | undefined;
  /** Steps over the record of a CryptoKey, and returns the key or a stand-in. Without this, a key is refused. */
  readonly readKey: ((input: Reader) => object) | undefined;
}

export const NO_EXTRAS: Extras = { carried: undefined, readAnnex: undefined, readKey: undefined };
