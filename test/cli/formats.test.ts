import { spawnSync } from "node:child_process";
import v8 from "node:v8";
import { describe, expect, test } from "vitest";
import { deserialize, serialize } from "../../src/index.ts";
import { createCodec } from "../../src/rich.ts";
import { golden } from "../support/bytes.mjs";
import { plainFingerprint } from "../support/plain-fingerprint.mjs";
import { ROOT } from "../support/programs.mjs";

function run(args, input) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [`${ROOT}dist/bin.js`, ...args], {
    input,
    maxBuffer: 1e9,
  });
  return { status, bytes: stdout, stdout: String(stdout), stderr: String(stderr) };
}
const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, "core");

describe("V8's format", () => {
  const value = { a: [1, "€"], m: new Map([[1n, Buffer.from("hi")]]) };
  const bytes = v8.serialize(value);

  test.each(["raw", "hex", "base64"])("is shown from %s", (form) => {
    const { stdout } = run(["show"], form === "raw" ? bytes : bytes.toString(form));
    expect(stdout).toBe("{ a: [ 1, '€' ], m: Map(1) { 1n => <Buffer 68 69> } }\n");
  });

  test("is listed, up to a fault", () => {
    expect(run(["inspect"], bytes).stdout).toMatch(/version 15\n.*Object \(object #0\)\n.*'a'\n.*DenseArray length 2/);
    const cut = run(["inspect"], bytes.subarray(0, 9));
    expect(cut).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("'a'"),
      stderr: expect.stringContaining("TRUNCATED"),
    });
  });

  test("is converted both ways", () => {
    const asBun = run(["convert", "--format", "bun"], bytes);
    expect([deserialize(asBun.bytes), asBun.stderr]).toEqual([value, ""]);
    const asV8 = run(["convert", "--format", "v8"], asBun.bytes);
    expect([v8.deserialize(asV8.bytes), asV8.stderr]).toEqual([value, ""]);
  });

  test.each([
    ["v14/map-properties", 0, "properties of a Map"],
    ["v14/error-all-fields", 0, "sourceURL"],
    ["v14/views-of-one-buffer", 0, "link between a view"],
    ["v14/domexception", 1, "cannot hold an object of type DOMException at value"],
  ])("says what %s loses", (name, status, words) => {
    expect(run(["convert", "--format", "v8"], golden(name))).toMatchObject({
      status,
      stderr: expect.stringContaining(words),
    });
  });
});

describe("JSON", () => {
  test.each([10000000, 1000000007, "Authentication failed", "/www/index.html", "ff00", "DgAA"])(
    "%j converts",
    (value) => {
      expect(deserialize(run(["convert"], JSON.stringify(value)).bytes)).toBe(value);
    },
  );

  test("a quoted payload is still a payload", () => {
    const quoted = JSON.stringify(Buffer.from(golden("v14/object-flat")).toString("base64"));
    expect(deserialize(run(["convert"], quoted).bytes)).toEqual({ a: 1, b: "x", c: null });
  });

  test("lines become frames", () => {
    const { bytes } = run(["convert"], '\ufeff10000000\r\n\r\n{"a":null}\r\n');
    expect(run(["show", "--json"], bytes).stdout).toBe('10000000\n{"a":null}\n');
  });
});

describe("show leaves nothing out in silence", () => {
  test("a Buffer", () => {
    expect(run(["show"], serialize(Buffer.alloc(80, 7))).stdout).toBe(`<Buffer${" 07".repeat(80)}>\n`);
  });

  test("much binary data is one run of hex", () => {
    const { stdout } = run(["show"], serialize(new Uint8Array(2e6).fill(171)));
    expect(stdout === `<Uint8Array of 2000000 bytes: ${"ab".repeat(2e6)}>\n`).toBe(true);
  });

  test.each([
    ["objects", (inner) => ({ inner })],
    ["Maps", (inner) => new Map([[1, inner]])],
  ])("deep %s", (_, wrap) => {
    const whole = { status: 0, stdout: expect.stringContaining("core") };
    expect(run(["show"], serialize(nested(500, wrap)))).toMatchObject({ ...whole, stderr: "" });
    const deeper = serialize(nested(1000, wrap));
    expect(run(["show"], deeper)).toMatchObject({ status: 0, stderr: expect.stringContaining("past 500 of 1000") });
    expect(run(["show", "--json"], deeper)).toMatchObject(whole);
  });

  test("an instance with a property named constructor", () => {
    class Odd {}
    const bytes = createCodec({ types: { Odd } }).serialize(Object.assign(new Odd(), { constructor: null }));
    expect(run(["show"], bytes).stdout).toBe("Odd { constructor: null }\n");
  });
});

