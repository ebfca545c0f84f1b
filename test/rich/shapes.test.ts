// The option `shapes`: lists of keys that both ends know.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { importRelease } from "../../scripts/releases.ts";
import { load, save } from "../../src/file.ts";
import { openJournal } from "../../src/journal.ts";
import { deserializeLive, serializeLive } from "../../src/live.ts";
import { readLog } from "../../src/log.ts";
import { createCodec, deserialize, serialize, shapesOf } from "../../src/rich.ts";
import { DeserializeStream, SerializeStream } from "../../src/stream.ts";
import { dump, fromHex, golden, thrown } from "../support/bytes.mjs";
import { failure, logWith, tempPaths } from "../support/files.mjs";
import { drain, first } from "../support/iterables.mjs";
import { each } from "../support/live.mjs";
import { ROOT } from "../support/programs.mjs";

const newPath = tempPaths();
const release = await importRelease("rich");
class Row {
  id = 1;
  tag = "";
}
const shapes = [["customerId", "displayName"]];
const row = { customerId: 7n, displayName: "Ann" };

test.each([
  ["rows", [1, 2].map((id) => ({ id, tag: "a" }))],
  ["mixed", { other: { "€": 1, "": 2 }, next: { other: 3, next: 4 } }],
  ["instance", new Row()],
])("golden %s", (name, value) => {
  const codec = createCodec({
    types: { Row },
    shapes: [
      ["€", ""],
      ["id", "tag"],
    ],
  });
  const bytes = golden(`compact-2/${name}`);
  expect(dump(codec.serialize(value))).toBe(dump(bytes));
  expect(codec.deserialize(bytes)).toStrictEqual(value);
  for (let end = 0; end < bytes.length; end++)
    expect(thrown(() => codec.deserialize(bytes.subarray(0, end))).code).toBe("TRUNCATED");
  expect(thrown(() => codec.deserialize(bytes.with(1, 1))).code).toBe("MALFORMED");
  expect(thrown(() => release.deserialize(bytes)).code).toBe("UNSUPPORTED_VERSION");
});

test("a reader with any of the writer's lists, in any order, gives the value or UNKNOWN_SHAPE", async () => {
  const key = fc.constantFrom("a", "b", "ab", "", "0", "7", "__proto__", "constructor", "toString", "\ud800");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      fc.string(),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(key, tie("value"), { maxKeys: 3 }),
    ),
  }));
  const cases = value.chain((sample) =>
    fc.tuple(fc.constant(sample), fc.shuffledSubarray(shapesOf(sample)), fc.shuffledSubarray(shapesOf(sample))),
  );
  const check = async ([sample, written, read]) => {
    const writer = createCodec({ shapes: written });
    const bytes = writer.serialize(sample);
    const reader = createCodec({ shapes: [["other"], ...read, ...read] });
    expect(await buffer(writer.serializeToStream(sample))).toEqual(bytes);
    if (written.length === 0) expect(bytes).toEqual(serialize(sample));
    if (written.every((list) => read.some((known) => JSON.stringify(known) === JSON.stringify(list))))
      expect(JSON.stringify(reader.deserialize(bytes))).toBe(JSON.stringify(sample));
    else expect(thrown(() => reader.deserialize(bytes)).code).toBe("UNKNOWN_SHAPE");
  };
  await fc.assert(fc.asyncProperty(cases, check), { seed: 2, numRuns: 300 });
});

test("a payload that names no list stays readable by 0.4, and a stream has the same bytes wherever the first list is", async () => {
  const codec = createCodec({ shapes });
  const reordered = { displayName: "Ann", customerId: 7n };
  expect(release.deserialize(codec.serialize(reordered))).toEqual(reordered);
  for (const long of ["x".repeat(1e5), Buffer.alloc(1e5), Array.from({ length: 5e4 }, (_, i) => i)])
    for (const value of [
      [long, row],
      [row, long, { ...row }],
    ]) {
      const bytes = codec.serialize(value);
      expect(bytes.equals(await buffer(codec.serializeToStream(value, { immutable: true })))).toBe(true);
      expect((await codec.deserializeAsync(bytes)).at(-1)).toEqual(row);
    }
});

test("two codecs, and a call inside a call, do not share their lists", () => {
  const codec = createCodec({ shapes });
  let inner = Buffer.of();
  const outer = codec.serialize([
    row,
    {
      get n() {
        inner = serialize(row);
        return 1;
      },
    },
    { ...row },
  ]);
  expect([deserialize(inner), codec.deserialize(outer), deserialize(serialize(row))]).toEqual([
    row,
    [row, { n: 1 }, row],
    row,
  ]);
});

