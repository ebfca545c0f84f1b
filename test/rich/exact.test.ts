import assert from "node:assert";
import { isDeepStrictEqual } from "node:util";
import { runInNewContext } from "node:vm";
import { Temporal } from "@js-temporal/polyfill";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as core from "../../src/index.ts";
import { openChannel } from "../../src/ipc.ts";
import { openLog, readLog } from "../../src/log.ts";
import { wrapPort } from "../../src/port.ts";
import * as rich from "../../src/rich.ts";
import { DeserializeStream, SerializeStream } from "../../src/stream.ts";
import { anyValue, TYPES } from "../support/any-value.mjs";
import { outcomeOf } from "../support/assertions.mjs";
import { thrown } from "../support/bytes.mjs";
import { tempPaths } from "../support/files.mjs";
import { drain, first } from "../support/iterables.mjs";
import { LARGE } from "../support/large.mjs";
import { socketPair } from "../support/sockets.mjs";

const newPath = tempPaths();
const codec = rich.createCodec({ types: TYPES, exact: true });
const copy = (value, options) => codec.deserialize(codec.serialize(value, options));
const OR = Symbol.for("or");
const filter = () => Object.assign(Object.create(null), { [OR]: [{ n: 1 }, Symbol.for("x")] });
const options = fc.constantFrom({}, {}, { tree: true }, { stacks: false });

test("the copy is deeply equal, or writing throws with a path", LARGE, () => {
  const outcomes = { equal: 0, refused: 0 };
  const property = fc.property(anyValue({ carried: false }), options, (make, chosen) => {
    const value = make();
    let bytes: Uint8Array;
    try {
      bytes = codec.serialize(value, chosen);
    } catch (error) {
      outcomes.refused++;
      return void expect(error).toMatchObject({ name: "DataCloneError", path: expect.stringMatching(/^value/) });
    }
    outcomes.equal++;
    assert.deepStrictEqual(codec.deserialize(bytes), value);
  });
  fc.assert(property, { seed: 20, numRuns: 3000 });
  expect(Math.min(outcomes.equal, outcomes.refused)).toBeGreaterThan(500);
});

test("what can be carried is never refused", () => {
  const property = fc.property(anyValue({ carried: true }), (make) => {
    const value = make();
    assert.deepStrictEqual(copy(value), value);
  });
  fc.assert(property, { seed: 21, numRuns: 1500 });
});

test("with no option too, outside Errors, and an Error always gets through", () => {
  const usual = rich.createCodec({ types: TYPES });
  const outcomes = { equal: 0, refused: 0 };
  const isPassed = (object) => object instanceof Error || !(object instanceof Object || !Object.getPrototypeOf(object));
  const property = fc.property(anyValue({ carried: false }), (make) => {
    const value = make();
    expect(usual.deserialize(usual.serialize(new Error("m", { cause: value }))).message).toBe("m");
    if (someObjectIn(value, isPassed)) return;
    const { result, name, path } = outcomeOf(() => usual.serialize(value));
    outcomes[result ? "equal" : "refused"]++;
    if (result) assert.deepStrictEqual(usual.deserialize(result), value);
    else expect([name, path.slice(0, 5)]).toEqual(["DataCloneError", "value"]);
  });
  fc.assert(property, { seed: 22, numRuns: 4000 });
  expect(Math.min(outcomes.equal, outcomes.refused)).toBeGreaterThan(150);
});

function someObjectIn(value, test) {
  if (typeof value !== "object" || value === null) return false;
  const members = value instanceof Map || value instanceof Set ? [...value.entries()] : [];
  return (
    test(value) ||
    [...members, ...Reflect.ownKeys(value).map((key) => value[key])].some((child) => someObjectIn(child, test))
  );
}

test("the fields of a Date and a typed array come along", () => {
  const value = [Object.assign(new Date(5), { zone: "UTC" }), Object.assign(new Uint8Array(500), { width: 1 })];
  assert.deepStrictEqual(rich.deserialize(rich.serialize(value)), value);
});

