import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openChannel, spawnChannel } from "../../src/ipc.ts";
import { wrapPort } from "../../src/port.ts";
import * as rich from "../../src/rich.ts";
import { DeserializeStream, SerializeStream } from "../../src/stream.ts";
import { thrown } from "../support/bytes.mjs";
import { bareError } from "../support/cases.mjs";
import { first } from "../support/iterables.mjs";
import { LARGE } from "../support/large.mjs";
import { BUN } from "../support/programs.mjs";
import { Point, TYPES } from "../support/rich-cases.mjs";
import { socketPair } from "../support/sockets.mjs";

const codec = rich.createCodec({ types: TYPES });
const copy = (value, pair = rich, options = {}) => pair.deserialize(pair.serialize(value, options));
const own = (value) =>
  Object.getOwnPropertyNames(value).map((key) => [key, value[key], Object.keys(value).includes(key)]);

describe("whole errors", () => {
  test("a system error, with hidden, odd and circular properties", () => {
    const error = thrown(() => readFileSync("/no/such/file"));
    Object.defineProperties(error, { hidden: { value: 1 }, ["__proto__"]: { value: 2, enumerable: true } });
    Object.assign(error, { self: error, cause: "assigned", data: Buffer.from("a") });
    const result = copy(error);
    expect(own(result)).toEqual(own(error));
    expect(result.code).toBe("ENOENT");
    expect(result.self).toBe(result);
    expect(result.data).toBeInstanceOf(Buffer);
  });

  test("an inherited name and message, whose getters run once", () => {
    let calls = 0;
    class Invalid extends TypeError {
      get name() {
        return `Invalid${++calls}`;
      }
      get message() {
        return `call ${++calls}`;
      }
    }
    const error = new Invalid();
    void error.stack;
    calls = 0;
    expect(String(copy(error))).toBe("Invalid1: call 2");
    expect(calls).toBe(2);
  });

  test("an inherited code, and an own name getter that runs once", () => {
    let calls = 0;
    const error = Object.setPrototypeOf(bareError(), Object.create(Error.prototype, { code: { value: "E" } }));
    const { name, code } = copy(Object.defineProperty(error, "name", { get: () => `N${++calls}` }));
    expect(name).toBe("N1");
    expect(code).toBe("E");
    expect(calls).toBe(1);
  });

  test("AggregateError and SuppressedError, with whole members", () => {
    const member = Object.assign(new RangeError("r", { cause: 1 }), { code: "R" });
    const Suppressed =
      globalThis.SuppressedError ??
      Object.assign(class extends Error {}.prototype, { name: "SuppressedError" }).constructor;
    const suppressed = Object.defineProperties(new Suppressed(), {
      error: { value: member },
      suppressed: { value: 2 },
    });
    const [all, both] = copy([new AggregateError([member, 3], "all"), suppressed]);
    expect(all).toBeInstanceOf(AggregateError);
    expect(Object.keys(all)).toEqual([]);
    expect(all.errors[0].code).toBe("R");
    expect(all.errors[0].cause).toBe(1);
    expect(all.errors[1]).toBe(3);
    expect(both.name).toBe("SuppressedError");
    expect(both.error).toBe(all.errors[0]);
    expect(both.suppressed).toBe(2);
  });

  test("a DOMException's stack and cause", () => {
    const error = new DOMException("m", { name: "AbortError", cause: [1] });
    const result = copy(error);
    expect(result).toBeInstanceOf(DOMException);
    expect(result.code).toBe(20);
    expect(result.stack).toEqual(error.stack);
    expect(result.cause).toEqual([1]);
  });

  test("a long chain through properties, and an endless one", LARGE, () => {
    let error = bareError();
    for (let i = 0; i < 50_000; i++) error = Object.assign(bareError(), { inner: error });
    let depth = 0;
    for (let link = copy(error); link.inner; link = link.inner) depth++;
    expect(depth).toBe(50_000);
    const endless = () => Object.defineProperty(bareError(), "next", { get: endless });
    expect(thrown(() => rich.serialize(endless(), { maxDepth: 3 }))).toMatchObject({
      code: "LIMIT",
      path: "value.next.next.next",
    });
  });
});

