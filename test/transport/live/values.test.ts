import { createReadStream } from "node:fs";
import { PassThrough, Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { deserializeLive, serializeLive } from "../../../src/live.ts";
import { thrown } from "../../support/bytes.mjs";
import { drain } from "../../support/iterables.mjs";
import { LARGE } from "../../support/large.mjs";
import { each, endless, never, outcome, sleep } from "../../support/live.mjs";

/** Unlike `once`, it adds no listener for errors, which would handle them. */
const closing = (stream) => new Promise((resolve) => stream.on("close", resolve));
const onError = (error) => error;
const send = (value, options) =>
  deserializeLive(serializeLive(value, { onError, ...options }), { types: options?.types });

test("the root arrives while its parts are pending, and each part arrives as its own kind", async () => {
  const copy = await send({
    id: 7n,
    slow: never(),
    total: sleep(5).then(() => 3),
    rows: each(1, 2),
    web: ReadableStream.from(["a", { b: 1 }]),
    node: Readable.from([Buffer.from("hi")]),
    // biome-ignore lint/suspicious/noThenProperty: query builders have one
    query: { then: (resolve) => resolve("rows") },
    literal: { [Symbol.asyncIterator]: () => each(5) },
  });
  expect([copy.id, copy.total.constructor, copy.web.constructor]).toEqual([7n, Promise, ReadableStream]);
  const parts = [copy.total, copy.query, ...[copy.rows, copy.web, copy.node, copy.literal].map(drain)];
  expect(await Promise.all(parts)).toEqual([3, "rows", [1, 2], ["a", { b: 1 }], [Buffer.from("hi")], [5]]);
});

test.each([{}, { tree: true }, { exact: true }, { unregistered: "refuse" }, { onUncloneable() {} }])(
  "parts may be anywhere, with %o",
  async (options) => {
    class Page {
      rows = each({ more: Promise.resolve(new Set([each("deep")])) });
    }
    const copy = await send([new Map([["page", Promise.resolve(new Page())]])], { ...options, types: { Page } });
    const page = await copy[0].get("page");
    const [inner] = await (await drain(page.rows))[0].more;
    expect([page.constructor, await drain(inner)]).toEqual([Page, ["deep"]]);
  },
);

test("the root may itself be a part, or hold none", async () => {
  expect([await send(Promise.resolve(1)), await drain(await send(each(2))), await send(undefined)]).toEqual([
    1,
    [2],
    undefined,
  ]);
});

test("Blobs, Files and FormData arrive, at the root and in items", async () => {
  const form = new FormData();
  form.append("a", "1");
  form.append("a", new File(["é"], "n.txt", { type: "text/plain", lastModified: 5 }));
  const value = {
    form,
    again: form,
    blob: new Blob(["b"]),
    late: Promise.reject(1),
    items: each([form], new Blob(["c"]), 3),
  };
  const copy = await send(value);
  const items = await drain(copy.items);
  for (const [text, file] of [copy.form.getAll("a"), items[0][0].getAll("a")])
    expect([text, file.name, file.type, file.lastModified, await file.text()]).toEqual([
      "1",
      "n.txt",
      "text/plain",
      5,
      "é",
    ]);
  expect([copy.again === copy.form, await copy.blob.text(), await items[1].text(), items[2]]).toEqual([
    true,
    "b",
    "c",
    3,
  ]);
});

test("each item is written as it was when it was produced", async () => {
  async function* counting() {
    const state = { count: 0, bytes: Buffer.alloc(1e5) };
    while (state.count < 3) {
      state.bytes[0] = ++state.count;
      yield state;
    }
  }
  expect((await drain(await send(counting()))).map(({ count, bytes }) => `${count}${bytes[0]}`)).toEqual([
    "11",
    "22",
    "33",
  ]);
});

test("a chunk is sent as its own bytes, without the rest of its buffer", async () => {
  const chunk = new Uint8Array(1e6).fill(255).subarray(10, 1010);
  const sent = Buffer.concat(await drain(serializeLive(each(chunk))));
  expect(sent.length).toBeLessThan(1150);
  expect(await drain(await deserializeLive(each(sent)))).toEqual([chunk]);
});

describe("identity", () => {
  test("holds within an item, and not between items", async () => {
    const shared = {};
    const [first, second] = await drain(await send(each([shared, shared], [shared])));
    expect([first[0] === first[1], first[0] === second[0]]).toEqual([true, false]);
  });

  test("the same promise is one promise, even after it has settled", async () => {
    const promise = Promise.resolve({});
    const copy = await send({ a: promise, b: promise, later: sleep(5).then(() => [promise]), items: each([promise]) });
    expect(new Set([copy.a, copy.b, ...(await copy.later), ...(await drain(copy.items))[0]]).size).toBe(1);
  });

  test("promises that hold each other come to an end", async () => {
    const a = sleep(1).then(() => ({ b }));
    const b = sleep(3).then(() => ({ a }));
    const copy = await deserializeLive(each(...(await drain(serializeLive({ a })))));
    expect((await (await copy.a).b).a).toBe(copy.a);
  });

  test("a long chain of promises arrives", LARGE, async () => {
    const chain = (left) => ({ left, next: left > 0 ? Promise.resolve().then(() => chain(left - 1)) : undefined });
    let link = await send(chain(20_000));
    while (link.next) link = await link.next;
    expect(link.left).toBe(0);
  });
});

describe("endings", () => {
  test("a generator's return value arrives once", async () => {
    const items = await send(
      (async function* () {
        yield 1;
        return 2;
      })(),
    );
    expect(await Promise.all([items.next(), items.next(), items.next()])).toEqual([
      { done: false, value: 1 },
      { done: true, value: 2 },
      { done: true, value: undefined },
    ]);
  });

  test("an error arrives whole after the items, without its stack and secrets unless they are asked for", async () => {
    async function* failing() {
      yield 1;
      throw Object.assign(new RangeError("m", { cause: 2 }), { code: "E", token: "t" });
    }
    const { items, error } = await outcome(await send(failing()));
    expect([items, error.constructor, error.cause, { ...error }, error.stack]).toEqual([
      [1],
      RangeError,
      2,
      { code: "E", token: "[redacted]" },
      undefined,
    ]);
    const open = await outcome(await send(failing(), { stacks: true, redact: false }));
    expect(open.error).toMatchObject({ token: "t", stack: expect.stringContaining("failing") });
  });

  // Vitest fails the run for an unhandled rejection or exception.
  test("a failure that nobody waits for is not unhandled, at either end", async () => {
    const file = createReadStream("no such file");
    const last = closing(file).then(() => nextTurn());
    const stream = serializeLive({ a: Promise.reject(new Error("a")), file, last }, { onError });
    await closing(file);
    const copy = await deserializeLive(stream);
    await copy.last;
    await nextTurn();
    await expect(copy.a).rejects.toThrow("a");
    await expect(drain(copy.file)).rejects.toMatchObject({ code: "ENOENT" });
  });

  test.each([{}, { exact: true }])("an item that cannot be cloned fails its own part, with %o", async (options) => {
    const [rows, inner] = [endless((index) => (index < 2 ? index : { inner: inner.items, run() {} })), endless()];
    await inner.items.next();
    const print = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => print.mockRestore());
    const copy = await send({ rows: rows.items, bad: Promise.reject([Symbol()]), fine: each(1) }, options);
    const { items, error } = await outcome(copy.rows);
    expect([items, error.name, error.code, error.path]).toEqual([[0, 1], "DataCloneError", "UNCLONEABLE", "value.run"]);
    expect(error.message).toBe("cannot clone a function at value.run, in item 2 of value.rows");
    await expect(copy.bad).rejects.toHaveProperty("digest");
    expect([await drain(copy.fine), await rows.ended, await inner.ended]).toEqual([[1], true, true]);
  });

  test("so does one that is too large, a locked stream, and one of a class that the reader lacks", async () => {
    class Point {}
    const locked = new ReadableStream();
    locked.getReader();
    const value = [each("x".repeat(300)), each(new Blob(["x".repeat(300)])), locked, each(1, new Point(), 2), each(3)];
    const copy = await deserializeLive(serializeLive(value, { maxBytes: 200, types: { Point }, onError }));
    const outcomes = await Promise.all(copy.map(outcome));
    expect(outcomes.map(({ items, error }) => [items, error?.code])).toEqual([
      [[], "LIMIT"],
      [[], "LIMIT"],
      [[], "ERR_INVALID_STATE"],
      [[1], "UNKNOWN_TYPE"],
      [[3], undefined],
    ]);
  });

  test("a root that cannot be cloned, and a bad option, throw at the call", async () => {
    expect(thrown(() => serializeLive({ a: [() => {}] })).path).toBe("value.a[0]");
    expect(() => serializeLive(1, { maxVersion: 99 })).toThrow(/maxVersion/);
    await expect(deserializeLive(serializeLive(1), { maxBufferedBytes: -1 })).rejects.toThrow(/maxBufferedBytes/);
    await expect(deserializeLive("text")).rejects.toThrow(/must be a Response/);
  });

  test("a stream inside an Error is left alone", async () => {
    const socket = new PassThrough().end("private");
    const copy = await send(Object.assign(new Error("m", { cause: { socket } }), { retry: never() }));
    expect([copy.cause, { ...copy }, String(socket.read())]).toEqual([{}, {}, "private"]);
  });
});

