/** What an open container expects next. */
export enum Phase {
  Properties,
  /** The elements of a dense array. */
  Elements,
  /** The named keys of a dense array. */
  DenseProperties,
  /** The elements and named keys of a sparse array. */
  SparseProperties,
  Entries,
  Members,
  /** The parts of an Error, from its cause on. */
  ErrorParts,
  /** The own properties of an Error that workerd wrote. */
  ErrorProperties,
}
