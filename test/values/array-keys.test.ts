import { inspect } from "node:util";
import nativeV8 from "node:v8";
import { expect, onTestFinished, test, vi } from "vitest";
import { deserialize, serialize } from "../../src/index.ts";
import { createCodec } from "../../src/rich.ts";
import * as v8 from "../../src/v8.ts";
import { elementIndices, INSPECTED_MIN_LENGTH } from "../../src/values/array-keys.ts";

const long = (length = INSPECTED_MIN_LENGTH) => Array.from({ length }, (_, i) => i);

test.each([{ getters: true }, { showHidden: true }, { colors: true }, { compact: false, sorted: true }])(
  "a named getter runs once under the inspect defaults %o",
  (defaults) => {
    const before = { ...inspect.defaultOptions };
    onTestFinished(() => void Object.assign(inspect.defaultOptions, before));
    Object.assign(inspect.defaultOptions, defaults);
    const get = vi.fn(() => 7);
    expect(deserialize(serialize(Object.defineProperty(long(), "named", { get, enumerable: true }))).named).toBe(7);
    expect(get).toHaveBeenCalledOnce();
  },
);

test("a symbol key is ignored, whatever its value does", () => {
  const hostile = Object.defineProperty({}, Symbol.toStringTag, { get: () => expect.unreachable() });
  expect(deserialize(serialize(Object.assign(long(), { [Symbol("s")]: hostile })))).toStrictEqual(long());
});

test.each([1, 2, 50, 5000])("every %ith element is found, whether by counting or by keys", (stride) => {
  const indices = long(300).map((i) => 3 + i * stride);
  const array = Object.assign([], Object.fromEntries(indices.map((index) => [index, 1])));
  expect([...elementIndices(array, 4, array.length)]).toEqual(indices.slice(1));
});

test("no list of a long array's keys is made for a hole, a Buffer beside it or a registered view without fields", () => {
  class Pixels extends Uint8Array {}
  const [numbers, shared] = [long(20_000), {}];
  delete numbers[9000];
  const value = { numbers, shared, more: { shared, data: Buffer.of(1) }, pixels: new Pixels(20_000) };
  const codec = createCodec({ types: { Pixels } });
  const spies = ["keys", "getOwnPropertyNames"].map((name) => vi.spyOn(Object, name));
  const bytes = codec.serialize(value);
  const longest = Math.max(...spies.flatMap(({ mock }) => mock.results.map((result) => result.value.length)));
  vi.restoreAllMocks();
  expect(longest).toBeLessThan(100);
  expect(codec.deserialize(bytes)).toStrictEqual(value);
});

test.each([
  ["an Error whose message looks like a key", () => new Error("bad\n3: row\n  7: row")],
  ["an Error whose stack ends like a list", () => Object.assign(new Error("m"), { stack: "[ ... 192 more items" })],
  ["a list", () => long()],
])("a named key that holds %s is found, and no other key is made up", (_, make) => {
  const value = Object.assign(long(), { named: make() });
  for (const copy of [
    deserialize(serialize(value)),
    v8.deserialize(v8.serialize(value)),
    nativeV8.deserialize(v8.serialize(value)),
  ]) {
    expect(Object.keys(copy)).toEqual(Object.keys(value));
    expect(String(copy.named)).toBe(String(value.named));
  }
});

test("a long registered view keeps its fields", () => {
  class Pixels extends Uint8Array {
    width = 2;
    "odd name" = 3;
  }
  const codec = createCodec({ types: { Pixels } });
  expect(codec.deserialize(codec.serialize(new Pixels(20_000)))).toStrictEqual(new Pixels(20_000));
});
