import { execFileSync, spawn } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { openJournal, readJournal } from "../../src/journal.ts";
import { readLog } from "../../src/log.ts";
import { tempPaths } from "../support/files.mjs";
import { drain } from "../support/iterables.mjs";
import { BUN, child } from "../support/programs.mjs";

const newPath = tempPaths();

/** Resolves with all that a writer has printed when it is killed, `delay` milliseconds after its first line. */
async function runWriter(path, run, delay) {
  const writer = spawn(run % 4 === 3 ? BUN : process.execPath, [child("soak-writer"), path, `${run}`], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exit = new Promise((resolve) => writer.on("exit", (_, signal) => resolve(signal)));
  const lines = createInterface({ input: writer.stdout }).once("line", () =>
    setTimeout(() => writer.kill("SIGKILL"), delay),
  );
  const said = await drain(lines);
  expect(await exit).toBe("SIGKILL");
  return said;
}

/** The notes count up from 0 and are never compacted away. After each compaction, this starts again on the new file. */
async function followNotes(path, state, signal) {
  while (!signal.aborted) {
    let count = 0;
    try {
      for await (const { type, value } of readLog(path, { follow: true, signal })) {
        if (type !== "note") continue;
        expect(value).toBe(count++);
        state.count = Math.max(state.count, count);
      }
    } catch (error) {
      if (error.code !== "REPLACED") throw error;
      expect(count).toBe(state.count);
      state.restarts++;
    }
  }
}

test("nothing acknowledged is lost while a writer that compacts is killed at random, and a follower misses nothing", async () => {
  const path = newPath();
  writeFileSync(path, "");
  const [controller, state, promised] = [new AbortController(), { count: 0, restarts: 0 }, []];
  const following = followNotes(path, state, controller.signal);
  let killsInCompaction = 0;
  for (const [run, delay] of fc.sample(fc.nat(200), { seed: 3, numRuns: 40, unbiased: true }).entries()) {
    const said = await runWriter(path, run, delay);
    if (said.findLast((line) => line.startsWith("compact")) === "compacting") killsInCompaction++;
    promised.push(...said.filter((line) => line.includes(" kept")));
    const stored = new Set((await readJournal(path)).entries.map(({ type, turn }) => `${type} ${turn}`));
    expect(promised.filter((line) => !stored.has(line))).toEqual([]);
  }
  const journal = await openJournal(path);
  const notes = journal.replay().entries.filter(({ type }) => type === "note");
  await journal.close();
  await vi.waitFor(() => expect(state.count).toBe(notes.length), 10_000);
  controller.abort();
  await following;
  expect(Math.min(killsInCompaction, state.restarts, promised.length / 20)).toBeGreaterThan(3);
  expect(readdirSync(dirname(path)).filter((name) => !name.includes(".torn-"))).toEqual(["file-0"]);
});

test("an open journal holds its ids in memory, and not its records", async () => {
  const path = newPath();
  const journal = await openJournal(path);
  const settled = async (turn) => {
    await journal.openTurn(turn, [{ id: `call-of-${turn}`, input: turn.repeat(25) }]);
    await journal.settle(turn, `call-of-${turn}`, { kind: "result", value: turn.repeat(110) });
  };
  await Promise.all(Array.from({ length: 20_000 }, (_, i) => settled(`${i}`.padStart(36, "turn"))));
  await journal.close();
  const script = `import { openJournal } from "clonewire/journal";
    const held = () => (gc(), gc(), process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers);
    const before = held();
    const journal = await openJournal(process.argv[1]);
    console.log((held() - before) / 1e6);
    await journal.close();`;
  const megabytes = execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "-e", script, path]);
  expect(Number(megabytes)).toBeLessThan(10);
});
