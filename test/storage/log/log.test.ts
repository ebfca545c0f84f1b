import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import * as core from "../../../src/index.ts";
import { openLog, readLog } from "../../../src/log.ts";
import { createCodec } from "../../../src/rich.ts";
import { RecordCodec } from "../../../src/storage/log/records.ts";
import { LogWriter } from "../../../src/storage/log/writer.ts";
import { expectSameBytes } from "../../support/assertions.mjs";
import { dump, golden } from "../../support/bytes.mjs";
import { cases, causeCases } from "../../support/cases.mjs";
import { failure, faultyFile, logWith, tempPaths, upgraded } from "../../support/files.mjs";
import { drain } from "../../support/iterables.mjs";
import { LARGE } from "../../support/large.mjs";
import { Point } from "../../support/rich-cases.mjs";
import { snapshot } from "../../support/snapshot.mjs";

const newPath = tempPaths();
const WHOLE = Buffer.from(golden("log-1/log"));
const VALUES = [cases["object-flat"](), cases.buffer(), causeCases["cause-number"]()];
/** Where the header and each record end. */
const ENDS = [12, 12 + 12 + 32, 56 + 12 + 70, 138 + 12 + 28];

function fileWith(bytes) {
  const path = newPath();
  writeFileSync(path, bytes);
  return path;
}

async function expectRefused(bytes, fault, options = {}) {
  const path = fileWith(bytes);
  expect(await failure(openLog(path, options))).toMatchObject(fault);
  expectSameBytes(readFileSync(path), bytes);
  expect(readdirSync(dirname(path)).filter((name) => /\.lock|\.sock/.test(name))).toEqual([]);
  const values = [];
  const read = async () => {
    for await (const value of readLog(path, options)) values.push(value);
  };
  expect(await failure(read())).toMatchObject(fault);
  return values;
}

/** Such a record stops a reader, and stays as it is while a writer appends after it. */
async function expectUnreadable(record, codec) {
  const bytes = Buffer.concat([WHOLE, record]);
  const { path } = await logWith(fileWith(bytes), ["later"], { codec });
  expectSameBytes(readFileSync(path).subarray(12, bytes.length), bytes.subarray(12));
  expect(await failure(drain(readLog(path, { codec })))).toMatchObject({ code: "UNREADABLE", offset: WHOLE.length });
  expect(await drain(readLog(path, { codec, from: bytes.length }))).toEqual(["later"]);
}

test("the golden log is written and read", async () => {
  const path = newPath();
  const log = await openLog(path, { codec: core });
  for (const value of VALUES) await log.append(value);
  await Promise.all([log.close(), log.close()]);
  expect(dump(readFileSync(path))).toBe(dump(upgraded(WHOLE)));
  expect(snapshot(await drain(readLog(fileWith(WHOLE))))).toBe(snapshot(VALUES));
  expect((await failure(log.append(1))).code).toBe("NOT_WRITTEN");
});

test("a log cut at any byte, or padded with zeros, keeps exactly its whole records", LARGE, async () => {
  const padded = [1, 8, 13, 300_000].map((count) => Buffer.concat([WHOLE, Buffer.alloc(count)]));
  for (const bytes of [
    ...Array.from({ length: WHOLE.length + 1 }, (_, length) => WHOLE.subarray(0, length)),
    ...padded,
  ]) {
    const kept = ENDS.filter((end) => end <= bytes.length);
    const offset = kept.at(-1) ?? 0;
    const tail = offset === bytes.length ? undefined : { offset, byteLength: bytes.length - offset };
    const survivors = VALUES.slice(0, Math.max(kept.length - 1, 0));
    const path = fileWith(bytes);
    const seen = [];
    expect(snapshot(await drain(readLog(path, { onTornTail: (each) => seen.push(each) })))).toBe(snapshot(survivors));
    const log = await openLog(path);
    expect(log.tornTail).toEqual(tail && { ...tail, savedTo: expect.stringContaining(path) });
    if (tail) expectSameBytes(readFileSync(log.tornTail.savedTo), bytes.subarray(offset));
    expect(seen[0]).toEqual(tail);
    await log.append("new");
    await log.close();
    expect(snapshot(await drain(readLog(path)))).toBe(snapshot([...survivors, "new"]));
  }
});