describe("registered types", () => {
  class HttpError extends Error {
    status = 404;
  }
  class Bag extends Map {
    set() {
      throw new Error("an override ran");
    }
  }
  class Stamp extends Date {
    zone = "UTC";
  }
  class Cell {
    #content;
    constructor(content) {
      this.put(content);
    }
    put(content) {
      this.#content = content;
      return this;
    }
    get content() {
      return this.#content;
    }
  }
  const oneStep = { class: Cell, encode: (cell) => [cell.content], decode: ([content]) => new Cell(content) };
  const twoStep = { ...oneStep, create: () => new Cell(), decode: ([content], cell) => cell.put(content) };
  const full = rich.createCodec({ types: { ...TYPES, HttpError, Bag, Stamp, Cell: oneStep } });

  test("come back at any depth, with identity", () => {
    const url = new URL("https://example.org/");
    const point = Object.assign(new Point(), { url });
    point.self = point;
    const bag = Map.prototype.set.call(new Bag(), url, new Set([1, url, point]));
    const error = Object.assign(new HttpError("m", { cause: url }), {
      cell: new Cell(new Cell([url, Buffer.from("a")])),
    });
    const [url2, bag2, error2, stamp] = copy([url, bag, error, new Stamp(5)], full);
    const [one, member, point2] = bag2.get(url2);
    expect(url2.href).toEqual(url.href);
    expect(one).toBe(1);
    expect(bag2.constructor).toEqual(Bag);
    expect(point2.constructor).toEqual(Point);
    expect(error2.constructor).toEqual(HttpError);
    for (const each of [member, point2.self.url, error2.cause, error2.cell.content.content[0]]) expect(each).toBe(url2);
    expect(error2.status).toBe(404);
    expect(error2.cell.content.content[1]).toEqual(Buffer.from("a"));
    expect(stamp.constructor).toEqual(Stamp);
    expect(stamp.zone).toBe("UTC");
    expect(copy(url, full).href).toBe(url.href);
  });

  test("decode gets finished data, even through an error's properties", () => {
    const through = {
      class: Point,
      encode: ({ x }) => {
        const error = Object.assign(new Error("m"), { list: [x] });
        return Object.assign(error, { self: error });
      },
      decode: (error) => Object.assign(new Point(), { x: error.list[0].content }),
    };
    const pair = rich.createCodec({ types: { Point: through, Cell: oneStep } });
    expect(copy(Object.assign(new Point(), { x: new Cell("inner") }), pair).x).toBe("inner");
  });

  test("a subclass of a view keeps its fields", () => {
    class Pixels extends Uint8Array {
      width = 2;
    }
    expect(copy(Pixels.of(1, 2), rich.createCodec({ types: { Pixels } }))).toStrictEqual(Pixels.of(1, 2));
  });

  test("a cycle through an owner works; one through the data alone needs create", () => {
    const owner = {};
    owner.cell = new Cell(owner);
    const result = copy(owner, full);
    expect(result.cell.content).toBe(result);
    const ring = new Cell();
    ring.put(new Cell(ring));
    expect(thrown(() => full.serialize(ring)).message).toContain("needs a create function");
    const cyclic = rich.createCodec({ types: { Cell: twoStep } });
    const ring2 = copy(ring, cyclic);
    expect(ring2.content).not.toBe(ring2);
    expect(ring2.content.content).toBe(ring2);
    expect(thrown(() => full.deserialize(cyclic.serialize(ring))).message).toContain("no create function");
  });

  test("a cycle through an error's property needs no create", () => {
    const cell = new Cell();
    const result = copy(cell.put(Object.assign(new Error("m"), { cell })), full);
    expect(result.content.cell).toBe(result);
  });

  test("an unknown name is an error, even one that objects inherit", () => {
    for (const name of ["Point", "constructor", "__proto__"]) {
      const bytes = rich.createCodec({ types: { [name]: Point } }).serialize(new Point());
      expect(thrown(() => rich.deserialize(bytes))).toMatchObject({
        code: "UNKNOWN_TYPE",
        message: expect.stringContaining(name),
      });
      expect(rich.deserialize(bytes, { unknownTypes: "plain" })).toStrictEqual({ x: 1 });
    }
  });

  test("a misplaced option and an async decode are refused", () => {
    expect(() => rich.createCodec({ Point })).toThrow('no option "Point"');
    const slow = rich.createCodec({ types: { URL: { ...TYPES.URL, decode: async (href) => new URL(href) } } });
    expect(() => copy(new URL("a:b"), slow)).toThrow("must not be async");
  });

  test("a decode must return what create has made, to which a cycle may lead already", () => {
    const careless = rich.createCodec({ types: { Cell: { ...twoStep, decode: () => new Cell() } } });
    expect(() => copy(new Cell(), careless)).toThrow("must return the value from create");
  });

  test("a stored field does not run the setter that its class has since got", () => {
    class Guarded {
      set x(_) {
        expect.unreachable();
      }
    }
    const copies = rich.deserialize(codec.serialize([new Point(), new Point()]), { types: { Point: Guarded } });
    expect(copies.map(Object.entries)).toEqual([[["x", 1]], [["x", 1]]]);
  });

  test("a field that a getter deletes is not taken from the class", () => {
    class Row {
      late() {}
    }
    const row = Object.defineProperty(new Row(), "a", { enumerable: true, get: () => delete row.late });
    row.late = 1;
    expect(Object.keys(copy(row, rich.createCodec({ types: { Row } })))).toEqual(["a"]);
  });

  test("a name has at most 4,096 characters", () => {
    const named = (length) => rich.createCodec({ types: { ["n".repeat(length)]: Point } });
    expect(copy(new Point(), named(4096))).toStrictEqual(new Point());
    expect(thrown(() => named(4097).serialize(new Point())).code).toBe("LIMIT");
  });

  test("user data shaped like a box stays data, and a failing decode is a DecodeError", () => {
    expect(copy([{ $type: "URL", value: "a:b" }, new Point()], codec)[0]).toStrictEqual({ $type: "URL", value: "a:b" });
    const bad = rich.createCodec({ types: { URL: { ...TYPES.URL, encode: () => "not a URL" } } });
    expect(thrown(() => copy(new URL("a:b"), bad))).toMatchObject({
      name: "DecodeError",
      cause: { code: "ERR_INVALID_URL" },
    });
  });

  test.each([[[Point]], [{ A: Point, B: Point }], [{ A: {} }], [{ A: () => {} }], [{ Object }]])(
    "the registration %o is refused",
    (types) => {
      expect(() => rich.createCodec({ types })).toThrow(/^types? /);
    },
  );
});

