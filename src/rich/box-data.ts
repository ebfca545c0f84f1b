import { forEachChild } from "../values/children.ts";
import { kindOfAny } from "../values/kinds.ts";
import { ROOT } from "../values/paths.ts";
import { isObject } from "../values/properties.ts";
import { isLive } from "./machinery.ts";
import { Search, Verdict } from "./search.ts";
import { attempt, isContainer } from "./snapshot.ts";
import type { Writing } from "./writing.ts";

/** Stands among the children of an object for the parts that it has lost. */
const LOSS: object = {};

/** Looks over what a type's `encode` has returned inside an Error, where the rules for Errors could make it unfit for `decode`. */
export class BoxData {
  readonly #writing: Writing;
  readonly #containers = new Set<object>();
  readonly #losses: Search;

  constructor(writing: Writing) {
    this.#writing = writing;
    this.#losses = new Search({
      judge: (child) => this.#judge(child),
      forEachChild: (object, visit) =>
        void attempt(() => {
          const kind = kindOfAny(object);
          const { copy, lost } = writing.machinery.snapshotOf(object, kind);
          forEachChild(copy, kind, visit);
          if (lost.size > 0) visit(LOSS, 0);
        }),
    });
  }

  /** Whether an `encode` has asked for this object as it is, so that its `toJSON` has no say. */
  has(object: object): boolean {
    return this.#containers.has(object);
  }

  /** Notes the objects in `data`, and returns whether a part of it will be left out. */
  add(data: unknown): boolean {
    if (!isObject(data)) return false;
    const verdict = this.#judge(data);
    return verdict === Verdict.Enter ? this.#losses.holds(data, ROOT) : verdict === Verdict.Found;
  }

  #judge(child: object): Verdict {
    if (child === LOSS || typeof child === "function") return Verdict.Found;
    const isPlain = attempt(() => !this.#writing.types.isErrorOrBoxed(child) && isContainer(kindOfAny(child)));
    if (isPlain !== true) return Verdict.Skip;
    if (attempt(() => isLive(child)) !== false) return Verdict.Found;
    this.#containers.add(child);
    return Verdict.Enter;
  }
}
