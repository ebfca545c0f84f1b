// Which hasher tells which values apart, found by trying it.
import { fingerprint } from "clonewire/fingerprint";
import { hash as hashIt } from "hash-it";
import objectHash from "object-hash";
import { hash as ohash } from "ohash";
import { times } from "./generate.ts";
import { table } from "./report.ts";

const HASHERS: Record<string, (value: never) => unknown> = {
  clonewire: (value) => fingerprint(value),
  ohash,
  "object-hash": (value) => objectHash(value),
  "hash-it": hashIt,
};

class Secret {
  readonly #value: number;

  constructor(value: number) {
    this.#value = value;
  }

  get value(): number {
    return this.#value;
  }
}

const failure = (cause: number, stack: string): Error =>
  Object.defineProperty(new Error("m", { cause }), "stack", { value: stack });
const nested = (): unknown => times(10_000, Number).reduce<unknown>((inner) => [inner], 0);
const shared: object = { a: 1 };

/** A label, two values, and whether they are equal. */
const CASES: [string, unknown, unknown, boolean][] = [
  ["Keys in another order", { a: 1, b: 2 }, { b: 2, a: 1 }, true],
  ["A Set of objects in another order", new Set([{ a: 1 }, { a: 2 }]), new Set([{ a: 2 }, { a: 1 }]), true],
  ["A shared object and a copy", [shared, shared], [shared, { a: 1 }], true],
  ["Errors with other stacks", failure(1, "here"), failure(1, "there"), true],
  ["10,000 levels deep", nested(), nested(), true],
  ['`["a\',\'b"]` and `["a", "b"]`', ["a','b"], ["a", "b"], false],
  ["`0` and `-0`", 0, -0, false],
  ["`1` and `1n`", 1, 1n, false],
  ["A hole and `undefined`", new Array(1), [undefined], false],
  ["Two lone surrogates", "\ud800", "\ud801", false],
  ["`Symbol.for` keys", { [Symbol.for("or")]: 1 }, { [Symbol.for("and")]: 1 }, false],
  ["Errors with other causes", failure(1, ""), failure(2, ""), false],
  ["Two URLs", new URL("a:b"), new URL("a:c"), false],
  ["Other `#private` state", new Secret(1), new Secret(2), false],
];

function outcome(hasher: (value: never) => unknown, [, a, b, isEqual]: (typeof CASES)[number]): string {
  try {
    return (hasher(a as never) === hasher(b as never)) === isEqual ? "right" : "wrong";
  } catch (error) {
    return error instanceof RangeError ? "overflows" : "refuses";
  }
}

console.log(
  table([
    ["Case", "Should be", ...Object.keys(HASHERS)],
    ...CASES.map((each) => [
      each[0],
      each[3] ? "the same" : "different",
      ...Object.values(HASHERS).map((hasher) => outcome(hasher, each)),
    ]),
  ]),
);