describe("onUncloneable", () => {
  const bad = () => {};
  const value = () => ({
    list: [1, bad],
    map: new Map([
      [bad, new Point()],
      ["k", bad],
    ]),
    set: new Set([Symbol()]),
    error: Object.assign(new Error("m", { cause: bad }), { retry: new WeakMap() }),
  });

  test("replaces, and is told the path", () => {
    const result = copy(value(), rich.createCodec({ types: TYPES, onUncloneable: (_, path) => path }));
    expect([
      result.list[1],
      [...result.map.keys()][0],
      result.map.get("k"),
      ...result.set,
      result.error.cause,
      result.error.retry,
    ]).toEqual([
      "value.list[1]",
      "value.map.keys()[0]",
      'value.map.get("k")',
      "value.set.values()[0]",
      "value.error.cause",
      "value.error.retry",
    ]);
  });

  test("a text that it gives does not stand in for the next row's", () => {
    const bytes = rich.serialize([{ a: "x" }, { a: bad }, { a: "x" }], { onUncloneable: () => "y" });
    expect(rich.deserialize(bytes)).toEqual([{ a: "x" }, { a: "y" }, { a: "x" }]);
  });

  test("may be given with the call, where it overrides the codec's", () => {
    for (const pair of [rich, rich.createCodec({ onUncloneable: () => "codec" })]) {
      expect(copy([bad], pair, { onUncloneable: () => "call" })).toEqual(["call"]);
    }
  });

  test("skips when it returns nothing", () => {
    const skipping = rich.createCodec({ types: TYPES, onUncloneable() {} });
    const { list, map, set, error } = copy(value(), skipping);
    expect(Object.keys(list)).toEqual(["0"]);
    expect(map.size).toBe(0);
    expect(set.size).toBe(0);
    expect(Object.getOwnPropertyNames(error)).toEqual(["stack", "message"]);
    expect(copy(bad, skipping)).toBeUndefined();
  });

  test("without it, or with a bad replacement, the path is given: to onOmitted inside an Error, else by the refusal", () => {
    const holder = [{ error: Object.assign(new Error("m"), { retry: bad }) }, {}];
    for (const pair of [rich, rich.createCodec({ onUncloneable: (same) => same })]) {
      const omitted = [];
      pair.serialize(holder, { onOmitted: (path) => omitted.push(path) });
      expect(omitted).toEqual(["value[0].error.retry"]);
      expect(thrown(() => pair.serialize([...holder, { retry: bad }])).path).toBe("value[2].retry");
    }
  });
});

describe("the codec option", () => {
  const error = () => Object.assign(new Error("m"), { url: new URL("a:b"), data: Buffer.from("a") });
  const expectWhole = ([result, data]) => {
    expect(result.url.href).toBe("a:b");
    expect(result.data).toEqual(Buffer.from("a"));
    expect(data).toEqual(Buffer.from("b"));
  };
  const message = () => [error(), Buffer.from("b")];

  test("on streams", async () => {
    expectWhole(
      await first(
        ReadableStream.from([message()])
          .pipeThrough(new SerializeStream({ codec }))
          .pipeThrough(new DeserializeStream({ codec })),
      ),
    );
  });

  test("on ports, beside shared memory", async () => {
    const { port1, port2 } = new MessageChannel();
    const shared = new Uint8Array(new SharedArrayBuffer(1));
    wrapPort(port1, { codec }).postMessage([Object.assign(error(), { shared }), Buffer.from("b")]);
    const received = await first(wrapPort(port2, { codec }));
    port1.close();
    expectWhole(received);
    received[0].shared[0] = 1;
    expect(shared[0]).toBe(1);
  });

  test("on channels", async () => {
    const [channel, peer] = (await socketPair()).map((socket) => openChannel(socket, { codec }));
    await channel.send(message());
    expectWhole(await first(peer));
  });

  test("a stock Bun is sent nothing, and the send says why", async () => {
    const { channel } = spawnChannel(BUN, ["-e", "process.on('message', () => process.exit(9)); process.send(1)"], {
      codec,
    });
    expect(await first(channel)).toBe(1);
    await expect(channel.send(message())).rejects.toThrow("has not said that it reads rich mode");
    await channel.close();
  });
});
