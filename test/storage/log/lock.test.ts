import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openJournal } from "../../../src/journal.ts";
import { openLog, readLog } from "../../../src/log.ts";
import { thisProcess } from "../../../src/storage/log/holder.ts";
import { LogWriter } from "../../../src/storage/log/writer.ts";
import { failure, faultyFile, tempPaths } from "../../support/files.mjs";
import { drain } from "../../support/iterables.mjs";
import { child } from "../../support/programs.mjs";

const newPath = tempPaths();

function start(name, path) {
  const process_ = spawn(process.execPath, [child(name), path], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: process_.stdout })[Symbol.asyncIterator]();
  return { process: process_, lines, line: async () => (await lines.next()).value, exit: once(process_, "exit") };
}

/** Lets several processes open the log at the same moment, and returns what each said. */
async function contend(path, count) {
  const contenders = Array.from({ length: count }, () => start("contender", path));
  await Promise.all(contenders.map(({ line }) => line()));
  for (const each of contenders) each.process.stdin.write("go");
  const said = await Promise.all(contenders.map(({ line }) => line()));
  for (const each of contenders) each.process.stdin.end();
  await Promise.all(contenders.map(({ exit }) => exit));
  return said;
}

function lockedBy(text) {
  const path = newPath();
  mkdirSync(`${path}.lock`);
  writeFileSync(`${path}.lock/holder`, text);
  return path;
}

test("a second writer is refused by name, until a close, even one that fails", async () => {
  const [path, disk] = [newPath(), faultyFile()];
  const log = await LogWriter.open(path, {}, disk);
  const here = await failure(openLog(path));
  for (const said of [`${here.code} ${here.message}`, ...(await contend(path, 1))]) {
    expect(said).toContain(`LOCKED the log is held by process ${process.pid}`);
  }
  disk.plan({ close: ["EIO"] });
  expect((await failure(log.close())).code).toBe("EIO");
  const next = await openLog(path);
  await log.close();
  expect(existsSync(`${path}.lock`), "the lock").toBe(true);
  await next.close();
});

test.each(fc.sample(fc.nat(150), { seed: 7, numRuns: 6, unbiased: true }))(
  "a writer killed after %i ms loses nothing acknowledged, and one contender takes over",
  async (delay) => {
    const path = newPath();
    const writer = start("journal-writer", path);
    await writer.line();
    const later = drain(writer.lines);
    await sleep(delay);
    writer.process.kill("SIGKILL");
    await writer.exit;
    const acknowledged = 1 + (await later).length;
    expect((await contend(path, 3)).map((said) => said.split(" ")[0]).sort()).toEqual(["LOCKED", "LOCKED", "opened"]);
    const { length } = await drain(readLog(path));
    expect([0, 1]).toContain(length - acknowledged);
    const journal = await openJournal(path);
    expect(journal.pending()).toHaveLength(Math.ceil(length / 2) + (length % 2));
    await journal.close();
  },
);

test.each([
  ["an earlier boot", { bootId: "earlier" }],
  ["an earlier process with this pid", { startTicks: "1" }],
])("of many contenders for the lock of %s, exactly one wins", async (_, difference) => {
  for (let round = 0; round < 10; round++) {
    const path = lockedBy(JSON.stringify({ ...thisProcess(), ...difference }));
    const results = await Promise.allSettled(Array.from({ length: 8 }, () => openLog(path)));
    expect(results.map(({ reason }) => reason?.code ?? "opened").sort()).toEqual([
      ...Array(7).fill("LOCKED"),
      "opened",
    ]);
    await results.find(({ value }) => value).value.close();
  }
});

test.each([
  ["another host", JSON.stringify({ ...thisProcess(), pid: 2 ** 30, host: "elsewhere" })],
  ["another container", JSON.stringify({ ...thisProcess(), pid: 2 ** 30, pidNamespace: "other" })],
  ["a pid that may have been reused", JSON.stringify({ ...thisProcess(), startTicks: undefined })],
  ["an unreadable holder", "{"],
])("the lock of %s is not taken over, and the error says how to clear it", async (_, text) => {
  const path = lockedBy(text);
  const error = await failure(openLog(path));
  expect(error.code).toBe("LOCKED");
  expect(error.message).toContain(`delete "`);
  expect(existsSync(`${path}.lock/holder`), "the lock").toBe(true);
  await (await openLog(path, { takeOver: true })).close();
});

