// The named values behind golden/. Runs in every runtime. A case is never changed once its bytes are captured.

/** An Error with exactly these hidden own properties, so its bytes do not depend on where it was made. */
export function bareError(fields = {}, Type = Error) {
  const error = new Type();
  for (const key of Object.getOwnPropertyNames(error)) delete error[key];
  for (const [key, value] of Object.entries(fields)) {
    Object.defineProperty(error, key, { value, writable: true, configurable: true });
  }
  return error;
}

/** A Buffer that owns its store, as every Buffer does in Bun. A Uint8Array in a browser. */
export function buf(...bytes) {
  const view = Uint8Array.from(bytes);
  return globalThis.Buffer ? Buffer.from(view.buffer) : view;
}

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const twice = (value) => [value, value];
const counting = (count) => Uint8Array.from(times(count, (i) => i + 1)).buffer;
const tie = (value, link) => {
  link(value);
  return value;
};
const resizable = (size, maxByteLength) =>
  tie(new ArrayBuffer(size, { maxByteLength }), (store) => new Uint8Array(store).set(new Uint8Array(counting(size))));

/** A reference written when the object pool holds exactly `size` entries. */
function objectPoolOf(size, ...rest) {
  const members = times(size - 2, () => ({}));
  return new Set([...members, [members.at(-1)], ...rest]);
}

/** A reference written when the string pool holds exactly `size` entries. */
function stringPoolOf(size) {
  const members = times(size, (i) => `s${i.toString(36)}`);
  return new Set([...members, [members.at(-1)]]);
}

const VIEWS = ["DataView", "Int8Array", "Uint8Array", "Uint8ClampedArray", "Int16Array", "Uint16Array", "Int32Array"]
  .concat(["Uint32Array", "Float32Array", "Float64Array", "BigInt64Array", "BigUint64Array", "Float16Array"])
  .filter((name) => name in globalThis);
