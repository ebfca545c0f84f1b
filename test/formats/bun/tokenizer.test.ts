import { expect, test } from "vitest";
import { Tag } from "../../../src/formats/bun/tags.ts";
import { tokenize } from "../../../src/formats/bun/tokenizer.ts";
import { golden, goldenNames, thrown, v14 } from "../../support/bytes.mjs";

const names = ["v13", "v14", "v14-host", "v15", "v16", "annex-1", "annex-2"].flatMap((folder) =>
  goldenNames(folder).map((name) => `${folder}/${name}`),
);

const isReadable = (name) => !name.includes("float16") || globalThis.Float16Array !== undefined;

test.each(names.filter((name) => !name.includes("6553") && isReadable(name)))(
  "accounts for every byte of %s once",
  (name) => {
    const bytes = golden(name);
    const tokens = [...tokenize(bytes, String)];
    expect([...tokens.map(({ start }) => start), bytes.length]).toEqual([0, ...tokens.map(({ end }) => end)]);
  },
);

test.each([
  ["v13/date-shared", [Tag.Object]],
  ["v14/date-shared", [Tag.Date, Tag.Object]],
  ["v14/view-and-its-buffer", [Tag.View, Tag.ArrayBuffer]],
  ["v15/cause-itself", [Tag.Error]],
])("numbers the objects of %s as the pool does", (name, tags) => {
  const referents = [...tokenize(golden(name), String)].flatMap(
    ({ text }) => Tag[text.match(/to object #\d+, the (\w+)/)?.[1]] ?? [],
  );
  expect(referents).toEqual(tags);
});

test("takes any depth, and says where it cannot go on", () => {
  const error = thrown(() => [...tokenize(v14(`${"1d".repeat(50_000)}00`), String)]);
  expect(error).toMatchObject({ code: "MALFORMED", offset: 50_004 });
});

test("gives each key and value one row, with what it holds", () => {
  const rows = [...tokenize(golden("v14/map-properties"), JSON.stringify)];
  expect(rows.map(({ start, depth, text }) => `${start} ${depth} ${text}`)).toEqual([
    "0 0 format version 14",
    "4 0 Map (object #0)",
    "5 1 One 1",
    "6 1 Int32 2",
    "11 1 properties follow",
    '12 1 "note" (string #0): String "x" (string #1)',
    "26 0 end",
  ]);
});