test("takeOver does not oust a holder that is seen to be alive", async () => {
  const path = newPath();
  const log = await openLog(path);
  expect((await failure(openLog(path, { takeOver: true }))).code).toBe("LOCKED");
  await log.close();
});

test.each([renameSync, linkSync])("a log has one writer under any name (%o)", async (giveName) => {
  const [path, other] = [newPath(), newPath()];
  const log = await openLog(path);
  giveName(path, other);
  expect(await failure(openLog(other))).toMatchObject({
    code: "LOCKED",
    message: expect.stringContaining("another name"),
  });
  expect((await contend(other, 1))[0]).toContain("LOCKED");
  await log.append(1);
  await log.close();
  await (await openLog(other)).close();
  expect(await drain(readLog(other))).toEqual([1]);
});

test.each([1, 150])(
  "a holder in another container is known by its socket, in a folder named with %i letters",
  async (length) => {
    const folder = join(newPath(), "x".repeat(length));
    const path = join(folder, "log");
    mkdirSync(folder, { recursive: true });
    const holder = start("contender", path);
    await holder.line();
    holder.process.stdin.write("go");
    expect(await holder.line()).toBe("opened");
    const file = join(`${path}.lock`, readdirSync(`${path}.lock`)[0]);
    writeFileSync(
      file,
      JSON.stringify({ ...JSON.parse(readFileSync(file)), pid: 1, host: "box", pidNamespace: "other" }),
    );
    expect((await failure(openLog(path))).message).toContain('process 1 on "box"');
    holder.process.kill("SIGKILL");
    await holder.exit;
    await (await openLog(path)).close();
    expect(readdirSync(folder)).toEqual(["log"]);
  },
);

test("the lock of a Worker that crashed is taken over", async () => {
  const path = newPath();
  const code = `require("clonewire/log").openLog(${JSON.stringify(path)}).then(() => setImmediate(() => null.crash))`;
  const worker = new Worker(code, { eval: true, execArgv: [] }).on("error", () => {});
  await new Promise((resolve) => worker.on("exit", resolve));
  expect(readdirSync(`${path}.lock`)).toHaveLength(1);
  await (await openLog(path)).close();
});

test("what killed contenders left is cleared, and a live one's is not", async () => {
  const folder = newPath();
  const [empty, dead, live] = [randomUUID(), randomUUID(), randomUUID()];
  for (const name of [empty, dead, live]) mkdirSync(join(folder, `log.lock-${name}`), { recursive: true });
  writeFileSync(join(folder, `log.lock-${dead}`, dead), JSON.stringify({ ...thisProcess(), pid: 2 ** 30 }));
  writeFileSync(join(folder, `log.lock-${live}`, live), JSON.stringify(thisProcess()));
  await (await openLog(join(folder, "log"))).close();
  expect(readdirSync(folder).sort()).toEqual(["log", `log.lock-${live}`]);
});

test("a live holder is never taken for gone", async () => {
  const path = newPath();
  const holder = start("contender", path);
  await holder.line();
  holder.process.stdin.write("go");
  expect(await holder.line()).toBe("opened");
  for (let i = 0; i < 100; i++) expect((await failure(openLog(path))).message).toContain("held by process");
  holder.process.stdin.end();
  await holder.exit;
});

test.each(["linux", "darwin"])("a live holder whose socket is deleted keeps its lock, on %s", async (platform) => {
  const folder = newPath();
  const path = join(folder, "log");
  mkdirSync(folder);
  const holder = start("contender", path);
  await holder.line();
  holder.process.stdin.write("go");
  expect(await holder.line()).toBe("opened");
  rmSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(".sock")),
    ),
  );
  const real = Object.getOwnPropertyDescriptor(process, "platform");
  Object.defineProperty(process, "platform", { ...real, value: platform });
  try {
    for (const takeOver of [false, true])
      expect((await failure(openLog(path, { takeOver }))).message).toContain(`held by process ${holder.process.pid}`);
    holder.process.kill("SIGKILL");
    await holder.exit;
    await (await openLog(path)).close();
  } finally {
    Object.defineProperty(process, "platform", real);
  }
});
