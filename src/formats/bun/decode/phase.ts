/** What an open container expects next. */
export enum Phase {
  /** The properties of a plain object, or those that follow the contents of an array, Map or Set. */
  Properties,
  Elements,
  MapKey,
  MapValue,
  Members,
  Cause,
  /** An Error has its cause, and is closed once the cause is complete. */
  Done,
}
