// Changes the environment as the argument says, before or after loading the package, and prints what then happens.
import assert from "node:assert/strict";

const { Buffer: NodeBuffer } = globalThis;
const accessor = { __proto__: null, configurable: true, get() {}, set: () => trapped++ };
let trapped = 0;
const onIndices = (prototype, descriptor) => {
  for (const index of [0, 1, 2, 3, 20, 70]) Object.defineProperty(prototype, index, descriptor);
  return () => {
    for (const index of [0, 1, 2, 3, 20, 70]) delete prototype[index];
  };
};
const onObjects = (names) => {
  for (const name of names) Object.prototype[name] = () => assert.fail(name);
  return () => {
    for (const name of names) delete Object.prototype[name];
  };
};

const BEFORE_LOADING = {
  "a stub for Buffer": () => Object.assign(globalThis, { Buffer: {} }),
  "a browser from before toBase64 and isWellFormed": () => {
    delete globalThis.Buffer;
    delete Uint8Array.prototype.toBase64;
    delete Uint8Array.fromBase64;
    delete String.prototype.isWellFormed;
  },
  "only the text codecs of Expo": () => {
    const { TextDecoder: Full } = globalThis;
    delete globalThis.Buffer;
    globalThis.TextEncoder = class {};
    globalThis.TextDecoder = class extends Full {
      constructor(label, options) {
        super(label === "utf-8" ? label : assert.fail(label), options);
      }
    };
  },
  "no Buffer, text codecs or structuredClone": () => {
    for (const name of ["Buffer", "TextEncoder", "TextDecoder", "structuredClone"]) delete globalThis[name];
  },
};
/** Each returns the function that undoes it, if it can be undone. */
const AFTER_LOADING = {
  "frozen built-ins": () => [Error.prototype, Error, Object.prototype, Array.prototype].forEach(Object.freeze),
  "a read-only stackTraceLimit": () => void Object.defineProperty(Error, "stackTraceLimit", { writable: false }),
  "methods on Object.prototype": () => onObjects(["visit", "error", "closed", "get", "set", "wants", "tree", "codec"]),
  "elements on Array.prototype": () => onIndices(Array.prototype, { value: 2, configurable: true }),
  "index setters on Array.prototype": () => onIndices(Array.prototype, accessor),
  "index setters on Object.prototype": () => onIndices(Object.prototype, accessor),
  "a setter named length on Object.prototype": () => {
    Object.defineProperty(Object.prototype, "length", accessor);
    return () => delete Object.prototype.length;
  },
  "no Blob or DOMException": () => void (delete globalThis.Blob && delete globalThis.DOMException),
};

const name = process.argv[2];
BEFORE_LOADING[name]?.();
const core = await import("clonewire");
const rich = await import("clonewire/rich");
const { snapshot } = await import("../support/snapshot.mjs");
class Cell {}
const codec = rich.createCodec({ types: { Cell: { class: Cell, encode: () => [[1]], decode: () => new Cell() } } });
const shared = { user: 1 };
const value = {
  shared: [shared, shared],
  lists: [[1.5, 2, 3], Object.assign(new Array(4), { 2: "a" }), Array.from({ length: 80 }, (_, i) => `${i}`)],
  errors: [new Error("a"), Object.assign(new Error("b", { cause: new Map([[1, new Set([2])]]) }), { code: 1 })],
  bytes: [NodeBuffer.from(new ArrayBuffer(1)), NodeBuffer.from(new ArrayBuffer(5000))],
  texts: ["語".repeat(96), "x".repeat(257), "é".repeat(5000), "\ud800".repeat(5000)],
  keyed: { 1: 1, 70: 2, get: 3 },
};
const expected = snapshot(value);

const undo = AFTER_LOADING[name]?.();
const copies = [core.deserialize(core.serialize(value)), rich.deserialize(rich.serialize(value)), core.clone(value)];
const parsed = [core.parse(core.stringify(value)), rich.parse(rich.stringify(value))];
assert.equal(rich.deserialize(rich.serialize("it’s mostly ASCII")), "it’s mostly ASCII");
const cell = codec.deserialize(codec.serialize({ cell: new Cell() })).cell;
const codeOf = (action) => {
  try {
    action();
  } catch (error) {
    return `${error.name} ${error.code} ${error.path ?? error.offset}`;
  }
};
const refusals = [codeOf(() => core.serialize({ a: [Symbol()] })), codeOf(() => core.deserialize(Uint8Array.of(14)))];
undo?.();

for (const copy of [...copies, ...parsed, core.deserialize(core.serialize(value))])
  assert.equal(snapshot(copy), expected);
console.log(JSON.stringify({ trapped, refusals, code: copies[1].errors[1].code, cell: cell.constructor.name }));
