// Machinery means a program's working objects, as opposed to its data: clients, models, timers and sockets. It is left
// out of Errors, since walking it reaches the program's whole state, credentials included. It is recognised by its
// methods and by what it holds rather than by its class, which works for any library.
import type { Place, Step } from "../../core/places.ts";
import { isContainer, Kind, kindOfAny } from "../../values/kinds.ts";
import { attempt, isObject, OMIT, ownData } from "../../values/properties.ts";
import type { Steps } from "../../walk/pacer.ts";
import { hasOwnClass } from "../types/classes.ts";
import type { TypeFinder } from "../types/type-finder.ts";
import { Search, Verdict } from "./search.ts";
import type { Snapshot } from "./snapshot.ts";

/** An object is live if it has all the methods of one row. These are emitters, signals, streams, responses and timers. */
const LIVE_METHODS: readonly (readonly string[])[] = [
  ["on", "emit"],
  ["on", "off"],
  ["on", "removeListener"],
  ["addEventListener"],
  ["getReader"],
  ["getWriter"],
  ["arrayBuffer", "clone"],
  ["ref", "unref"],
];

export function isLive(value: object): boolean {
  const has = (name: string): boolean => name in value && typeof Reflect.get(value, name) === "function";
  return LIVE_METHODS.some((names) => names.every(has));
}

/** Finds the machinery inside the Errors of one payload. It looks at snapshots, so that it sees what getters return. */
export class Machinery {
  readonly #types: TypeFinder;
  readonly #snapshotOf: (container: object) => Snapshot;
  readonly #workingParts = this.#search((child) => this.#judgeAsPart(child));
  readonly #liveObjects = this.#search((child) => this.#judgeAsLive(child));

  constructor(types: TypeFinder, snapshotOf: (container: object) => Snapshot) {
    this.#types = types;
    this.#snapshotOf = snapshotOf;
  }

  // Whether an instance holds a function or a live object. The search skips registered instances and objects with a
  // `toJSON`, since somebody has already said what is written of those.
  isMachinery(instance: object, place: Place): Steps<boolean> {
    return this.#workingParts.holds(instance, place);
  }

  /** Whether `value` is or holds a live object. Unlike `isMachinery`, it also searches objects that have a `toJSON`. */
  *leadsToLive(value: unknown, place: Place): Steps<boolean> {
    if (!isObject(value)) return false;
    const verdict = attempt(() => this.#judgeAsLive(value));
    return verdict === Verdict.Enter ? yield* this.#liveObjects.holds(value, place) : verdict !== Verdict.Skip;
  }

  /** The search skips an object that throws when it is examined. The planner leaves that object out later. */
  #search(judge: (child: object) => Verdict): Search {
    return new Search({
      judge(child: object): Verdict {
        const verdict = attempt(() => judge(child));
        return verdict === OMIT ? Verdict.Skip : verdict;
      },
      forEachChild: (object, visit) => void attempt(() => this.#forEachChild(object, visit)),
    });
  }

  #forEachChild(object: object, visit: (child: object, step: Step) => void): void {
    // An instance may keep its working parts under keys that are not enumerable, or are symbols.
    for (const key of hasOwnClass(object) ? Reflect.ownKeys(object) : []) {
      const value = ownData(object, key);
      if (typeof value === "function" || (isObject(value) && attempt(() => isLive(value)) === true)) visit(value, key);
    }
    if (!isContainer(kindOfAny(object))) return;
    const { elements, properties, entries } = this.#snapshotOf(object);
    for (const [index, value] of elements) if (Object(value) === value) visit(value as object, index);
    for (const { key, value } of properties) if (Object(value) === value) visit(value as object, key);
    for (const [index, entry] of entries.entries())
      for (const member of entry) if (Object(member) === member) visit(member as object, ["values", index]);
  }

  #judgeAsLive(child: object): Verdict {
    if (typeof child === "function" || this.#types.isErrorOrEncoded(child)) return Verdict.Skip;
    if (isLive(child)) return Verdict.Found;
    return isContainer(kindOfAny(child)) ? Verdict.Enter : Verdict.Skip;
  }

  #judgeAsPart(child: object): Verdict {
    if (typeof child === "function") return Verdict.Found;
    if (this.#types.isErrorOrEncoded(child)) return Verdict.Skip;
    if (isLive(child)) return Verdict.Found;
    if (this.#types.speaksForItself(child)) return Verdict.Skip;
    const kind = kindOfAny(child);
    // A promise, a weak collection or a native handle is a working part too.
    return kind === Kind.Uncloneable ? Verdict.Found : isContainer(kind) ? Verdict.Enter : Verdict.Skip;
  }
}
