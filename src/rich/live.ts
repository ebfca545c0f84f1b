// Live objects: sockets, streams, requests, responses, emitters and signals. Walking one reaches a program's whole
// state, credentials included. They are told by their methods, which holds across realms and libraries.

import { forEachChild } from "../values/children.ts";
import { Kind, kindOfAny } from "../values/kinds.ts";

/** An object is live if it has all the methods of one row. */
const LIVE_METHODS: readonly (readonly string[])[] = [
  ["on", "emit"],
  ["on", "off"],
  ["on", "removeListener"],
  ["addEventListener"],
  ["getReader"],
  ["getWriter"],
  ["arrayBuffer", "clone"],
];

export function isLive(value: object): boolean {
  const has = (name: string): boolean => name in value && typeof Reflect.get(value, name) === "function";
  return LIVE_METHODS.some((names) => names.every(has));
}

/** Finds out which values lead to a live object. It remembers, since many Errors may share one large value. */
export class LiveSearch {
  readonly #verdicts = new Map<unknown, boolean>();
  readonly #isOpaque: (value: object) => boolean;

  /** An object that `isOpaque` is neither live nor looked into. */
  constructor(isOpaque: (value: object) => boolean) {
    this.#isOpaque = isOpaque;
  }

  leadsToLive(root: unknown): boolean {
    const parents = new Map<unknown, unknown>([[root, undefined]]);
    for (const value of parents.keys()) {
      const verdict = this.#verdicts.get(value);
      if (typeof value !== "object" || value === null || verdict === false || this.#isOpaque(value)) continue;
      if (verdict === true || isLive(value)) {
        for (let link: unknown = value; link !== undefined; link = parents.get(link)) this.#verdicts.set(link, true);
        return true;
      }
      const kind = kindOfAny(value);
      // The walker enters no other kind but an Error, and that answers for itself.
      if (kind !== Kind.Object && kind !== Kind.Map && kind !== Kind.Set) continue;
      forEachChild(value, kind, (child) => {
        if (!parents.has(child)) parents.set(child, value);
      });
    }
    for (const value of parents.keys()) this.#verdicts.set(value, false);
    return false;
  }
}
