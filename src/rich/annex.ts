export const ANNEX_VERSION = 1;

/** The byte that opens each fact. A reference to the object that it is about follows. `docs/rich.md` has the layout. */
export enum Fact {
  /** Own properties that the standard view lacks. */
  Properties = 1,
  /** The object is an instance of a registered class. */
  Instance = 2,
  /** The object is a box that stands for a value of a registered type. */
  Encoded = 3,
  /** The object is an AggregateError, a SuppressedError or a Buffer. */
  Builtin = 4,
}

/** How a value with `encode` and `decode` functions appears in the standard view. */
export interface Box {
  $type: string;
  value: unknown;
}

/** Error classes that the standard view shows as a plain Error. */
export const COMPOSITE_ERRORS: readonly string[] = ["AggregateError", "SuppressedError"];

/** The name in a `Fact.Builtin` which says that an instance's own `constructor` is its registered class. */
export const OWN_CONSTRUCTOR = "constructor";
