import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { isDeepStrictEqual } from "node:util";
import { runInNewContext } from "node:vm";
import { Temporal } from "@js-temporal/polyfill";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as core from "../../src/index.ts";
import { openChannel, spawnChannel } from "../../src/ipc.ts";
import { openLog, readLog } from "../../src/log.ts";
import { wrapPort } from "../../src/port.ts";
import * as rich from "../../src/rich.ts";
import { DeserializeStream, SerializeStream } from "../../src/stream.ts";
import { anyValue, TYPES } from "../support/any-value.mjs";
import { dump, golden, thrown } from "../support/bytes.mjs";
import { tempPaths } from "../support/files.mjs";
import { drain, first } from "../support/iterables.mjs";
import { BUN, ROOT } from "../support/programs.mjs";
import { socketPair } from "../support/sockets.mjs";

const newPath = tempPaths();
const codec = rich.createCodec({ types: TYPES, exact: true });
const copy = (value, options) => codec.deserialize(codec.serialize(value, options));
const OR = Symbol.for("or");
const filter = () => Object.assign(Object.create(null), { [OR]: [{ n: 1 }, Symbol.for("x")] });
const options = fc.constantFrom(
  {},
  {},
  { maxVersion: 14 },
  { maxVersion: 13 },
  { envelope: false },
  { tree: true },
  { stacks: false },
);

test("the copy is deeply equal, or writing throws with a path", () => {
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
  const property = fc.property(anyValue({ carried: true }), fc.constantFrom(14, 15), (make, maxVersion) => {
    const value = make();
    assert.deepStrictEqual(copy(value, { maxVersion }), value);
  });
  fc.assert(property, { seed: 21, numRuns: 1500 });
});

test("symbols and null prototypes have their stored form", () => {
  const value = Object.assign(Object.create(null), { [OR]: Symbol.for("x") });
  expect(dump(codec.serialize(value))).toBe(dump(golden("annex-2/symbols")));
  expect(isDeepStrictEqual(rich.deserialize(golden("annex-2/symbols")), value)).toBe(true);
  const rewritten = execFileSync(process.execPath, [`${ROOT}dist/bin.js`, "convert"], {
    input: golden("annex-2/symbols"),
  });
  expect(dump(rewritten)).toBe(dump(golden("annex-2/symbols")));
});

class Admin extends TYPES.Fields {}
test.each([
  [new Admin(), 'class Admin would come back as the registered "Fields": add Admin to types'],
  [new (class Loose {})(), "class Loose is not registered: add it to types"],
  [new (class HttpError extends Error {})(), "class HttpError is not registered"],
  [new (class Link extends URL {})("a:b"), "class Link is not registered"],
  [{ [Symbol("local")]: 1 }, "the key Symbol(local) would be lost"],
  [{ async *[Symbol.asyncIterator]() {} }, "an async iterable"],
  [Object.assign(new Date(5), { zone: "UTC" }), "a Date would lose its field zone"],
  [Object.assign(new Uint8Array(500), { width: 1 }), "a Uint8Array would lose its field width"],
  [Object.defineProperty(new Map([[1, 2]]), "size", { value: 3 }), "the hidden property size"],
  [Object.defineProperty(/a/, "flags", { value: "g" }), "the hidden property flags"],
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

test("an Error's hidden property is salvaged, and what it shares with the rest stays whole", () => {
  const shared = filter();
  const hidden = Object.defineProperty(new Error(), "raw", { value: { shared, retry() {} } });
  const value = [hidden, Object.assign(new Error(), { shared })];
  expect([isDeepStrictEqual(copy(value), value), Object.keys(copy(value)[0].raw)]).toEqual([true, ["shared"]]);
  expect(thrown(() => copy([hidden, Object.assign(new Error(), { raw: hidden.raw })])).path).toBe("value[1].raw.retry");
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

  test("with a stock Bun, which reads the standard view", async () => {
    const { channel } = spawnChannel(BUN, ["-e", "process.on('message', (m) => process.send(m))"], { codec });
    for (let i = 0; i < 2; i++) {
      await channel.send(Object.assign(filter(), { id: Symbol.for("x") }));
      expect(await first(channel)).toStrictEqual({ id: { $type: "Symbol.for", value: "x" } });
    }
    await channel.close();
  });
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