describe("the form of the input is found by decoding its start", () => {
  test.each([
    ["V8's version 16", Buffer.from("ff10420401020304", "hex"), "ArrayBuffer"],
    ["V8's version 13", Buffer.from("ff0d54", "hex"), "true"],
    ["Chromium's wrapper", Buffer.from(golden("chromium/indexeddb")), "THE END"],
    ["a Durable Object's Error", Buffer.from(golden("workerd/type-error")), "code: 7"],
    ["an envelope", Buffer.from(golden("v14/buffer")), "<Buffer 01 02>"],
    ["frames after a hello", Buffer.from("010200030002050000000e00000009", "hex"), "true"],
  ])("%s", (_, bytes, shown) => {
    for (const form of ["hex", "base64", "base64url"])
      expect(run(["show"], bytes.toString(form)).stdout).toContain(shown);
  });

  test.each([
    ["SQLite", Buffer.from("SQLite format 3\0\x10\0\x01\x01", "latin1")],
    ["PNG", Buffer.from("89504e470d0a1a0a0000000d", "hex")],
    ["gzip", Buffer.from("1f8b0800000000000003", "hex")],
    ["JPEG", Buffer.from("ffd8ffe000104a46", "hex")],
  ])("%s is binary, but none of ours", (_, bytes) => {
    for (const command of ["show", "convert"])
      expect(run([command], bytes)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("is binary, but no payload, log"),
      });
  });
});

describe("hash", () => {
  const value = { a: [1, "€"], b: null };

  test.each([
    ["a payload", serialize(value)],
    ["V8's format as hex", v8.serialize(value).toString("hex")],
    ["JSON as Windows saves it", '\ufeff{\r\n"b": null, "a": [1.0, "\\u20ac"]}\r\n'],
  ])("gives the fingerprint of %s", (_, input) => {
    expect(run(["hash"], input)).toMatchObject({ status: 0, stdout: `${plainFingerprint(value)}\n`, stderr: "" });
  });

  test("gives one line for each value of JSON Lines or of a stream", () => {
    const expected = `${plainFingerprint([1])}\n${plainFingerprint({})}\n`;
    expect(run(["hash"], "[1]\n{}\n").stdout).toBe(expected);
    expect(run(["hash"], run(["convert"], "[1]\n{}\n").bytes).stdout).toBe(expected);
  });

  test("needs none of the classes that rich mode stored", () => {
    class Point {
      x = 1;
    }
    class Failure extends TypeError {}
    class Cell {}
    const types = { Point, Failure, Cell: { class: Cell, encode: () => [1], decode: () => new Cell() } };
    const stored = [new Point(), new Failure("m"), new Cell(), new URL("a:b")];
    expect(run(["hash"], createCodec({ types }).serialize(stored)).stdout).toBe(`${plainFingerprint(stored, types)}\n`);
  });

  test("names the place of a fault", () => {
    expect(run(["hash"], serialize(value).subarray(0, 12))).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringMatching(/TRUNCATED.*at byte 11/),
    });
  });
});

describe("the compact format", () => {
  class Point {
    x = 1;
  }
  class Tags extends Set {}
  class Failure extends Error {}
  class Money {}
  const codec = createCodec({
    redact: false,
    types: {
      Point: { class: Point, version: 3 },
      Tags,
      Failure,
      Money: { class: Money, encode: () => ({ cents: 5 }), decode: () => new Money() },
    },
  });
  const bytes = codec.serialize({
    instances: [new Point(), new Tags([1]), new Money()],
    error: Object.assign(new Failure("m", { cause: new URL("a:b") }), { token: "kept" }),
    [Symbol.for("or")]: Object.create(null),
    data: Buffer.alloc(5000),
    text: "€".repeat(70_000),
  });

  test("is listed, up to a fault", () => {
    expect(run(["inspect"], bytes)).toMatchObject({ status: 0, stdout: expect.stringContaining("of type 'Point'") });
    expect(run(["inspect"], bytes.subarray(0, -1))).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("compact format 1"),
      stderr: expect.stringContaining("TRUNCATED"),
    });
  });

  test("is converted to the same bytes, without its classes at hand", () => {
    expect(run(["convert"], bytes).bytes.equals(bytes)).toBe(true);
  });

  test("is converted to Bun's format with a warning, and from it", () => {
    const converted = run(["convert", "--format", "bun"], codec.serialize([new Point()]));
    expect([deserialize(converted.bytes), converted.stderr]).toEqual([[{ x: 1 }], expect.stringMatching(/dropped/)]);
    expect(run(["convert", "--format", "rich"], serialize([1n])).bytes).toEqual(codec.serialize([1n]));
  });

  test("is what an annex becomes, with its classes", () => {
    const converted = run(["convert"], golden("annex-1/types")).bytes;
    const types = { Point, URL: { class: URL, encode: String, decode: (href) => new URL(href) } };
    expect([converted[0], codec.deserialize(converted, { types })]).toStrictEqual([
      0xc1,
      [new Point(), new URL("a:b")],
    ]);
  });
});