describe("the option", () => {
  test("is refused if two lists have one hash, and a list of that hash is not taken for the other", () => {
    const [known, other] = ["ke7f2e1bf", "k3dd5ba4a"];
    expect(() => createCodec({ shapes: [[known], [other]] })).toThrow(/\["ke7f2e1bf"\] and \["k3dd5ba4a"\].*same hash/);
    expect(deserialize(serialize({ [other]: 1 }, { shapes: [[known]] }))).toEqual({ [other]: 1 });
  });

  test.each([[["id"]], [[[1]]], [[["a", "a"]]], [[["k".repeat(65)]]], [new Array(1)], [[new Array(1)]]])(
    "is refused as %j",
    (bad) => expect(() => createCodec({ shapes: bad })).toThrow(/shapes\[0\]/),
  );

  test("is copied", () => {
    const lists = [["a"]];
    const codec = createCodec({ shapes: lists });
    const bytes = codec.serialize({ a: 1 });
    lists[0][0] = "b";
    expect(codec.deserialize(bytes)).toEqual({ a: 1 });
  });
});

test("shapesOf gives each list once, from any depth, and none that could not be used", () => {
  const cycle = { self: undefined };
  cycle.self = cycle;
  const samples = [
    [row, { ...row }],
    new Map([[{ k: 1 }, new Set([new Row()])]]),
    cycle,
    {},
    new Date(),
    { ["k".repeat(65)]: 1 },
  ];
  expect(shapesOf(...samples).sort()).toEqual([...shapes, ["id", "tag"], ["k"], ["self"]]);
});

const streamed = (value, options) =>
  buffer(ReadableStream.from([value]).pipeThrough(new SerializeStream({ codec: createCodec(options) })));
const fileOf = (bytes) => {
  const path = newPath();
  writeFileSync(path, bytes);
  return path;
};

describe.each([
  [
    "text",
    (options) => Buffer.from(createCodec(options).stringify(row)),
    (bytes, options) => createCodec(options).parse(`${bytes}`),
  ],
  [
    "a file",
    async (options, path = newPath()) => save(path, row, options).then(() => readFileSync(path)),
    (bytes, options) => load(fileOf(bytes), options),
  ],
  [
    "a log",
    async (options, path = newPath()) => logWith(path, [row], options).then(() => readFileSync(path)),
    async (bytes, options) => (await drain(readLog(fileOf(bytes), options)))[0],
  ],
  [
    "a stream",
    (options) => streamed(row, options),
    (bytes, options) =>
      first(ReadableStream.from([bytes]).pipeThrough(new DeserializeStream({ codec: createCodec(options) }))),
  ],
  [
    "a live value",
    (options) => buffer(serializeLive(each(row, row), options)),
    async (bytes, options) => (await drain(await deserializeLive(each(bytes), options)))[1],
  ],
])("%s", (way, write, read) => {
  test("names the list, and needs it to be read", async () => {
    const bytes = await write({ shapes });
    expect([bytes.includes("displayName"), await read(bytes, { shapes })]).toEqual([false, row]);
    const error = await failure((async () => read(bytes, {}))());
    expect((error.cause ?? error).code).toBe("UNKNOWN_SHAPE");
  });

  test.skipIf(way === "a live value")("is listed by the command without the list, and shown with it", async () => {
    const path = fileOf(await write({ shapes }));
    const run = (...args) => spawnSync(process.execPath, [`${ROOT}dist/bin.js`, ...args, path], { encoding: "utf8" });
    expect(run("inspect")).toMatchObject({ status: 0, stdout: expect.stringContaining("'#2': Text 'Ann'") });
    expect(run("show")).toMatchObject({ status: 1, stderr: expect.stringMatching(/UNKNOWN_SHAPE.*--shapes/s) });
    expect(run("show", "--shapes", fileOf(JSON.stringify(shapes))).stdout).toBe(
      "{ customerId: 7n, displayName: 'Ann' }\n",
    );
  });
});

test("a connection declares a known list by its name", async () => {
  const bytes = await streamed({ id: 1, tag: "a" }, { shapes: [["id", "tag"]] });
  expect(bytes.includes(Buffer.from(golden("compact-2/declaration")))).toBe(true);
});

test("a journal whose class is gone opens with its lists, and none opens or is compacted without them", async () => {
  const path = newPath();
  const journal = await openJournal(path, { shapes, types: { Row } });
  await journal.openTurn("t", [{ id: "c", input: [row, new Row()] }]);
  await journal.close();
  await (await openJournal(path, { shapes })).close();
  expect(await failure(openJournal(path, { types: { Row } }))).toMatchObject({ code: "UNREADABLE" });
});

test("so does one whose codec wraps ours", async () => {
  const codec = { serialize: (...args) => serialize(...args), deserialize: (...args) => deserialize(...args) };
  const path = newPath();
  const journal = await openJournal(path, { codec, shapes, types: { Row } });
  await journal.note([row, new Row()]);
  await journal.close();
  await expect(openJournal(path, { codec, shapes }).then((again) => again.close())).resolves.toBeUndefined();
});

test("a list with another number of keys is not taken for the one that is named", () => {
  const codec = createCodec({ shapes: [["id", "tag"]] });
  expect(thrown(() => codec.deserialize(fromHex("c1 02 0700 f9 01 ffa776b8 01 00")))).toMatchObject({
    code: "UNKNOWN_SHAPE",
    offset: 4,
  });
});
