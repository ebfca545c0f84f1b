export const ANNEX_VERSION = 1;

/** How a value with `encode` and `decode` functions appears in the standard view. */
export interface Box {
  $type: string;
  value: unknown;
}

/** Error classes that the standard view shows as a plain Error. */
export const COMPOSITE_ERRORS: readonly string[] = ["AggregateError", "SuppressedError"];

/** The name in a `Fact.Builtin` which says that an instance's own `constructor` is its registered class. */
export const OWN_CONSTRUCTOR = "constructor";
