import { appendFileSync, readFileSync, renameSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openLog, readLog, readRecords } from "../../../src/log.ts";
import { failure, logWith, tempPaths } from "../../support/files.mjs";
import { drain } from "../../support/iterables.mjs";
import { outcome } from "../../support/live.mjs";
import { followerHasLooked, polling } from "../follower.ts";

const newPath = tempPaths();
const nextOf = async (records) => (await records.next()).value;

describe("offsets", () => {
  test("those of appends, alone and in batches, are those that are read, and reading resumes at each", async () => {
    const { path, positions } = await logWith(newPath(), [0, 1, "two", 3, 4]);
    const records = await drain(readRecords(path));
    expect(records).toEqual([0, 1, "two", 3, 4].map((value, i) => ({ value, ...positions[i] })));
    expect(positions[0]).toEqual({ offset: 12, next: 12 + 12 + 6 });
    for (const [i, from] of [0, ...positions.map(({ next }) => next)].entries())
      expect(await drain(readRecords(path, { from }))).toEqual(records.slice(i));
  });

  test.each([0, 5])(
    "no other offset is taken, even in a log that holds a log, with %i torn bytes",
    async (tornBytes) => {
      const inner = readFileSync((await logWith(newPath(), ["inner", "inner"])).path);
      const { path, positions } = await logWith(newPath(), [inner.subarray(0, -12), 1, new Uint8Array(inner)]);
      if (tornBytes > 0) truncateSync(path, positions[2].next + tornBytes);
      const starts = [0, 12, ...positions.map(({ next }) => next)];
      const { size } = statSync(path);
      for (let from = 1; from < size + 3; from++) {
        if (starts.includes(from) || (tornBytes > 0 && from === size)) continue;
        expect(await outcome(readLog(path, { from })), `${from}`).toMatchObject({
          items: [],
          error: { code: "BAD_OFFSET" },
        });
      }
      expect((await failure(drain(readLog(path, { from: -1 })))).name).toBe("RangeError");
    },
  );

  test("reading page by page does not check the rest of the file for each page", async () => {
    const { path } = await logWith(newPath(), Array(20).fill(new Uint8Array(300_000)));
    const handle = await open(path);
    await handle.close();
    const read = vi.spyOn(Object.getPrototypeOf(handle), "read");
    onTestFinished(() => read.mockRestore());
    for (let page = 0, from = 0; page < 20; page++) {
      const records = readRecords(path, { from });
      from = (await nextOf(records)).next;
      await records.return();
    }
    const reads = await Promise.all(read.mock.results.map(({ value }) => value));
    const bytesRead = reads.reduce((sum, each) => sum + each.bytesRead, 0);
    expect(bytesRead).toBeGreaterThan(20 * 300_000);
    expect(bytesRead).toBeLessThan(4 * statSync(path).size);
  });

  test("what lies before is not read, and damage after is still reported", async () => {
    const { path, positions } = await logWith(newPath(), [0, 1, 2, 3, 4]);
    const bytes = readFileSync(path).fill(7, 12, positions[1].next);
    writeFileSync(path, bytes);
    expect(await drain(readLog(path, { from: positions[1].next }))).toEqual([2, 3, 4]);
    writeFileSync(path, bytes.fill(7, positions[3].offset, positions[3].next));
    expect(await outcome(readLog(path, { from: positions[1].next }))).toMatchObject({
      items: [2],
      error: { code: "CORRUPT", message: expect.stringContaining("clonewire salvage") },
    });
  });
});

