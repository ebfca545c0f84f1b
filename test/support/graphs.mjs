import fc from "fast-check";
import { bareError, buf } from "./cases.mjs";

const unit = fc.oneof(fc.integer({ min: 0x20, max: 0x7e }), fc.integer({ min: 0, max: 0xff }));
const anyUnit = fc.oneof(unit, fc.constantFrom(0xfeff, 0xd800, 0xdc00, 0xfffd, 0x20ac, 0x100));
const textOf = (units, maxLength) =>
  fc.array(units, { maxLength, size: "max" }).map((list) => String.fromCharCode(...list));
const text = fc.oneof(textOf(unit, 3), textOf(unit, 70), textOf(anyUnit, 70), fc.constantFrom("", "a", "b"));
const key = fc.oneof(text, fc.constantFrom("__proto__", "constructor", "0", "7", "900", "4294967295", "id"));
const bytes = fc.array(fc.nat(255), { maxLength: 80 });

/** A leaf is a function, so that each build of a plan makes new objects. */
const leaf = fc.oneof(
  fc
    .oneof(text, fc.double(), fc.integer(), fc.bigInt(), fc.constantFrom(undefined, null, true, false, 0, 1))
    .map((value) => () => value),
  fc.oneof(text, fc.double(), fc.bigInt(), fc.boolean()).map((value) => () => Object(value)),
  fc.date().map((date) => () => new Date(date)),
  fc.constantFrom("g", "", "imsu").map((flags) => () => new RegExp("a+\\/", flags)),
  fc.tuple(bytes, fc.nat(3)).map(
    ([list, form]) =>
      () =>
        [buf(...list), Uint8Array.from(list).buffer, Float32Array.from(list), Int16Array.from(list)][form],
  ),
);

const put = (target, name, value, enumerable = true) =>
  Object.defineProperty(target, name, { value, enumerable, writable: true, configurable: true });

const CONTAINERS = {
  object: [() => ({}), (object, name, value) => put(object, name, value)],
  array: [
    () => [],
    (array, name, value) =>
      name.length % 5 === 4 && name !== "length"
        ? put(array, name, value)
        : put(array, array.length + (name.length % 7 === 1 ? 2 : 0), value),
  ],
  map: [() => new Map(), (map, name, value) => (name.length % 2 ? map.set(name, value) : map.set(value, name))],
  set: [() => new Set(), (set, _, value) => set.add(value)],
  error: [() => bareError({ message: "m", stack: "s" }, RangeError), () => {}],
  caused: [() => bareError({ stack: "s" }), (error, _, value) => put(error, "cause", value, false)],
};

/** Builds containers and links them at random, which gives cycles and sharing. */
function build({ kinds, leaves, edges }) {
  const containers = kinds.map((kind) => CONTAINERS[kind][0]());
  const nodes = [...containers, ...leaves.map((make) => make())];
  for (const [from, name, to] of edges) {
    const at = from % containers.length;
    CONTAINERS[kinds[at]][1](containers[at], name, nodes[to % nodes.length]);
  }
  return nodes[0];
}

export function graphs({ causes }) {
  const kinds = Object.keys(CONTAINERS).filter((kind) => causes || kind !== "caused");
  return fc
    .record({
      kinds: fc.array(fc.constantFrom(...kinds), { minLength: 1, maxLength: 6 }),
      leaves: fc.array(leaf, { maxLength: 12 }),
      edges: fc.array(fc.tuple(fc.nat(), key, fc.nat()), { maxLength: 40, size: "max" }),
    })
    .map(build);
}

/** The same values in every runtime. */
export const sampleGraphs = () => fc.sample(graphs({ causes: false }), { seed: 14, numRuns: 400 });
