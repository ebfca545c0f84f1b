import v8 from "node:v8";
import { describe, expect, test } from "vitest";
import * as core from "../../../src/index.ts";
import { openChannel } from "../../../src/ipc.ts";
import { openLog, readLog } from "../../../src/log.ts";
import { DeserializeStream, SerializeStream } from "../../../src/stream.ts";
import { deserialize, deserializeAny, serialize } from "../../../src/v8.ts";
import { fromHex, golden, goldenV8, thrown, toHex } from "../../support/bytes.mjs";
import { tempPaths } from "../../support/files.mjs";
import { drain } from "../../support/iterables.mjs";
import { LARGE } from "../../support/large.mjs";
import { socketPair } from "../../support/sockets.mjs";

const newPath = tempPaths();
const nested = (depth) => Array.from({ length: depth }).reduce((inner, _, i) => (i % 2 ? { inner } : [inner]), 1);

describe("writing", () => {
  test.each([
    ["a function", () => {}],
    ["a URL", new URL("https://example.com")],
    ["a DOMException", new DOMException("m")],
    ["a Blob", new Blob([])],
    ["a Promise", Promise.resolve()],
    ["a native view of shared memory", new Uint8Array(new SharedArrayBuffer(1)), { views: "native" }],
    ["a buffer that can grow to 4 GiB", new ArrayBuffer(0, { maxByteLength: 2 ** 32 })],
  ])("%s is refused with its path", (_, value, options = undefined) => {
    const error = thrown(() => serialize({ list: [0, value] }, options));
    expect(error).toBeInstanceOf(core.DataCloneError);
    expect(error.message).toContain("value.list[1]");
  });

  test.each(["host", "native"])("the Buffer pool is not written with %s views", (views) => {
    Buffer.from("secret");
    const bytes = Buffer.from(serialize(Buffer.from("hi"), { views }));
    expect([bytes.length < 20, bytes.includes("secret")]).toEqual([true, false]);
  });

  test("any depth passes, and limits are kept", LARGE, () => {
    const bytes = serialize(nested(200_000));
    expect(Buffer.compare(serialize(deserialize(bytes)), bytes)).toBe(0);
    for (const options of [{ maxDepth: 99 }, { maxBytes: 99 }]) {
      expect(thrown(() => serialize(nested(100), options)).code).toBe("LIMIT");
      expect(thrown(() => deserialize(v8.serialize(nested(100)), options)).code).toBe("LIMIT");
    }
  });

  test("a key that a getter deletes is left out, as Node does", () => {
    const rows = () =>
      Array.from({ length: 20 }, () => ({
        get a() {
          return delete this.d;
        },
        b: 1,
        c: 2,
        d: 3,
      }));
    expect(toHex(serialize(rows()))).toBe(toHex(v8.serialize(rows())));
  });

  test("a tree repeats shared data, and refuses a cycle", () => {
    const shared = { a: 1 };
    expect(toHex(serialize([shared, shared], { tree: true }))).toBe(toHex(v8.serialize([{ a: 1 }, { a: 1 }])));
    expect(thrown(() => serialize(Object.assign(shared, { shared }), { tree: true }))).toBeInstanceOf(
      core.DataCloneError,
    );
  });
});