const ERRORS = [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const WIDTH_EDGES = [255, 256, 65535, 65536];
const named = (list, name, make) =>
  Object.fromEntries(list.map((item) => [name(item).toLowerCase(), () => make(item)]));

/** Cause-free values, whose bytes come from a real Bun. */
export const cases = {
  undefined: () => undefined,
  null: () => null,
  true: () => true,
  false: () => false,
  zero: () => 0,
  one: () => 1,
  "minus-one": () => -1,
  "minus-zero": () => -0,
  "int32-max": () => 2147483647,
  "int32-min": () => -2147483648,
  "past-int32": () => 2147483648,
  fraction: () => 0.1,
  nan: () => Number.NaN,
  infinities: () => [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY],
  "smallest-double": () => Number.MIN_VALUE,
  "bigint-zero": () => 0n,
  "bigint-one-word": () => 0xffffffffffffffffn,
  "bigint-two-words": () => -(2n ** 64n),
  "bigint-long": () => 7n ** 300n,
  "bigint-then-reference": () => [1n, ...twice({})],
  "bigint-after-referenced": () => tie([{}, 1n], (list) => list.push(list[0])),
  "string-empty": () => "",
  "string-ascii": () => "hello",
  "string-latin1": () => "caf\xe9 \xff",
  "string-c1-controls": () => String.fromCharCode(...times(32, (i) => 0x80 + i)),
  "string-nul": () => "a\0b",
  "string-wide": () => "€ 世界",
  "string-astral": () => "😀",
  "string-lone-surrogates": () => "\udc00a\ud800",
  "string-bom": () => "\ufeffx",
  "string-long-latin1": () => "\x80\x9f\xe9abc".repeat(200),
  "string-long-wide": () => "\ufeff\ud800 世界".repeat(200),
  "string-repeated": () => ["a", "a", "€", "€", "", ""],
  "string-key-and-value": () => ({ a: "a", b: { a: "b" } }),
  ...named(WIDTH_EDGES, (size) => `string-pool-${size}`, stringPoolOf),
  "boxed-true": () => Object(true),
  "boxed-false": () => Object(false),
  "boxed-number": () => Object(1),
  "boxed-minus-zero": () => Object(-0),
  "boxed-string": () => [Object("a"), "a"],
  "boxed-empty-string": () => Object(""),
  "boxed-bigint": () => Object(-5n),
  "boxed-shared": () => twice(Object(2)),
  "array-empty": () => [],
  "array-mixed": () => [1, "a", null, undefined, true],
  "array-fractions": () => [0.5, -1.25, 1e300],
  "array-nested": () => [[[]], [[2]]],
  "array-holes": () => Object.assign(new Array(4), { 1: 1 }),
  "array-only-holes": () => new Array(3),
  "array-sparse": () => Object.assign([], { 5: "a", 1000000: "b" }),
  "array-extra-keys": () => Object.assign([1], { a: 0, "-1": 2, "01": 3, 4294967295: 4 }),
  "array-long-extra-key": () => Object.assign(times(300, Number), { extra: true }),
  "array-hidden-element": () => Object.defineProperty([1, 2], 0, { enumerable: false }),
  "array-cycle": () => tie([], (list) => list.push(list)),
  "object-empty": () => ({}),
  "object-flat": () => ({ a: 1, b: "x", c: null }),
  "object-integer-keys": () => ({ z: 1, 5: 2, 1: 3, 4294967294: 4 }),
  "object-empty-key": () => ({ "": { "": 1 } }),
  "object-wide-key": () => ({ ключ: 1 }),
  "object-proto-key": () => JSON.parse('{"__proto__":{"x":1},"constructor":2,"toString":3}'),
  "object-null-prototype": () => Object.assign(Object.create(null), { a: 1 }),
  "object-class-instance": () =>
    new (class {
      a = 1;
    })(),
  "object-getter": () => ({
    get a() {
      return 2;
    },
  }),
  "object-symbol-key": () => ({ [Symbol("s")]: 1, a: 2 }),
  "object-shared": () => twice({ a: 1 }),
  "object-cycle": () => tie({}, (object) => Object.assign(object, { self: object })),
  ...named(WIDTH_EDGES, (size) => `object-pool-${size}`, objectPoolOf),
  "map-empty": () => new Map(),
  "map-mixed": () => new Map().set(1, 0).set("a", [2]).set({ k: 1 }, new Map()),
  "map-properties": () => Object.assign(new Map().set(1, 2), { note: "x" }),
  "map-cycle": () => tie(new Map(), (map) => map.set(map, map)),
  "set-empty": () => new Set(),
  "set-mixed": () => new Set([1, "a", Number.NaN, undefined, {}]),
  "set-properties": () => Object.assign(new Set([1]), { note: "x" }),
  "set-cycle": () => tie(new Set(), (set) => set.add(set)),
  date: () => new Date(1700000000000),
  "date-invalid": () => new Date(Number.NaN),
  "date-earliest": () => new Date(-8.64e15),
  "date-shared": () => [...twice(new Date(0)), ...twice({})],
  // Not a literal, which Bun would rewrite to ASCII.
  regexp: () => new RegExp(["a\\/b[", "€", "]"].join(""), "gi"),
  "regexp-all-flags": () => /a/dgimsuy,
  "regexp-no-flags": () => [/a/, /b/],
  "regexp-shared": () => [...twice(/a/g), ...twice({})],
  "arraybuffer-empty": () => new ArrayBuffer(0),
  arraybuffer: () => counting(5),
  "arraybuffer-resizable": () => resizable(3, 16),
  "arraybuffer-shared-identity": () => twice(counting(2)),
  ...("SharedArrayBuffer" in globalThis && {
    sharedarraybuffer: () => tie(new SharedArrayBuffer(2), (store) => new Uint8Array(store).fill(7)),
  }),
  ...named(
    VIEWS,
    (name) => `view-${name}`,
    (name) => new globalThis[name](counting(16)),
  ),
  "view-window": () => new Uint8Array(counting(4), 1, 2),
  "view-and-its-buffer": () => tie(twice(new Uint8Array(counting(2))), (list) => list.push(list[0].buffer)),
  "views-of-one-buffer": () =>
    tie([new Uint8Array(counting(4))], (list) => list.push(new Uint16Array(list[0].buffer, 2))),
  "view-tracking": () => new Uint16Array(resizable(4, 8), 2),
  "view-tracking-at-maximum": () => new Uint8Array(resizable(4, 4)),
  "view-tracking-dataview": () => new DataView(resizable(4, 8)),
  "view-tracking-part-element": () => tie(new Uint16Array(resizable(2, 8)), (view) => view.buffer.resize(3)),
  "view-fixed-on-resizable": () => new Uint8Array(resizable(4, 8), 0, 4),
  "view-fixed-at-maximum": () => new Uint8Array(resizable(4, 4), 0, 4),
  buffer: () => buf(1, 2),
  "buffer-empty": () => buf(),
  "buffer-large": () => [buf(...times(20000, (i) => i % 7)), ...twice({})],
  "buffer-order-object": () => ({ z: buf(1), 5: buf(2), 1: buf(3) }),
  "buffer-order-nested": () => [buf(1), [buf(2), buf(3)], { a: buf(4), b: [buf(5)] }, buf(6)],
  "buffer-order-map": () => new Map().set(buf(1), buf(2)).set(buf(3), new Set([buf(4), buf(5)])),
  "buffer-order-repeat": () => tie([buf(1), buf(2)], (list) => list.push(list[0])),
  "buffer-order-shared-parent": () => tie([[buf(1)], buf(2)], (list) => list.push(list[0])),
  "buffer-beside-uint8array": () => [buf(1), Uint8Array.of(2)],
  "buffer-after-cycle": () => tie({}, (object) => Object.assign(object, { self: object, data: buf(1) })),
  "buffer-unlisted-map-property": () => Object.assign(new Map(), { data: buf(1) }),
  "buffer-unlisted-getter": () => Object.defineProperty({}, "data", { get: () => buf(1), enumerable: true }),
  ...named(
    [254, 255, 65535],
    (size) => `buffer-object-pool-${size}`,
    (size) => objectPoolOf(size, buf(1)),
  ),
  ...named(
    ERRORS,
    (Type) => `error-${Type.name}`,
    (Type) => bareError({ message: "m", stack: "s" }, Type),
  ),
  "error-bare": () => bareError(),
  "error-empty-strings": () => bareError({ message: "", stack: "" }),
  "error-all-fields": () => bareError({ message: "m", line: 1, column: 2, sourceURL: "u", stack: "s" }, TypeError),
  "error-shared": () => [...twice(bareError({ message: "m" })), ...twice({})],
  "error-own-properties": () => Object.assign(bareError({ message: "m" }), { code: "E", name: "Custom" }),
  domexception: () => new DOMException("m", "AbortError"),
  "domexception-shared": () => [...twice(new DOMException("", "X")), ...twice({})],
};

/** Values with a cause, whose bytes are worked out from the format's description. */
export const causeCases = {
  "cause-number": () => bareError({ cause: 1 }),
  "cause-undefined": () => bareError({ cause: undefined }),
  "cause-itself": () => tie(bareError({ cause: 0 }), (error) => Object.assign(error, { cause: error })),
  "cause-chain": () => bareError({ message: "a", cause: bareError({ message: "a" }, TypeError) }),
  "cause-after-plain-errors": () => [bareError(), new DOMException("m", "X"), bareError({ cause: null }), bareError()],
  "cause-buffer": () => bareError({ cause: buf(1, 2) }),
  "cause-buffer-order": () => [bareError({ cause: buf(1) }), buf(2), buf(3)],
};

/** The one case that we refuse to write in version 13. */
export const MISREAD_BY_OLD_BUN = "bigint-then-reference";

/** What `snapshot` must overlook when a case is read from the files of `version`. */
export function lossesOf(name, version) {
  return { buffers: version > 13 && !name.includes("unlisted"), identity: version > 13 };
}

/** The cases whose view shows only a part of its store. Bun writes all of that store. */
export const optionsFor = (name) =>
  /^views?-(window|of-one-buffer|tracking|tracking-part-element)$/.test(name) ? { backingStores: "whole" } : {};