test("damage in the middle, or to the header, is refused and left alone", LARGE, async () => {
  for (let at = 0; at < ENDS[2]; at = at === 11 ? ENDS[1] : at + 1) {
    const bytes = Buffer.from(WHOLE);
    bytes[at] ^= 0xff;
    const fault =
      at < 12 ? { code: at < 8 ? "NOT_A_LOG" : "UNSUPPORTED_VERSION" } : { code: "CORRUPT", offset: ENDS[1] };
    expect(await expectRefused(bytes, fault)).toHaveLength(at < 12 ? 0 : 1);
  }
});

test("bytes lost from the middle, or a long damaged stretch, are no torn tail", async () => {
  const [before, after] = [WHOLE.subarray(0, ENDS[1]), WHOLE.subarray(ENDS[1] + 3)];
  for (const filler of [0, 262_140, 600_000]) {
    await expectRefused(Buffer.concat([before, Buffer.alloc(filler), after]), { code: "CORRUPT", offset: ENDS[1] });
  }
});

test("a last record that checks but does not decode is never cut", async () => {
  const garbage = new RecordCodec({ codec: { serialize: () => Uint8Array.of(14, 0, 0, 0, 0) } }).encode(0);
  await expectRefused(Buffer.concat([WHOLE, garbage]), { code: "CORRUPT", offset: WHOLE.length });
  await expectRefused(WHOLE, { code: "LIMIT", offset: ENDS[1] }, { maxBytes: 69 });
  const point = new RecordCodec({ codec: createCodec({ types: { Point } }) }).encode(new Point());
  await expectUnreadable(point, createCodec());
});

test("a type's decode that throws is no damage", async () => {
  const withDecode = (decode) => createCodec({ types: { Point: { class: Point, encode: () => 1, decode } } });
  const record = new RecordCodec({ codec: withDecode(() => new Point()) }).encode(new Point());
  const codec = withDecode(() => JSON.parse("{"));
  await expectUnreadable(record, codec);
});

test("a value that cannot be stored, or read back, leaves the file alone", async () => {
  const path = fileWith(WHOLE);
  const codec = createCodec({ types: { URL: { class: URL, encode: () => "", decode: (href) => new URL(href) } } });
  const log = await openLog(path, { codec, maxBytes: 200 });
  for (const value of [() => {}, "x".repeat(200), new URL("a:b")]) {
    const error = await failure(log.append(value));
    expect(error.code).toBe("NOT_WRITTEN");
    expect(error.cause).toBeInstanceOf(Error);
  }
  await log.close();
  expectSameBytes(readFileSync(path), upgraded(WHOLE));
});

test("appends capture their value, keep their order, and outgrow the read window", async () => {
  const path = newPath();
  const log = await openLog(path, { codec: createCodec() });
  const error = new Error("m");
  const sizes = [10, 700_000, 200_000, 200_000, 10];
  await Promise.all(sizes.map((size) => log.append(Object.assign(error, { data: Buffer.alloc(size) }))));
  expect((await drain(readLog(path, { codec: createCodec() }))).map(({ data }) => data.length)).toEqual(sizes);
  await log.close();
});

test("a short write is continued, and a failed fsync is rolled back rather than repeated", async () => {
  const [path, disk] = [newPath(), faultyFile()];
  const log = await LogWriter.open(path, {}, disk);
  disk.plan({ write: ["half"] });
  await log.append("short");
  disk.calls.length = 0;
  disk.plan({ sync: ["EIO"] });
  expect(await failure(log.append("lost"))).toMatchObject({ code: "NOT_WRITTEN", cause: { code: "EIO" } });
  expect(disk.calls).toEqual(["write", "sync", "truncate", "sync", "write"]);
  disk.plan({ sync: ["EIO", "ENOSPC"] });
  const [doubtful, queued] = await Promise.all([failure(log.append("doubtful")), failure(log.append("queued"))]);
  expect([doubtful.code, queued.code, ...doubtful.cause.errors.map(({ code }) => code)]).toEqual([
    "INDETERMINATE",
    "NOT_WRITTEN",
    "EIO",
    "ENOSPC",
  ]);
  await log.close();
  expect(await drain(readLog(path))).toEqual(["short"]);
});

