import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { serialize } from "../../src/index.ts";
import { golden, toHex, v14 } from "../support/bytes.mjs";
import { bareError } from "../support/cases.mjs";
import { tempPaths } from "../support/files.mjs";
import { ROOT } from "../support/programs.mjs";

const BIN = `${ROOT}dist/bin.js`;
const newPath = tempPaths();
const run = (args, input = "") => spawnSync(process.execPath, [BIN, ...args], { input, encoding: "utf8" });
const FLAT = Buffer.from(golden("v14/object-flat"));

function fileWith(bytes) {
  const path = newPath();
  writeFileSync(path, bytes);
  return path;
}

describe("input", () => {
  const hex = FLAT.toString("hex");
  test.each([
    ["raw", FLAT],
    ["hex in capitals with CRLF", hex.toUpperCase().replace(/.{10}/g, "$&\r\n")],
    ["PostgreSQL's hex", ` \\x${hex}\n`],
    ["SQLite's hex", `X'${hex}'`],
    ["hex with a byte order mark", `\ufeff0x${hex}`],
    ["hex saved as UTF-16", Buffer.from(`\ufeff${hex}\r\n`, "utf16le")],
    ["wrapped base64", FLAT.toString("base64").replace(/.{7}/g, "$&\n")],
    ["quoted base64url", `"${FLAT.toString("base64url")}"`],
  ])("%s", (_, input) => {
    const shown = { status: 0, stdout: "{ a: 1, b: 'x', c: null }\n", stderr: "" };
    expect(run(["show"], input)).toMatchObject(shown);
    expect(run(["show", fileWith(input)])).toMatchObject(shown);
  });

  test.each([
    [["show"], "", 1, "empty"],
    [["show"], "0e000000\n0g", 1, '"g" at line 2, column 2'],
    [["show"], "0e0000000", 1, "odd number"],
    [["show"], "DgAAAAc=DgAA", 1, "not base64"],
    [["show"], "{}", 1, "clonewire convert"],
    [["show"], "ff0f6f", 1, "TRUNCATED"],
    [["convert"], "{}\r\n\r\n{,}", 1, "line 3 is not JSON"],
    [["convert", "--format", "v8", "--max-version", "14"], "1", 2, "--format bun"],
    [["convert"], "{,}", 1, "not JSON"],
    [["convert"], Buffer.from('"caf\xe9"', "latin1"), 1, "not valid UTF-8"],
    [["show", "missing"], "", 3, "ENOENT"],
    [["frob"], "", 2, "--help"],
    [["show", "--frob"], "", 2, "--frob"],
    [["inspect", "--json"], "", 2, "does not take --json"],
    [["convert", "--max-version", "12"], "", 2, "13, 14, 15, 16"],
  ])("%j with %j exits with %i", (args, input, status, words) => {
    expect(run(args, input)).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(words) });
  });
});

test("--help and --version", () => {
  expect(run(["--help"])).toMatchObject({ status: 0, stdout: expect.stringContaining("Usage: clonewire") });
  expect(run(["--version"]).stdout).toBe(`${JSON.parse(readFileSync(`${ROOT}package.json`)).version}\n`);
});

describe("inspect", () => {
  test("prints all it could read, then the fault", () => {
    const { status, stdout, stderr } = run(
      ["inspect"],
      v14("01 03000000 00000000 02 01000080 61 13 00 ffffffff 01000000 13 09"),
    );
    expect(stdout.replace(/ +/g, " ").split("\n")).toEqual([
      " 0 0e 00 00 00 format version 14",
      " 4 01 03 00 00 00 Array length 3 (object #0)",
      " 9 00 00 00 00 02 [0] Object (object #1)",
      " 14 01 00 00 80 61 13 00 'a' (string #0): Reference to object #0, the Array at byte 4",
      " 21 ff ff ff ff end",
      " 25 01 00 00 00 13 09 [1] Reference",
      "",
    ]);
    expect(status).toBe(1);
    expect(stderr).toBe("clonewire: MALFORMED: object #9 is referenced, but only 2 have been read at byte 30\n");
  });

  test("ends quietly on a closed pipe", () => {
    const path = fileWith(serialize(Array(50_000).fill(2)));
    const result = spawnSync(
      "bash",
      ["-o", "pipefail", "-c", '"$0" "$1" inspect "$2" | head -n 1', process.execPath, BIN, path],
      { encoding: "utf8" },
    );
    expect(result).toMatchObject({ status: 0, stderr: "", stdout: expect.stringContaining("format version 14") });
  });
});

test.each([[["show"]], [["show", "--json"]], [["inspect"]]])(
  "%j escapes control characters and adds no colour",
  (args) => {
    const text = "\x1b[2J\x9b\u202e\r\x7f";
    const { stdout, stderr } = run(
      args,
      serialize({ [text]: [text, bareError({ message: text, stack: text }), /\x9b/] }),
    );
    expect([...(stdout + stderr)].filter((char) => "\x1b\x9b\u202e\r\x7f".includes(char))).toEqual([]);
    expect(stdout).toContain("[2J");
  },
);

