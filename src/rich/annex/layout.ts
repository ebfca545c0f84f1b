// Releases up to 0.3 wrote rich mode as a payload in Bun's format and an annex, which `docs/formats/annex.md` specifies.

export enum AnnexVersion {
  First = 1,
  /** Adds symbol keys, null prototypes and the versions of types. */
  Second = 2,
}

/** The name in a `Fact.Builtin` which says that an instance's own `constructor` is its registered class. */
export const OWN_CONSTRUCTOR = "constructor";

/** The name in a `Fact.Builtin` which says that an object has no prototype. */
export const NULL_PROTOTYPE = "null";

/** The type of a box that stands for a symbol of the global registry. Its data is the symbol's key. */
export const SYMBOL_TYPE = "Symbol.for";
