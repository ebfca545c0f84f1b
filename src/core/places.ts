/** A step from a container to a child that has no key: into a Map's keys, a Map's or Set's values, or `Map#get`. */
export type Route = readonly ["keys" | "values", number] | readonly ["get", string | number];

/** One step of a path: a property key, an array index or a route. */
export type Step = string | number | symbol | Route;

/** Where a value sits. It stays valid after the walk has moved on. */
export interface Place {
  /** How many containers enclose the value. */
  readonly depth: number;
  /** The last steps of its path. */
  readonly steps: readonly Step[];
}
