import type { Step } from "../../../core/places.ts";
import { NO_KEYS } from "../../../values/array-keys.ts";
import { type Level, routeToValue } from "../../../values/paths.ts";
import type { Plan } from "../../../walk/policy.ts";
import type { WriteShape } from "./shapes.ts";

/** What an open container is in the middle of writing. */
export enum Phase {
  /** The values of an object that has a shape. */
  Fields,
  Elements,
  /** The elements of an array that may inherit some. */
  GuardedElements,
  /** The keys and values of a dictionary. */
  Pairs,
  /** The keys and values of a Map, each of which counts as a child. */
  Entries,
  Members,
  /** The data of an encoded value. */
  OneValue,
  /** The ArrayBuffer of a view. */
  Store,
  /** The properties that follow the contents. */
  Properties,
}

/** One level of the walker's stack: an open container and the position in it. */
export class WriteLevel implements Level {
  // V8 checks the type at each use of a field that starts as `undefined`, so each starts as a value of its own type.
  readonly source: object = NO_KEYS;
  phase: Phase = Phase.Fields;
  /** How many children it has. That is fixed when it is opened, whatever a getter adds later. */
  length = 0;
  /** How many children have been started. */
  index = 0;
  keys: readonly string[] = NO_KEYS;
  shape: WriteShape | undefined = undefined;
  /** Whether it is known to inherit none of its keys, so that a plain read cannot mistake an inherited one for its own. */
  inheritsNone = false;
  /** A Map's entries, a Set's members or the indices of an array from its first hole on. */
  iterator: Iterator<unknown> | undefined = undefined;
  /** The key of the Map's entry that is being written. */
  key: unknown = undefined;
  /** The value of that entry, or the only child of an encoded value or a view. */
  value: unknown = undefined;
  /** `undefined` for an object that is written without a Plan. */
  plan: Plan | undefined = undefined;

  constructor(source: object, phase: Phase, length: number) {
    this.source = source;
    this.phase = phase;
    this.length = length;
  }

  /** The step to the current child. It is worked out on demand, which saves storing it for each child. */
  get step(): Step {
    const last = Math.max(this.index - 1, 0);
    switch (this.phase) {
      case Phase.Fields:
      case Phase.Pairs:
        return this.keys[last] ?? last;
      case Phase.Entries:
        return last % 2 === 0 ? ["keys", last / 2] : routeToValue(this.key, (last - 1) / 2);
      case Phase.Members:
        return ["values", last];
      case Phase.OneValue:
        return "value";
      case Phase.Store:
        return "buffer";
      case Phase.Properties:
        return this.plan?.properties[last]?.key ?? last;
      default:
        return last;
    }
  }
}
