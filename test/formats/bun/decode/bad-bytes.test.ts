import { expect, test } from "vitest";
import { DecodeError, deserialize } from "../../../../src/index.ts";
import * as rich from "../../../../src/rich.ts";
import * as v8 from "../../../../src/v8.ts";
import { fromHex, thrown, v14 } from "../../../support/bytes.mjs";

const u64 = (hex) => hex.padEnd(16, "0");
const view = (kind, offset, length, store = `15 ${u64("04")} 01020304`) =>
  v14(`16 ${kind} ${u64(offset)} ${u64(length)} ${store}`);
const envelope = (body) => fromHex(`ff42554e01 0e000000 ${body}`);
const NO_FIELDS = "01000000 00000000 00000000 01000000 01000000";

test.each([
  ["no bytes", new Uint8Array(0), "TRUNCATED", 0],
  ["version 12", fromHex("0c000000 07"), "UNSUPPORTED_VERSION", 0],
  ["version 17", fromHex("11000000 07"), "UNSUPPORTED_VERSION", 0],
  ["a newer envelope", fromHex("ff42554e02 0e000000 07"), "UNSUPPORTED_VERSION", 0],
  ["a second envelope", fromHex("ff42554e01 ff42554e01 0e000000 07"), "UNSUPPORTED_VERSION", 5],
  ["v8.serialize", v8.serialize({ a: 1 }), "FOREIGN_FORMAT", 0],
  ["v8.serialize, shorter than a header", v8.serialize(null), "FOREIGN_FORMAT", 0],
  ["a stray byte", v14("07 07"), "MALFORMED", 5],
  ...["00", "14", "17", "1f", "20", "22", "23", "31", "38", "f9", "fa", "fb"].map((tag) => [
    `tag ${tag}`,
    v14(`${tag} 00000000`),
    "MALFORMED",
    4,
  ]),
  ["an object reference out of range", v14("1d 13 01"), "MALFORMED", 6],
  ["a string reference out of range", v14("10 feffffff 00"), "MALFORMED", 9],
  ["an end mark for a string", v14("10 ffffffff"), "MALFORMED", 5],
  ["a Map key without a value", v14("1e 07 1f ffffffff"), "MALFORMED", 6],
  ["a giant string", v14("10 ffffff7f"), "TRUNCATED", 9],
  ["a giant BigInt", v14("2f 00 ffffffff"), "TRUNCATED", 10],
  ["a giant ArrayBuffer", v14("15 ffffffffffffff7f"), "TRUNCATED", 13],
  ["a giant maximum", v14(`36 ${u64("")} ffffffffffff0000`), "LIMIT", 13],
  ["a maximum below the length", v14(`36 ${u64("01")} ${u64("")} 00`), "MALFORMED", 13],
  ["an invalid pattern", v14("12 01000080 28 00000080"), "MALFORMED", 5],
  ["invalid flags", v14("12 01000080 61 01000080 21"), "MALFORMED", 5],
  ["Error type 7", v14(`37 07 ${NO_FIELDS}`), "MALFORMED", 5],
  ["an optional-string flag of 2", v14("37 00 02000000"), "MALFORMED", 6],
  ["a cause marker of 2", fromHex(`0f000000 37 00 ${NO_FIELDS} 02`), "MALFORMED", 26],
  ["view kind 13", view("0d", "", "04"), "MALFORMED", 5],
  ["a misaligned view", view("04", "01", "02"), "MALFORMED", 4],
  ["a view of part of an element", view("04", "", "03"), "MALFORMED", 4],
  ["a view past its buffer", view("02", "02", "03"), "MALFORMED", 4],
  ["a view that tracks a fixed buffer", view("02", "", "ffffffffffffffff"), "MALFORMED", 4],
  [
    "a view of nearly the tracking length",
    view("02", "", "feffffffffffffff", `36 ${u64("")} ${u64("")}`),
    "MALFORMED",
    4,
  ],
  ["a view of a number", view("02", "", "", "07"), "MALFORMED", 22],
  ["a view of a Set", v14(`1d 16 02 ${u64("")} ${u64("")} 13 00`), "MALFORMED", 23],
  ["an envelope of a number", envelope("07"), "MALFORMED", 9],
  [
    "an envelope that lists a number",
    envelope("01 02000000 01000000 01 01000000 00000000 07 ffffffff ffffffff"),
    "MALFORMED",
    9,
  ],
  [
    "an envelope with a huge empty list",
    envelope("01 02000000 01000000 01 ffffffff ffffffff ffffffff"),
    "MALFORMED",
    9,
  ],
  [
    "a Blob that names a path",
    v14(`fe 04 ${u64("")} 00000000 00 00 ${u64("")} 01 01000000 61 00 ${u64("")}`),
    "UNSUPPORTED_TYPE",
    4,
  ],
  ["an empty certificate", v14("fd 00000000"), "MALFORMED", 4],
])("%s", (_, bytes, code, offset) => {
  const error = thrown(() => deserialize(bytes));
  expect(error).toBeInstanceOf(DecodeError);
  expect(error).toMatchObject({ name: "DecodeError", code, offset });
  expect(error.message).toContain(code === "FOREIGN_FORMAT" ? "v8.serialize" : `at byte ${offset}`);
});

test.each([
  ["an integer as a double", "0a 0000000000000040", 2],
  ["a computed NaN", "0a 000000000000f8ff", Number.NaN],
  ["Latin-1 text as 16-bit", "10 01000000 e900", "é"],
  ["an empty string in full", "10 00000080", ""],
  ["a BigInt with a zero word on top", "2f 07 02000000 0500000000000000 0000000000000000", -5n],
  ["negative zero as a BigInt", "2f 01 00000000", 0n],
  ["an empty pattern", "12 00000080 feffffff 00", /(?:)/],
])("%s is accepted, as Bun may write it", (_, hex, value) => {
  expect(deserialize(v14(hex))).toEqual(value);
});

test.each([
  ["81a16101", "not a clonewire payload"],
  ["d4724091a16101", "not a clonewire payload"],
  ["c3", "not a clonewire payload"],
  ["0e01", "not a clonewire payload"],
  ["1f8b0800", "looks compressed"],
])("the bytes %s are said to be foreign", (hex, message) => {
  for (const read of [deserialize, rich.deserialize, v8.deserialize, v8.deserializeAny])
    expect(thrown(() => read(fromHex(hex)))).toMatchObject({
      code: "FOREIGN_FORMAT",
      message: expect.stringContaining(message),
    });
});