describe("following", () => {
  test("gives each record once, from an empty file on, across batches, seals, torn tails and reopenings", async () => {
    const path = newPath();
    writeFileSync(path, "");
    const controller = new AbortController();
    const seen = [];
    const following = (async () => {
      for await (const value of readLog(path, { follow: true, signal: controller.signal })) seen.push(value);
    })();
    let count = 0;
    for (const sizes of [[1, 1], [3, 1, 4], [1]]) {
      const log = await openLog(path);
      for (const length of sizes) await Promise.all(Array.from({ length }, () => log.append(count++)));
      await log.close();
      appendFileSync(path, "torn");
      await followerHasLooked();
    }
    controller.abort();
    await following;
    expect(seen).toEqual(Array.from({ length: count }, (_, i) => i));
  });

  test("waits at the end of the file, is woken by a change and not by its timer, and break ends it", async () => {
    polling.isOn = false;
    onTestFinished(() => {
      polling.isOn = true;
    });
    const { path, positions } = await logWith(newPath(), [0, 1, 2]);
    const records = readLog(path, { from: positions[2].next, follow: true });
    const next = nextOf(records);
    await followerHasLooked();
    await logWith(path, ["later"]);
    expect([await next, await records.return()]).toEqual(["later", { done: true, value: undefined }]);
  });

  test.each([
    ["is cut off", ["a"], 1],
    ["gives way to another of its size", ["a", "B", "c", "d"], 1],
    ["gives way to a longer one", ["a", "b", "longer", "d"], 2],
  ])("fails if a delivered record %s", async (_, values, undone) => {
    const { path, positions } = await logWith(newPath(), ["a", "b", "c"]);
    const records = readLog(path, { follow: true });
    for (const value of "abc") expect(await nextOf(records)).toBe(value);
    writeFileSync(path, readFileSync((await logWith(newPath(), values)).path));
    expect(await failure(records.next())).toMatchObject({ code: "UNDONE", offset: positions[undone].offset });
  });

  test("gives nothing that was written after a record was undone, even in the middle of a pass", async () => {
    // Each is too large to be read together with the next.
    const large = (letters) => [...letters].map((letter) => letter.repeat(300_000));
    const { path, positions } = await logWith(newPath(), large("ab"));
    const records = readLog(path, { follow: true });
    await records.next();
    writeFileSync(path, readFileSync((await logWith(newPath(), large("cd"))).path));
    expect(await failure(records.next())).toMatchObject({ code: "UNDONE", offset: positions[0].offset });
  });

  test.each([rmSync, (path) => renameSync(path, newPath())])(
    "reads a file to its end before it reports it gone: %#",
    async (remove) => {
      const { path } = await logWith(newPath(), [0]);
      const records = readLog(path, { follow: true });
      await records.next();
      await logWith(path, [1]);
      remove(path);
      await logWith(path, ["new"]);
      expect(await outcome(records)).toMatchObject({ items: [1], error: { code: "REPLACED" } });
    },
  );

  test("fails at damage", async () => {
    const { path, positions } = await logWith(newPath(), [0, 1, 2]);
    writeFileSync(path, readFileSync(path).fill(7, positions[1].offset, positions[1].next));
    expect(await outcome(readLog(path, { follow: true }))).toMatchObject({ items: [0], error: { code: "CORRUPT" } });
  });
});

test("damage to the last record of a closed log is no torn tail", async () => {
  const path = newPath();
  const log = await openLog(path);
  await Promise.all([0, 1, 2].map((value) => log.append(value)));
  const { offset, next } = await log.appendRecord("last");
  await log.close();
  const whole = readFileSync(path);
  for (let at = offset; at < next; at++) {
    writeFileSync(path, Buffer.from(whole).fill(whole[at] ^ 1, at, at + 1));
    expect(await failure(openLog(path))).toMatchObject({ code: "CORRUPT", offset });
  }
});

test("many valid heads with bad bodies are damage, and no torn tail", async () => {
  const {
    path,
    positions: [{ offset }],
  } = await logWith(newPath(), ["x".repeat(1000)]);
  const bytes = readFileSync(path);
  const head = bytes.subarray(offset, offset + 8);
  writeFileSync(path, Buffer.concat([bytes.subarray(0, offset), ...Array(500).fill(head)]));
  expect(await failure(drain(readLog(path)))).toMatchObject({ code: "CORRUPT", offset });
});

test("with no option, a record keeps an Error's code and loses its credentials", async () => {
  const { path } = await logWith(newPath(), [Object.assign(new Error("m"), { code: "E", token: "SECRET" })]);
  expect({ ...(await drain(readLog(path)))[0] }).toEqual({ code: "E", token: "[redacted]" });
  expect(readFileSync(path).includes("SECRET")).toBe(false);
});

test("a follower that starts after a record hears if that is undone", async () => {
  const { path, positions } = await logWith(newPath(), ["a", "b"]);
  const ending = failure(readLog(path, { from: positions[1].next, follow: true }).next());
  await followerHasLooked();
  writeFileSync(path, readFileSync((await logWith(newPath(), ["a", "c", "d"])).path));
  expect((await ending).code).toBe("UNDONE");
});

test("rich mode's options are taken directly", async () => {
  class Point {}
  const { path } = await logWith(newPath(), [new Point()], { types: { Point } });
  expect(await drain(readLog(path, { types: { Point } }))).toStrictEqual([new Point()]);
});
