import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as core from "../../../src/index.ts";
import { openLog, readLog } from "../../../src/log.ts";
import { openToWrite } from "../../../src/storage/log/file.ts";
import { LogWriter } from "../../../src/storage/log/writer.ts";
import { dump, golden } from "../../support/bytes.mjs";
import { cases, causeCases } from "../../support/cases.mjs";
import { failure, faultyFile, tempPaths } from "../../support/files.mjs";
import { drain } from "../../support/iterables.mjs";
import { LARGE } from "../../support/large.mjs";
import { snapshot } from "../../support/snapshot.mjs";

const newPath = tempPaths();
const times = (length, make = Number) => Array.from({ length }, (_, i) => make(i));

function fileWith(bytes) {
  const path = newPath();
  writeFileSync(path, bytes);
  return path;
}

test("the golden log of version 2 is written and read", async () => {
  const values = [cases["object-flat"](), cases.buffer(), causeCases["cause-number"]()];
  const path = newPath();
  const log = await openLog(path, { codec: core });
  await Promise.all([...values.map((value) => log.append(value)), log.close()]);
  expect(dump(readFileSync(path))).toBe(dump(golden("log-2/log")));
  const read = readLog(fileWith(golden("log-2/log")), { onTornTail: () => expect.unreachable() });
  expect(snapshot(await drain(read))).toBe(snapshot(values));
});

test("appenders that wait together share an fsync, also on a log of version 1", async () => {
  const [path, disk] = [fileWith(golden("log-1/log")), faultyFile()];
  const log = await LogWriter.open(path, {}, disk);
  const order = [];
  const appender = async (who) => {
    for (let i = 0; i < 10; i++) await log.append(order[order.push(`${who}.${i}`) - 1]);
  };
  await Promise.all(times(64, appender));
  await log.close();
  expect(disk.calls.filter((name) => name === "sync").length).toBeLessThan(16);
  expect((await drain(readLog(path))).slice(3)).toEqual(order);
});

test.each([
  ["NOT_WRITTEN", { write: ["half", "ENOSPC"] }],
  ["NOT_WRITTEN", { sync: ["EIO"] }],
  ["INDETERMINATE", { sync: ["EIO", "EIO"] }],
])("every record of a batch is %s after %o", async (code, faults) => {
  const [path, disk] = [fileWith(golden("log-2/log")), faultyFile()];
  const log = await LogWriter.open(path, {}, disk);
  // The first goes alone, and its write and fsync pass.
  disk.plan({ write: [undefined], sync: [undefined] });
  disk.plan(faults);
  const [, ...errors] = await Promise.all([log.append("alone"), ...times(3, (i) => failure(log.append(i)))]);
  expect(errors.map((error) => error.code)).toEqual([code, code, code]);
  const later = await log.append("later").then(
    () => ["later"],
    () => [],
  );
  expect(later).toHaveLength(code === "NOT_WRITTEN" ? 1 : 0);
  await log.close();
  expect((await drain(readLog(path))).slice(3)).toEqual(["alone", ...later]);
});

test("damage to any record of a batch that was synced is refused, in the last batch too", async () => {
  const whole = Buffer.from(golden("log-2/log"));
  for (let at = 12; at < whole.length - 12; at++) {
    const bytes = Buffer.from(whole);
    bytes[at] ^= 0x55;
    expect((await failure(drain(readLog(fileWith(bytes))))).code, `byte ${at}`).toBe("CORRUPT");
  }
});

/** A real file that notes, before each fsync, what is durable and what the cache holds. */
function watchedFile(moments, acknowledged) {
  return async (path) => {
    const file = await openToWrite(path);
    let durable = Buffer.alloc(0);
    async function sync() {
      const cached = readFileSync(path);
      moments.push({ durable, cached, acknowledged: acknowledged.length });
      await file.sync();
      durable = cached;
    }
    return { ...file, sync };
  };
}

test("after a power cut at any moment the log reopens by itself, with all that was acknowledged", LARGE, async () => {
  const [moments, acknowledged] = [[], []];
  const log = await LogWriter.open(newPath(), {}, { openFile: watchedFile(moments, acknowledged) });
  const append = (id) => log.append({ id, pad: "x".repeat((id * 37) % 90) }).then(() => acknowledged.push(id));
  let count = 0;
  for (const size of [1, 5, 1, 1, 8, 3]) await Promise.all(times(size, () => append(count++)));
  await log.close();
  // Any of the sectors that changed may have reached the disk, and the length may be the old one or the new.
  const SECTOR = 16;
  const cut = fc.tuple(
    fc.nat(moments.length - 1),
    fc.array(fc.boolean(), { minLength: 13, maxLength: 13 }),
    fc.boolean(),
  );
  const property = fc.asyncProperty(cut, async ([index, landed, hasNewLength]) => {
    const { durable, cached, acknowledged: promised } = moments[index];
    const bytes = Buffer.alloc((hasNewLength ? cached : durable).length);
    for (let at = 0; at < bytes.length; at++)
      bytes[at] = (landed[Math.floor(at / SECTOR) % 13] ? cached : durable)[at] ?? 0;
    const path = fileWith(bytes);
    const reopened = await openLog(path);
    await reopened.append({ id: "new" });
    await reopened.close();
    const ids = (await drain(readLog(path))).map(({ id }) => id);
    expect(ids).toEqual([...times(Math.max(ids.length - 1, promised)), "new"]);
  });
  await fc.assert(property, { seed: 8, numRuns: 200 });
});