describe("reading", () => {
  test("binary data is copied unless a view is asked for", () => {
    const bytes = v8.serialize(Buffer.alloc(5000));
    const [copy, view] = [deserialize(bytes), deserialize(bytes, { binary: "view" })];
    bytes.fill(9);
    expect([copy[0], view[0]]).toEqual([0, 9]);
  });

  test("no setter runs", () => {
    const bytes = v8.serialize([1, 2, 3].map((trap) => ({ trap })));
    Object.defineProperty(Object.prototype, "trap", { set: () => expect.unreachable(), configurable: true });
    try {
      expect(deserialize(bytes).map(Object.values)).toEqual([[1], [2], [3]]);
    } finally {
      delete Object.prototype.trap;
    }
  });

  test("every payload that is cut short is refused", LARGE, () => {
    for (const { bytes } of goldenV8().filter(({ views, bytes }) => views === "host" && bytes.length < 80)) {
      for (let end = 0; end < bytes.length; end++)
        expect(thrown(() => deserialize(bytes.subarray(0, end)))).toBeInstanceOf(core.DecodeError);
    }
  });

  test.each([
    ["ff0c 30", "UNSUPPORTED_VERSION", 0],
    ["0e000000 04", "FOREIGN_FORMAT", 0],
    ["ff0f 5e00", "MALFORMED", 3],
    ["ff0f 30 30", "MALFORMED", 3],
    // A BigInt of negative zero, half a character, and a flag that no RegExp has.
    ["ff0f 5a 01", "MALFORMED", 3],
    ["ff0f 63 01 61", "MALFORMED", 2],
    ["ff0f 52 220161 8004", "MALFORMED", 2],
    // An index twice, and two arrays that the input could fill only one of.
    ["ff0f 61 01 4900 54 4900 46 40 02 01", "MALFORMED", 7],
    ["ff0f 41 05 41 05 30 30", "TRUNCATED", 6],
    // A view that tracks a fixed buffer, one past its buffer, and half an element.
    ["ff0f 42 01 00 56 42 00 01 01", "MALFORMED", 5],
    ["ff0f 42 01 00 56 42 01 01 00", "MALFORMED", 5],
    ["ff0f 5c 03 01 00", "MALFORMED", 2],
    // A certificate with an issuer.
    ["ff0f 5c 0e 02 0100 0100", "UNSUPPORTED_TYPE", 2],
  ])("%s is %s at byte %i", (hex, code, offset) => {
    expect(thrown(() => deserialize(fromHex(hex)))).toMatchObject({ code, offset });
  });

  test.each(["41 ffffffff0f", "42 ffffffff07", "22 ffffffff07", "5c 0a ffffffff07"])(
    "the size in %s is not believed",
    (hex) => {
      expect(thrown(() => deserialize(fromHex(`ff0f ${hex}`)))).toBeInstanceOf(core.DecodeError);
    },
  );

  test("deserializeAny reads either format", () => {
    for (const bytes of [golden("v14/buffer"), v8.serialize(Buffer.of(1, 2))])
      expect(deserializeAny(bytes)).toEqual(Buffer.of(1, 2));
  });
});

describe.each([
  ["Bun's", core],
  ["V8's", { serialize, deserialize }],
])("what is not a payload of %s format is named", (_, codec) => {
  const bytes = Buffer.from(codec.serialize({ data: Buffer.alloc(9, 200), n: -1.5 }));
  test.each([
    ["JSON", '{"a":1}', "is text"],
    ["a page", "<!DOCTYPE html><title>502</title>", "is text"],
    ["base64", bytes.toString("base64"), "is text"],
    ["UTF-8 text", bytes.toString(), "text conversion"],
    ["Latin-1 text", bytes.toString("latin1"), "text conversion"],
  ])("%s", (_, text, words) => {
    expect(thrown(() => codec.deserialize(Buffer.from(text))).message).toContain(words);
  });
});

describe("as a codec", () => {
  const codec = { serialize, deserialize };
  const values = [{ data: Buffer.from("hi") }, new Error("m", { cause: 1 })];

  test("of streams", async () => {
    const frames = ReadableStream.from(values).pipeThrough(new SerializeStream({ codec }));
    expect(await drain(frames.pipeThrough(new DeserializeStream({ codec })))).toEqual(values);
  });

  test("of a channel", async () => {
    const [left, right] = (await socketPair()).map((socket) => openChannel(socket, { codec }));
    const received = drain(right);
    for (const value of values) await left.send(value);
    await Promise.all([left.close(), received.then(() => right.close())]);
    expect(await received).toEqual(values);
  });

  test("of a log", async () => {
    const path = newPath();
    const log = await openLog(path, { codec });
    for (const value of values) await log.append(value);
    await log.close();
    expect(await drain(readLog(path, { codec }))).toEqual(values);
  });
});