test("show --json says what JSON cannot hold", () => {
  const value = { big: 1n, map: new Map([[1, undefined]]), data: Buffer.from("hi"), sparse: new Array(4e9) };
  const { status, stdout, stderr } = run(["show", "--json"], serialize(Object.assign(value, { self: value })));
  expect(status).toBe(0);
  expect(JSON.parse(stdout)).toEqual({
    big: "1",
    map: [[1, null]],
    data: "aGk=",
    sparse: { length: 4e9 },
    self: "[Circular]",
  });
  for (const word of ["BigInt", "value.big", "Map", "undefined", "base64", "holes", "cycle"])
    expect(stderr).toContain(word);
});

test.each([[["show"]], [["show", "--json"]]])("%j refuses a small payload that expands without end", (args) => {
  const doubled = Array.from({ length: 40 }).reduce((inner) => [inner, inner], []);
  expect(run(args, serialize(doubled))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("shares too much"),
  });
});

test("show needs none of the user's classes", () => {
  expect(run(["show"], golden("annex-1/types")).stdout).toBe("[ Point { x: 1 }, URL { value: 'a:b' } ]\n");
});

describe("convert", () => {
  const converted = (name, version) => run(["convert", "--max-version", version, "--to", "hex"], golden(name));

  test("from JSON, with a warning for a number that changes", () => {
    const path = newPath();
    expect(run(["convert", "-o", path], '\ufeff{"a": 1,\r\n"b": "x", "c": null}')).toMatchObject({
      status: 0,
      stderr: "",
    });
    expect(readFileSync(path)).toEqual(FLAT);
    expect(run(["convert", "--to", "base64"], '["\\"99999999999999999", 9007199254740993]').stderr).toContain(
      "9007199254740993 does not fit",
    );
  });

  test.each([
    ["v15/cause-buffer-order", "16", "v16/cause-buffer-order", /^$/],
    ["v13/view-window", "14", "v14/view-window", /^$/],
    ["v14-host/key-hmac", "15", "v14-host/key-hmac", /^$/],
    ["v15/cause-number", "14", "v14/error-bare", /no causes: 1 dropped/],
    ["v14/buffer", "13", "v13/buffer", /become Uint8Arrays/],
    ["annex-1/error-code", "13", "v13/error-bare", /only rich mode holds/],
  ])("%s to version %s", (from, version, to, warning) => {
    expect(converted(from, version)).toMatchObject({
      status: 0,
      stdout: `${toHex(golden(to))}\n`,
      stderr: expect.stringMatching(warning),
    });
  });
});

describe("a log", () => {
  const bytes = Buffer.from(golden("log-1/journal"));

  test("is shown a record at a time, with a warning for a torn tail", () => {
    const { status, stdout, stderr } = run(["show", "--json", fileWith(bytes.subarray(0, -1))]);
    expect(status).toBe(0);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).type),
    ).toEqual(["turn", "note"]);
    expect(stderr).toContain("not a whole record");
  });

  test("is inspected up to its damage", () => {
    expect(run(["inspect"], toHex(bytes)).stdout).toContain("record #2");
    const damaged = Buffer.from(bytes).fill(0, bytes.indexOf("note"), bytes.indexOf("note") + 1);
    const { status, stdout, stderr } = run(["inspect"], damaged);
    expect(status).toBe(1);
    expect(stdout).toContain("record #0");
    expect(stdout).not.toContain("record #1");
    expect(stderr).toContain("CORRUPT");
  });
});

test.each([undefined, "hex", "base64"])(
  "a stream of frames is shown a value at a time, up to its fault (%s)",
  (form) => {
    const bytes = Buffer.from(`02050000000e000000070441000000${toHex(golden("v14/buffer").subarray(5))}0205`, "hex");
    expect(run(["show"], form ? bytes.toString(form) : bytes)).toMatchObject({
      status: 1,
      stdout: "1\n<Buffer 01 02>\n",
      stderr: expect.stringContaining("TRUNCATED"),
    });
  },
);

test("a frame whose length puts zeros where UTF-16 has them is still binary", () => {
  const text = "x".repeat(247);
  const frame = Buffer.concat([Buffer.from("02000100000e00000010f7000080", "hex"), Buffer.from(text)]);
  expect(run(["show"], frame)).toMatchObject({ status: 0, stdout: `'${text}'\n` });
  expect(run(["show"], Buffer.from("0e00000007", "utf16le")).stderr).toContain("save it as UTF-8");
});

test("a Map or Set with a property named like one of its methods is shown and converted", () => {
  const input = serialize([Object.assign(new Map([[1, 2]]), { keys: 3 }), Object.assign(new Set([4]), { values: 5 })]);
  expect(run(["show"], input)).toMatchObject({
    status: 0,
    stdout: "[ Map(1) { 1 => 2, keys: 3 }, Set(1) { 4, values: 5 } ]\n",
  });
  expect(run(["convert", "--format", "v8", "--to", "hex"], input)).toMatchObject({
    status: 0,
    stderr: "clonewire: V8's format holds no properties of a Map or Set: 2 dropped\n",
  });
});

test("a line break after a raw payload, as redis-cli prints one, is no part of it", () => {
  const shown = (value, end) => run(["show"], Buffer.concat([serialize(value), Buffer.from(end)])).stdout;
  expect([shown([1], "\n"), shown([1], "\r\n"), shown("a\n", ""), shown("a\r", "\n"), shown([1], "x\n")]).toEqual([
    "[ 1 ]\n",
    "[ 1 ]\n",
    "'a\\n'\n",
    "'a\\r'\n",
    "",
  ]);
});
