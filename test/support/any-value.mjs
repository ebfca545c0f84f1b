// Values of every kind, for checks against util.isDeepStrictEqual. Each arbitrary gives a function that builds the value anew.
import { runInNewContext } from "node:vm";
import fc from "fast-check";

class Fields {}
class Failure extends Error {}
class Bag extends Map {}
class Stamp extends Date {}
class Cell {
  constructor(content) {
    this.content = content;
  }
}
export const TYPES = {
  Fields,
  Failure,
  Bag,
  Stamp,
  Cell: { class: Cell, encode: (cell) => [cell.content], decode: ([content]) => new Cell(content) },
};

const put = (target, key, value, enumerable = true) =>
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
const text = fc.oneof(fc.string({ maxLength: 3 }), fc.constantFrom("\ud800", "\ufffd", "€", "1", "x".repeat(300)));
const bytes = fc.array(fc.nat(255), { maxLength: 4 });
const making = (arbitrary, make) => arbitrary.map((input) => () => make(input));

const CARRIED_LEAVES = [
  making(
    fc.oneof(text, fc.double(), fc.integer(), fc.bigInt(), fc.constantFrom(undefined, null, true, false, 0, -0, 1, 1n)),
    (value) => value,
  ),
  making(text, Symbol.for),
  making(fc.oneof(text, fc.double(), fc.bigInt(), fc.boolean()), Object),
  making(fc.nat(), (time) => new Date(time)),
  making(fc.constantFrom("", "g", "iu"), (flags) => new RegExp("a+", flags)),
  making(
    fc.tuple(bytes, fc.nat(5)),
    ([list, form]) =>
      [
        Buffer.from(list),
        Uint8Array.from(list),
        Uint8Array.from(list).buffer,
        Float32Array.from(list),
        Int16Array.from(list).subarray(1),
        new DataView(Uint8Array.from(list).buffer),
      ][form],
  ),
  making(fc.nat(9), (n) => (n % 2 ? new URL(`a:${n}`) : new DOMException(`${n}`, "AbortError"))),
];
const OTHER_LEAVES = fc.constantFrom(
  () => () => {},
  () => Symbol("local"),
  () => Promise.resolve(),
  () => new SharedArrayBuffer(1),
  () => Object.assign(/a/g, { lastIndex: 1 }),
  () => Object.create(Date.prototype),
  () => Object.create({ inherited: 1 }),
  () => Object.create(Failure.prototype),
  () => Object.setPrototypeOf([], null),
  () => Object.setPrototypeOf(new Map(), Object.prototype),
  () => put({}, Symbol.toStringTag, "Own", false),
  () => runInNewContext("[new Map(), {}]"),
  () => new Proxy({ a: 1 }, {}),
);

const ERRORS = [Error, TypeError, Failure].map((Type) => () => new Type("m"));
const CARRIED_HOLDERS = [
  () => ({}),
  () => Object.create(null),
  () => [],
  () => new Array(2),
  () => new Fields(),
  () => new Stamp(5),
  () => new Map(),
  () => new Set(),
  () => new Bag(),
  () => new AggregateError([]),
  ...ERRORS,
];
const OTHER_HOLDERS = [
  () => new Date(5),
  () => new Uint8Array(1),
  () => Object("ab"),
  () => /a/,
  () => new URL("a:b"),
  () => new ArrayBuffer(1),
  ...[Object, Fields, Error, Array, Set].map((Base) => () => new (class extends Base {})()),
];
const CARRIED_KEYS = [
  "a",
  "b",
  "0",
  "7",
  "__proto__",
  "name",
  "message",
  "cause",
  "errors",
  "toJSON",
  Symbol.for("s"),
  Symbol.for("t"),
];

/** Puts a child into a holder: as a member if it is a collection and `how` is 0, as a hidden property if `how` is 1, or else as a plain one. */
function attach(holder, [key, make, how], isCarried) {
  if (how === 0 && holder instanceof Map) holder.set(make(), key);
  else if (how === 0 && holder instanceof Set) holder.add(make());
  else if (holder instanceof Uint8Array || holder instanceof String) put(holder, "extra", make());
  else if (isCarried && holder instanceof Error && (key === "name" || key === "message"))
    put(holder, key, ["TypeError", 7, undefined][how], how !== 1);
  else put(holder, key, make(), how !== 1 || !(holder instanceof Error));
  return holder;
}

/** With `carried`, there is only what `exact: true` must carry, given `TYPES`. */
export function anyValue({ carried }) {
  const rarely = (common, rare) => (carried ? common : fc.oneof({ weight: 12, arbitrary: common }, rare));
  const key = rarely(fc.constantFrom(...CARRIED_KEYS), fc.constant(Symbol("local")));
  const holder = rarely(fc.constantFrom(...CARRIED_HOLDERS), fc.constantFrom(...OTHER_HOLDERS));
  return fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      rarely(fc.oneof(...CARRIED_LEAVES), OTHER_LEAVES),
      tie("container"),
      tie("container"),
      tie("wrapped"),
    ),
    container: fc.tuple(holder, fc.array(fc.tuple(key, tie("value"), fc.nat(2)), { maxLength: 4 })).map(
      ([make, children]) =>
        () =>
          children.reduce((built, child) => attach(built, child, carried), make()),
    ),
    wrapped: fc.tuple(tie("value"), fc.boolean()).map(
      ([make, isCell]) =>
        () =>
          isCell ? new Cell(make()) : Array(2).fill(make()),
    ),
  })).value;
}
