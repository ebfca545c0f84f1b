// The values whose fingerprints are in golden/fingerprints. Runs in every runtime.
class Point {
  x = 1;
}
class Failure extends RangeError {}
class Row extends Array {}
class Cell {
  content = [1n];
}
export const TYPES = {
  Point,
  Failure,
  Row,
  Cell: { class: Cell, encode: (cell) => cell.content, decode: () => new Cell() },
};

const count = (length) => Array.from({ length }, (_, i) => i);

const failure = (Type, fields) => Object.assign(new Type("m", { cause: [1] }), fields);

export const CASES = {
  undefined: () => undefined,
  constants: () => [null, true, false],
  numbers: () => [0, -0, 1.5, -Infinity, NaN, new Float64Array(Int32Array.of(1, -1).buffer)[0]],
  strings: () => ["", "é", "€", "\ud800", "a".repeat(33), `${"a".repeat(33)}€`],
  "longest inline string": () => "a".repeat(1019),
  "shortest hashed string": () => "a".repeat(1020),
  bigints: () => [0n, -255n, 1n << 5000n],
  symbols: () => ({ [Symbol.for("b")]: Symbol.for("€"), [Symbol.for("a")]: 1, z: 2 }),
  keys: () => ({ b: 1, 10: 2, 9: 3, "\uffff": 4, "😀": 5, ["__proto__"]: 6, ["k".repeat(2000)]: 7 }),
  holes: () => Object.assign(new Array(4e9), { 2: undefined, 3: 1, 70: 2, named: 3 }),
  "null prototype": () => Object.assign(Object.create(null), { a: 1 }),
  "dates and patterns": () => [
    new Date(5),
    new Date(NaN),
    Object.assign(new RegExp(["a", "€"].join("/"), "gi"), { lastIndex: 2, note: 1 }),
  ],
  boxes: () => [false, -0, "ab", 1n].map(Object),
  errors: () => [new Error(), failure(TypeError, { code: 7 }), new AggregateError([1], "m")],
  DOMException: () => new DOMException("m", "AbortError"),
  set: () => new Set([256, 1, "a", { b: 1 }, { a: 1 }, count(200)]),
  map: () => new Map([{}, {}, "k"].map((key, i) => [key, -i])),
  binary: () => [Uint8Array.of(1, 2).buffer, Int16Array.of(1, -2, 3).subarray(1), new DataView(new ArrayBuffer(1))],
  "large binary": () => Uint8Array.from(count(200_000)),
  "large array": () => count(10_000).map((id) => ({ id })),
  standard: () => [new URL("a:b?c"), new URLSearchParams("b=1&a=2"), new Headers({ B: "1", a: "2" })],
  classes: () => [new Point(), failure(Failure), Row.of(1), new Cell()],
  cycles: () => {
    const root = { children: new Set() };
    for (const id of count(2)) root.children.add({ id, root, siblings: root.children });
    return root;
  },
};

/** The names of the cases in `golden`, the parsed file, for which `fingerprint` gives something else. */
export function wrongFingerprints(fingerprint, golden) {
  return Object.keys(golden.values).filter(
    (name) => fingerprint(CASES[name](), { types: TYPES }) !== golden.values[name],
  );
}