test("reopening rewrites and syncs the last record, and fails, unlocked, if it cannot", async () => {
  const [path, disk] = [fileWith(WHOLE), faultyFile()];
  disk.plan({ sync: ["EIO"] });
  expect((await failure(LogWriter.open(path, {}, disk))).code).toBe("EIO");
  expect(disk.calls).toEqual(["write", "sync", "close"]);
  expectSameBytes(readFileSync(path), WHOLE);
  expect(existsSync(`${path}.lock`), "the lock").toBe(false);
});

test("a symbolic link leads to the same lock", async () => {
  const [path, link] = [newPath(), newPath()];
  const log = await openLog(path);
  symlinkSync(path, link);
  expect((await failure(openLog(link))).code).toBe("LOCKED");
  await log.close();
});

test("a header of zeros, as a crash can leave, is an empty log, but not with anything after it", async () => {
  const path = fileWith(Buffer.alloc(12));
  expect(await drain(readLog(path))).toEqual([]);
  const log = await openLog(path);
  await log.append(1);
  await log[Symbol.asyncDispose]();
  expect(await drain(readLog(path))).toEqual([1]);
  await expectRefused(Buffer.from(WHOLE).fill(0, 0, 12), { code: "NOT_A_LOG" });
});

test.each([
  ["truncated", (path) => truncateSync(path, 0)],
  ["truncated", (path) => truncateSync(path, ENDS[1])],
  ["has written to", (path) => appendFileSync(path, "x")],
  ["deleted", (path) => rmSync(path)],
])("an append fails and says so if someone %s the file under its writer (%#)", async (words, change) => {
  const path = fileWith(WHOLE);
  const log = await openLog(path);
  change(path);
  expect(await failure(log.append(1))).toMatchObject({ code: "NOT_WRITTEN", message: expect.stringContaining(words) });
  expect((await failure(log.append(2))).code).toBe("NOT_WRITTEN");
  await log.close();
  await (await openLog(path)).close();
});

test('with binary: "view", each value keeps its bytes while reading goes on', async () => {
  const path = newPath();
  const log = await openLog(path, { tree: true });
  await Promise.all([1, 2, 3, 4].map((byte) => log.append(Buffer.alloc(200_000, byte))));
  await log.close();
  const values = await drain(readLog(path, { binary: "view" }));
  expect(values.map((data) => data.at(-1))).toEqual([1, 2, 3, 4]);
  expect(values[0].byteOffset).toBeGreaterThan(0);
});

test.each([
  ["new", () => newPath()],
  ["of version 1", () => fileWith(WHOLE)],
])("in a closed log that was %s, no flipped bit in the last record passes for a torn tail", async (_, make) => {
  const path = make();
  const log = await openLog(path);
  await log.append("first");
  const { offset, next } = await log.appendRecord("last");
  await log.close();
  for (let at = offset; at < next; at++) {
    const bytes = readFileSync(path);
    bytes[at] ^= 1 << (at % 8);
    await expectRefused(bytes, { code: "CORRUPT", offset });
  }
});

test.each([
  [undefined, 0o600],
  [0o660, 0o660],
])("with the mode %s, a new log and all beside it get %i", async (mode, expected) => {
  const folder = newPath();
  mkdirSync(folder);
  const path = `${folder}/log`;
  await (await openLog(path, { mode })).close();
  appendFileSync(path, "torn");
  const log = await openLog(path, { mode: 0o666 });
  const modes = readdirSync(folder, { recursive: true }).map((name) => statSync(`${folder}/${name}`).mode & 0o666);
  await log.close();
  expect(modes).toEqual(Array(5).fill(expected));
});

test("a log of release 0.4.0, whose records are compact payloads, is read", async () => {
  const path = newPath();
  writeFileSync(path, golden("release-0.4.0/log"));
  expect(await drain(readLog(path))).toEqual([
    { id: 1, tags: new Set(["a"]), link: new URL("a:b") },
    new Map([[Buffer.from("hi"), 2n]]),
  ]);
});
