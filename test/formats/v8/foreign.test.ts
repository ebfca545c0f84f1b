// Payloads in V8's format that writers other than today's Node make.
import { execFileSync } from "node:child_process";
import v8 from "node:v8";
import { describe, expect, test, vi } from "vitest";
import { Snippets } from "../../../src/bytes/snippets.ts";
import { tokenize } from "../../../src/formats/v8/tokenizer.ts";
import { deserialize } from "../../../src/v8.ts";
import { fromHex, golden, thrown, toHex } from "../../support/bytes.mjs";
import { NODES, ROOT } from "../../support/programs.mjs";

describe("the reader", () => {
  test.each([
    ["a key", "6f 3f01 220161 4954 7b01"],
    ["a number key, and with padding", "3f00 6f 00 3f01 00 3f01 4902 3f01 4954 7b01"],
    ["an array's keys", "61 05 3f01 4902 54 3f01 220161 46 40 02 05"],
    ["a pattern", "52 3f01 220161 01"],
    ["a boxed string", "73 3f01 220161"],
    ["a message", "72 6d 3f01 220161 73 3f01 220162 2e"],
  ])("an old writer's count may come before %s", (_, hex) => {
    const bytes = fromHex(`ff0f ${hex}`);
    expect(deserialize(bytes)).toStrictEqual(v8.deserialize(bytes));
  });

  test.each(["74 00", "75 00", "70 00", "77 00", "6d 00"])("%s names content that is not in the bytes", (hex) => {
    expect(thrown(() => deserialize(fromHex(`ff0f ${hex}`)))).toMatchObject({ code: "UNSUPPORTED_TYPE", offset: 2 });
  });

  test("a Durable Object's Errors are read", () => {
    const { all, shared, named } = deserialize(golden("workerd/errors"));
    expect([all.constructor, all.message, all.errors[0] === shared, Object.keys(all)]).toEqual([
      AggregateError,
      "all",
      true,
      [],
    ]);
    expect([named.constructor, String(named), named.stack]).toEqual([Error, "Custom: €", "the stack"]);
    for (const error of [shared, deserialize(golden("workerd/type-error"))]) {
      expect([error.constructor, error.message, error.stack, error.cause]).toEqual([
        TypeError,
        "bad",
        "the stack",
        Uint8Array.of(1),
      ]);
      expect({ ...error }).toEqual({ code: 7 });
    }
    const [exception, after] = deserialize(golden("workerd/dom-exception"));
    expect([exception.constructor, String(exception), after]).toEqual([DOMException, "AbortError: stopped", 1]);
    expect(String(deserialize(fromHex("ff0f5c0a022201786f7b00")))).toBe("TypeError: x");
  });

  test.each([
    ["Headers", golden("workerd/headers")],
    ["Headers", fromHex("ff0f5c0403010001610131")],
    ["Request", golden("workerd/request")],
    ["Response", golden("workerd/response")],
  ])("a Durable Object's %s is named (%#)", (name, bytes) => {
    expect(thrown(() => deserialize(bytes))).toMatchObject({
      code: "UNSUPPORTED_TYPE",
      message: expect.stringMatching(`workerd.*${name}`),
    });
  });

  test("a cut payload of Node's with views is not taken for workerd's", () => {
    const bytes = v8.serialize([Buffer.from("abc"), Uint16Array.of(1, 2, 3), Int32Array.of(7), Float64Array.of(1)]);
    for (let end = 0; end < bytes.length; end++)
      expect(thrown(() => deserialize(bytes.subarray(0, end))).code).toBe("TRUNCATED");
  });
});

test("a Durable Object's payloads are listed to their end", () => {
  for (const bytes of ["errors", "dom-exception"].map((name) => golden(`workerd/${name}`))) {
    const rows = [...tokenize(bytes, String)];
    expect([rows.at(-1).end, rows.at(-1).depth]).toEqual([bytes.length, 0]);
  }
});

test.each(["00".repeat(65_536), "3f00".repeat(30_000)])(
  "what comes before a key is not remembered with it (%#)",
  (filler) => {
    const key = `id${filler.length}`;
    const remembering = vi.spyOn(Snippets.prototype, "add");
    expect(deserialize(fromHex(`ff0f 6f ${filler} 22 0${key.length} ${toHex(Buffer.from(key))} 54 7b01`))).toEqual({
      [key]: true,
    });
    deserialize(v8.serialize([{ [key]: 1 }, { [key]: 2 }]));
    expect(remembering.mock.calls.map(([, , byteLength]) => byteLength)).toEqual([2 + key.length]);
    remembering.mockRestore();
  },
);

test.each(NODES.filter(({ name }) => name.startsWith("node@26")))(
  "an immutable ArrayBuffer stays one on $name",
  ({ path }) => {
    const code = `
    const v8 = require("node:v8"), ours = require("clonewire/v8");
    const store = Uint8Array.of(1, 2).buffer.transferToImmutable();
    const copies = [ours.deserialize(v8.serialize(store)), v8.deserialize(ours.serialize(store)),
      ours.deserialize(ours.serialize(new Uint8Array(store, 1), { views: "native" })).buffer];
    const core = require("clonewire");
    for (const value of [store, Buffer.from(store, 1)]) require("node:assert").deepEqual(core.deserialize(core.serialize(value)), core.clone(value));
    copies.map((copy) => copy.immutable + " " + new Uint8Array(copy)).join(" ")`;
    expect(execFileSync(path, ["--js-immutable-arraybuffer", "-p", code], { cwd: ROOT, encoding: "utf8" })).toBe(
      "true 1,2 true 1,2 true 2\n",
    );
  },
);

test.each([
  ["the same name twice", "2202 6964 54  2202 6964 46"],
  ["a name around an object that has it too", "2202 6964 6f 2202 6964 54 7b01  2202 6964 46"],
  ["an integer and its digits", "49 c801 54  2203 313030 46"],
  ["digits and their integer", "2203 313030 54  49 c801 46"],
  ["a fraction and its digits", "4e 000000000000f83f 54  2203 312e35 46"],
  ["a name in both encodings", "6304 69006400 54  2202 6964 46"],
])("%s is a repeated key, however often it is read", (_, pairs) => {
  for (let round = 0; round < 3; round++)
    expect(() => deserialize(fromHex(`ff0f 6f ${pairs} 7b02`))).toThrow("a key is repeated");
});

test("a listing has a row for each number of an array, and for the parts of an Error around its cause", () => {
  const bytes = fromHex("ff0f 72 54 6d220178 63 4102 4902 2d 240002 73220173 2e");
  expect([...tokenize(bytes, String)].map(({ start, depth, text }) => `${start} ${depth} ${text}`)).toEqual([
    "0 0 V8 format version 15",
    "2 0 Error TypeError: x (object #0)",
    "9 1 DenseArray length 2 (object #1)",
    "11 2 Int32 1",
    "13 2 Hole",
    "14 1 DenseArrayEnd count 0, length 2",
    "17 0 rest of the Error",
  ]);
});
