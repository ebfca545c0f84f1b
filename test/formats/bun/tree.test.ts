import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { deserialize, serialize } from "../../../src/index.ts";
import { createCodec } from "../../../src/rich.ts";
import { dump, thrown, toHex, v14 } from "../../support/bytes.mjs";
import { BUN } from "../../support/programs.mjs";
import { Point, TYPES } from "../../support/rich-cases.mjs";
import { WALKERS } from "../../support/ways.mjs";

const TREE = { tree: true };

describe.each(WALKERS)("$name", ({ serialize }) => {
  test("writes repeats again, counts them in both pools, and leaves named keys out", () => {
    const shared = { a: "a" };
    const bytes = serialize(Object.assign([shared, shared], { named: 1 }), TREE);
    const expected =
      "01 02000000 00000000 02 01000080 61 10 01000080 61 ffffffff 01000000 02 feffffff 00 10 01000080 61 ffffffff ffffffff";
    expect(dump(bytes)).toBe(dump(v14(expected)));
  });

  test("keeps Buffers, causes and every type, past the widths of a pool index", () => {
    const data = Buffer.from("a");
    const leaves = [
      data,
      data,
      new Map([[1n, new Set([/a/])]]),
      new Date(1),
      new Error("m", { cause: [Buffer.of(1)] }),
    ];
    const value = [Array.from({ length: 70_000 }, (_, i) => ({ text: `${i % 9}` })), leaves, { text: 1 }];
    const [rows, ...rest] = deserialize(serialize(value, TREE));
    expect(rows.at(-1)).toEqual(value[0].at(-1));
    expect(rest).toStrictEqual(value.slice(1));
  });

  test.each([
    ["value.self", (root) => Object.assign(root, { self: root })],
    ["value.list[1].up", (root) => Object.assign(root, { list: [Buffer.alloc(3e7), { up: root }] })],
    ['value.map.get("k")', (root) => Object.assign(root, { map: new Map([["k", root]]) })],
    ["value.error.cause", (root) => Object.assign(root, { error: new Error("m", { cause: root }) })],
  ])("refuses a cycle at %s", (path, tie) => {
    expect(thrown(() => serialize(tie({}), TREE))).toMatchObject({
      code: "UNCLONEABLE",
      path,
      message: expect.stringContaining("cycle"),
    });
  });
});

test("rich mode restores instances and boxes that are repeated", () => {
  const codec = createCodec({ types: TYPES });
  const [point, url] = [new Point(), new URL("a:b")];
  const value = [{}, point, url, { point, url }, Object.assign(new Error("m"), { point })];
  expect(codec.deserialize(codec.serialize(value, TREE))).toStrictEqual(value);
});

test("stock Bun reads it", () => {
  const row = { id: "a", data: Buffer.of(1) };
  const code = `const [a, b] = require("v8").deserialize(Buffer.from(process.argv[1], "hex")); console.log(JSON.stringify([a, b]))`;
  const printed = execFileSync(BUN, ["-e", code, toHex(serialize([row, row], TREE))], { encoding: "utf8" });
  expect(printed.trim()).toBe(JSON.stringify([row, row]));
});
