// Compares fingerprints with this Node's util.isDeepStrictEqual, and prints how many pairs of each sort it has tried.
import assert from "node:assert";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { fingerprint } from "../../dist/fingerprint.js";
import { anyValue, TYPES as types } from "../support/any-value.mjs";

const tally = { equal: 0, different: 0 };

function objectsOf(value, found = new Set()) {
  if (typeof value !== "object" || value === null || found.has(value)) return found;
  found.add(value);
  const members = value instanceof Map || value instanceof Set ? [...value.keys(), ...value.values()] : [];
  for (const child of [...members, ...Reflect.ownKeys(value).map((key) => value[key])]) objectsOf(child, found);
  return found;
}

/** Puts the keys and members of every object into the opposite order. */
function reversed(value) {
  for (const object of objectsOf(value)) {
    if (object instanceof Map || object instanceof Set) {
      const entries = [...object.entries()].reverse();
      object.clear();
      for (const entry of entries) (object.set ?? object.add).call(object, ...entry);
    }
    if (object.byteLength !== undefined || object instanceof DOMException) continue;
    for (const key of Reflect.ownKeys(object).reverse()) {
      const descriptor = Object.getOwnPropertyDescriptor(object, key);
      if (descriptor.enumerable && Reflect.deleteProperty(object, key)) Object.defineProperty(object, key, descriptor);
    }
  }
  return value;
}

const CHANGES = [
  (object, other) => Reflect.set(object, "added", other),
  (object, other) => Reflect.set(object, Symbol.for("s"), other),
  (object, other) => Reflect.set(object, Object.keys(object).at(-1) ?? "a", object.buffer ? 9 : other),
  (object) => Reflect.deleteProperty(object, Object.keys(object)[0]),
  (object, other) => Reflect.defineProperty(object, "cause", { value: other, enumerable: false }),
  (object, other) => object.add?.(other) ?? (object instanceof Map && object.set(other, 0)),
  (object) => (Array.isArray(object) ? object.length++ : (object.setTime?.(6) ?? object.fill?.(1))),
];

function changed(root, place, change, other) {
  // What an encoded or standard type holds beside its data is an exception to the rule.
  const objects = [...objectsOf(root)].filter(
    (object) => !(object instanceof URL || object instanceof types.Cell.class),
  );
  change(objects[place % objects.length], other);
  return root;
}

function compare(a, b) {
  const isEqual = isDeepStrictEqual(a, b);
  tally[isEqual ? "equal" : "different"]++;
  assert.equal(fingerprint(a, { types }) === fingerprint(b, { types }), isEqual);
}

const value = anyValue({ carried: true });
fc.assert(
  fc.property(value, value, fc.nat(), fc.constantFrom(...CHANGES), (make, makeOther, place, change) => {
    compare(make(), reversed(make()));
    compare(make(), makeOther());
    compare([make()], changed([make()], place, change, makeOther()));
  }),
  { seed: 1, numRuns: Number(process.argv[2]) },
);
console.log(JSON.stringify(tally));