describe("parts that are not sent at once", () => {
  const failing = () => ({ rejected: Promise.reject(new Error("m")), file: createReadStream("no such file") });

  test.each([0, 1e6])("fail quietly inside a promise's value, with %i bytes unread", async (length) => {
    const parts = failing();
    const stream = serializeLive(["x".repeat(length), Promise.resolve([Promise.resolve(parts)])], { onError });
    await closing(parts.file);
    const { rejected, file } = await (await (await deserializeLive(stream))[1])[0];
    await expect(rejected).rejects.toThrow("m");
    await expect(drain(file)).rejects.toMatchObject({ code: "ENOENT" });
  });

  test("are stopped wherever they are in an item that cannot be cloned, and do not then pass for empty", async () => {
    const [socket, rows] = [new PassThrough(), each(1)];
    const bad = Promise.resolve().then(() => ({ run() {}, ...failing(), socket, rows }));
    const copy = await send({ bad, later: sleep(10).then(() => [rows]) });
    await expect(drain((await copy.later)[0])).rejects.toThrow("was stopped");
    expect(socket.destroyed).toBe(true);
  });
});

test("a promise's value is written as it was when the promise settled", async () => {
  const state = { count: 1 };
  const stream = serializeLive([Promise.resolve(state)]);
  await nextTurn();
  state.count++;
  expect(await (await deserializeLive(stream))[0]).toEqual({ count: 1 });
});

test("a codec, which would be ignored, is refused", async () => {
  expect(() => serializeLive(1, { codec: {} })).toThrow(/no option "codec"/);
  await expect(deserializeLive(serializeLive(1), { codec: {} })).rejects.toThrow(/no option "codec"/);
});
