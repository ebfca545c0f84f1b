import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readLog } from "../../../src/log.ts";
import { salvage } from "../../../src/storage/log/salvage.ts";
import { failure, logWith, tempPaths } from "../../support/files.mjs";
import { drain } from "../../support/iterables.mjs";
import { LARGE } from "../../support/large.mjs";

const newPath = tempPaths();

async function salvaged(bytes) {
  const [path, copy, gaps] = [newPath(), newPath(), []];
  writeFileSync(path, bytes);
  const count = await salvage(path, copy, (gap) => gaps.push(gap));
  const values = await drain(readLog(copy));
  expect([count, readFileSync(path).equals(bytes)]).toEqual([values.length, true]);
  return { values, gaps };
}

test("a flipped bit costs only its own record, even one that holds a log", LARGE, async () => {
  const inner = readFileSync((await logWith(newPath(), ["inner", "inner"])).path);
  const values = [0, new Uint8Array(inner), "two", 3];
  const { path, positions } = await logWith(newPath(), values);
  const whole = readFileSync(path);
  expect(await salvaged(whole)).toEqual({ values, gaps: [] });
  const parts = [{ offset: 0, next: 12 }, ...positions, { offset: positions[3].next, next: whole.length }];
  for (const [i, { offset, next }] of parts.entries()) {
    for (let at = offset; at < next; at += at < offset + 8 ? 1 : 5) {
      expect(await salvaged(Buffer.from(whole).fill(whole[at] ^ 0x10, at, at + 1)), `${at}`).toEqual({
        values: values.filter((_, index) => index !== i - 1),
        gaps: [{ offset, byteLength: next - offset, recordsBefore: Math.max(i - 1, 0) }],
      });
    }
  }
});

test.each([0, 3, 600_000])("records are found after bytes were lost, with %i zeros in their place", async (zeros) => {
  const { path, positions } = await logWith(newPath(), [0, "x".repeat(100), 2, 3, 4]);
  const whole = readFileSync(path);
  const pieces = [
    whole.subarray(0, positions[1].offset + 20),
    Buffer.alloc(zeros),
    whole.subarray(positions[1].next - 20, -15),
  ];
  const { values, gaps } = await salvaged(Buffer.concat(pieces));
  expect([values, gaps.map(({ recordsBefore }) => recordsBefore)]).toEqual([
    [0, 2, 3],
    [1, 3],
  ]);
});

test("no file is overwritten, and none is left of what is no log", async () => {
  const { path } = await logWith(newPath(), [1]);
  expect((await failure(salvage(path, path, () => {}))).code).toBe("EEXIST");
  expect(await drain(readLog(path))).toEqual([1]);
  const copy = newPath();
  writeFileSync(path, "some other file altogether");
  expect([(await failure(salvage(path, copy, () => {}))).code, existsSync(copy)]).toEqual(["NOT_A_LOG", false]);
});

test("no offset of the damaged log leads to a record of the copy", async () => {
  const { path, positions } = await logWith(newPath(), [0, 1, 2, 3, 4, 5]);
  const copy = newPath();
  writeFileSync(path, readFileSync(path).fill(9, positions[0].next - 1, positions[0].next));
  await salvage(path, copy, () => {});
  for (const { offset } of positions)
    expect((await failure(drain(readLog(copy, { from: offset })))).code).toBe("BAD_OFFSET");
});

test.each([
  ["whole", (inner) => inner, 30],
  ["without its seal", (inner) => inner.subarray(0, -12), 30],
  ["that ends where the file is cut", (inner) => inner, 0],
  ["that is cut in its last record", (inner) => inner, -20],
  ["without its header", (inner) => inner.subarray(12), 30],
  ["with only its records", (inner) => inner.subarray(12, -12), 30],
])("a torn last record gives nothing of a log inside it, %s", async (_, partOf, bytesAfter) => {
  const inner = partOf(readFileSync((await logWith(newPath(), ["inner", "inner", "inner"])).path));
  const { path, positions } = await logWith(newPath(), ["own", [inner, "x".repeat(99)]]);
  const whole = readFileSync(path);
  const torn = whole.subarray(0, whole.lastIndexOf(inner) + inner.length + bytesAfter);
  const { offset } = positions[1];
  expect(await salvaged(torn)).toEqual({
    values: ["own"],
    gaps: [{ offset, byteLength: torn.length - offset, recordsBefore: 1 }],
  });
});

test("a log inside a record whose start is wiped out is not copied, but one that follows the log is", async () => {
  const inner = readFileSync((await logWith(newPath(), ["inner", "inner"])).path);
  const { path, positions } = await logWith(newPath(), [0, inner, 2]);
  const whole = readFileSync(path);
  for (const length of [8, 36])
    expect(
      (await salvaged(Buffer.from(whole).fill(0, positions[1].offset, positions[1].offset + length))).values,
    ).toEqual([0, 2]);
  expect((await salvaged(Buffer.concat([inner, inner]))).values).toHaveLength(4);
});

test.each(["\n", "\0".repeat(40)])("bytes after the seal cost no record (%#)", async (added) => {
  const { path, positions } = await logWith(newPath(), [0, 1, 2, 3]);
  const damaged = readFileSync(path).fill(0, positions[1].offset, positions[1].next);
  expect((await salvaged(Buffer.concat([damaged, Buffer.from(added)]))).values).toEqual([0, 2, 3]);
});

test("nor does a torn record give the rest of an inner log after a page that was never written", async () => {
  const inner = readFileSync((await logWith(newPath(), Array(60).fill("inner".repeat(9)))).path);
  const whole = readFileSync((await logWith(newPath(), ["own", inner])).path);
  expect((await salvaged(whole.subarray(0, 3000).fill(0, 1024, 1536))).values).toEqual(["own"]);
});