class Admin extends TYPES.Fields {}
test.each([
  [new Admin(), 'class Admin would come back as the registered "Fields": add Admin to types'],
  [new (class Loose {})(), "class Loose is not registered: add it to types"],
  [new (class HttpError extends Error {})(), "class HttpError is not registered"],
  [new (class Link extends URL {})("a:b"), "class Link is not registered"],
  [{ [Symbol("local")]: 1 }, "the key Symbol(local) would be lost"],
  [{ async *[Symbol.asyncIterator]() {} }, "an async iterable"],
  [Object.assign(new URL("a:b"), { zone: "UTC" }), "a URL would lose its field zone"],
  [Object.defineProperty(new Map([[1, 2]]), "size", { value: 3 }), "the hidden property size"],
  [Object.defineProperty(/a/, "flags", { value: "g" }), "the hidden property flags"],
  [Object.assign(/a/, { lastIndex: "1" }), "lastIndex is no number"],
  [Object.defineProperty(new Uint8Array(2), "byteLength", { value: 1 }), "the hidden property byteLength"],
  [class Bare extends null {}.prototype, "the hidden property constructor"],
  [runInNewContext("({})"), "another realm"],
  [() => {}, "a function"],
])("%o is refused, inside an Error too", (value, reason) => {
  for (const holder of [{ part: value }, Object.assign(new Error(), { part: value })])
    expect(thrown(() => codec.serialize([holder], { onUncloneable() {}, unregistered: "toJSON" }))).toMatchObject({
      code: "UNCLONEABLE",
      path: "value[0].part",
      message: expect.stringContaining(reason),
    });
});

test("a refusal deep in a large Error leaves nothing behind", () => {
  const rows = [...Array.from({ length: 2000 }, () => ({})), () => {}];
  expect(thrown(() => codec.serialize(Object.assign(new Error("m"), { rows }))).path).toBe("value.rows[2000]");
  expect(codec.deserialize(codec.serialize([1]))).toEqual([1]);
});

test("an Error's hidden property is held to the same rule", () => {
  const hidden = (raw) => Object.defineProperty(new Error(), "raw", { value: raw });
  assert.deepStrictEqual(copy(hidden(filter())).raw, filter());
  expect(thrown(() => copy([hidden({ retry() {} })])).path).toBe("value[0].raw.retry");
});

describe("it works", () => {
  const expectFilter = (value) => expect(isDeepStrictEqual(value, filter())).toBe(true);

  test.each([{ codec }, { codec: rich, exact: true }])(
    "through streams, ports, channels and logs (%#)",
    async (settings) => {
      const frames = ReadableStream.from([filter()]).pipeThrough(new SerializeStream(settings));
      expectFilter(await first(frames.pipeThrough(new DeserializeStream(settings))));
      const { port1, port2 } = new MessageChannel();
      wrapPort(port1, settings).postMessage(filter());
      expectFilter(await first(wrapPort(port2, settings)));
      port1.close();
      const [channel, peer] = (await socketPair()).map((socket) => openChannel(socket, settings));
      await channel.send(filter());
      expectFilter(await first(peer));
      await expect(channel.send(new Admin())).rejects.toMatchObject({ code: "UNCLONEABLE" });
      const path = newPath();
      const log = await openLog(path, settings);
      await log.append(filter());
      await log.close();
      expectFilter((await drain(readLog(path, settings)))[0]);
      expectFilter(core.clone(filter(), settings));
    },
  );
});

describe("a polyfill's Temporal", () => {
  const values = [Temporal.PlainDate.from("2026-02-28"), Temporal.Duration.from({ milliseconds: 1500 })];
  const shown = (list) => list.map((value) => [value.constructor, String(value)]);

  test("is read with the option, given to the codec or the call", () => {
    const bytes = codec.serialize(values);
    expect(thrown(() => rich.deserialize(bytes)).message).toContain("the option temporal");
    expect(shown(rich.deserialize(bytes, { temporal: Temporal }))).toEqual(shown(values));
    expect(shown(rich.createCodec({ temporal: Temporal }).deserialize(bytes))).toEqual(shown(values));
  });

  test("or when its classes are registered, as a subclass of URL can be", () => {
    class Link extends URL {}
    const own = rich.createCodec({ types: { Day: Temporal.PlainDate, Span: Temporal.Duration, Link }, exact: true });
    const all = [...values, new Link("a:b")];
    expect(shown(own.deserialize(own.serialize(all)))).toEqual(shown(all));
  });
});
