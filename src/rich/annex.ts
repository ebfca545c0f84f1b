export enum AnnexVersion {
  First = 1,
  /** Adds symbol keys, null prototypes and the versions of types. It is written only if one of those is. */
  Second = 2,
}

/** How a value with `encode` and `decode` functions appears in the standard view. */
export interface Box {
  $type: string;
  value: unknown;
  /** Set if an Error's rules have left out a part of the data. If `decode` then fails, the box stays as it is. */
  partial?: true;
}

/** Error classes that the standard view shows as a plain Error. */
export const COMPOSITE_ERRORS: readonly string[] = ["AggregateError", "SuppressedError"];

/** The name in a `Fact.Builtin` which says that an instance's own `constructor` is its registered class. */
export const OWN_CONSTRUCTOR = "constructor";

/** The name in a `Fact.Builtin` which says that an object has no prototype. */
export const NULL_PROTOTYPE = "null";

/** The type of a box that stands for a symbol of the global registry. Its data is the symbol's key. */
export const SYMBOL_TYPE = "Symbol.for";
