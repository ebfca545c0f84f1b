// Machinery is what makes a program run rather than what it says: clients, models, timers and sockets. Walking it reaches
// the program's whole state, credentials included. It is told by what it holds and does, which works for any library.
import { OMIT, type Place, type Step } from "../core/hooks.ts";
import { forEachChild } from "../values/children.ts";
import { Kind, kindOfAny } from "../values/kinds.ts";
import { isObject, ownData } from "../values/properties.ts";
import { hasOwnClass } from "./own-class.ts";
import type { IsSecret } from "./redaction.ts";
import { Search, Verdict } from "./search.ts";
import { attempt, isContainer, type Snapshot, snapshotOf } from "./snapshot.ts";
import type { TypeFinder } from "./type-finder.ts";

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
  readonly #isSecret: IsSecret | undefined;
  readonly #snapshots = new Map<object, Snapshot>();
  readonly #workingParts = this.#search((child) => this.#judgeAsPart(child));
  readonly #liveObjects = this.#search((child) => this.#judgeAsLive(child));

  constructor(types: TypeFinder, isSecret: IsSecret | undefined) {
    this.#types = types;
    this.#isSecret = isSecret;
  }

  /** The one snapshot of a container, which is what gets written if the container is. */
  snapshotOf(container: object, kind: Kind): Snapshot {
    const snapshot = this.#snapshots.get(container) ?? snapshotOf(container, kind, this.#isSecret, true);
    this.#snapshots.set(container, snapshot);
    return snapshot;
  }

  /** Whether an instance holds a function or a live object, other than inside something that speaks for itself. */
  isMachinery(instance: object, place: Place): boolean {
    return this.#workingParts.holds(instance, place);
  }

  /** Whether `value` is or holds a live object, be that behind a `toJSON`. */
  leadsToLive(value: unknown, place: Place): boolean {
    if (!isObject(value)) return false;
    const verdict = attempt(() => this.#judgeAsLive(value));
    return verdict === Verdict.Enter ? this.#liveObjects.holds(value, place) : verdict !== Verdict.Skip;
  }

  /** What cannot be looked at is passed over here, and is left out when the walk comes to it. */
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
      if (typeof value === "function" || (isObject(value) && attempt(() => isLive(value)) === true))
        visit(value, String(key));
    }
    const kind = kindOfAny(object);
    if (isContainer(kind)) forEachChild(this.snapshotOf(object, kind).copy, kind, visit);
  }

  #judgeAsLive(child: object): Verdict {
    if (typeof child === "function" || this.#types.isErrorOrBoxed(child)) return Verdict.Skip;
    if (isLive(child)) return Verdict.Found;
    return isContainer(kindOfAny(child)) ? Verdict.Enter : Verdict.Skip;
  }

  #judgeAsPart(child: object): Verdict {
    if (typeof child === "function") return Verdict.Found;
    if (this.#types.isErrorOrBoxed(child)) return Verdict.Skip;
    if (isLive(child)) return Verdict.Found;
    if (this.#types.speaksForItself(child)) return Verdict.Skip;
    const kind = kindOfAny(child);
    // A promise, a weak collection or a native handle is a working part too.
    return kind === Kind.Uncloneable ? Verdict.Found : isContainer(kind) ? Verdict.Enter : Verdict.Skip;
  }
}
