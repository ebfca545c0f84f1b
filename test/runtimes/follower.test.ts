import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { seeded } from "../../bench/generate.ts";
import { readJournal } from "../../src/journal.ts";
import { logWith, tempPaths } from "../support/files.mjs";
import { sleep } from "../support/live.mjs";
import { child } from "../support/programs.mjs";

const newPath = tempPaths();

test("a follower that is killed and resumes sees what a writer that compacts and is killed has kept, once and in order", async () => {
  const [path, store] = [newPath(), newPath()];
  writeFileSync(store, "");
  async function run(name, until) {
    const running = spawn(process.execPath, [child(name), path, store], { stdio: ["ignore", "pipe", "inherit"] });
    const exit = once(running, "exit");
    await Promise.race([once(running.stdout, "data").then(until), exit]);
    running.kill("SIGKILL");
    expect(await exit).toEqual([null, "SIGKILL"]);
  }
  async function killOften(name, random) {
    for (let round = 0; round < 30; round++) await run(name, () => sleep(random() * 150));
  }
  await Promise.all([killOften("follow-writer", seeded(31)), killOften("follow-reader", seeded(32))]);
  const kept = (await readJournal(path)).entries.map(({ value }) => value);
  const seen = () =>
    readFileSync(store, "utf8")
      .trim()
      .split("\n")
      .map((line) => Number.parseInt(line, 10));
  await run("follow-reader", () => vi.waitFor(() => expect(seen().at(-1)).toBe(kept.at(-1)), 10_000));
  const multiples = Array.from({ length: Math.floor(kept.at(-1) / 3) }, (_, i) => 3 * (i + 1));
  const all = new Set(seen());
  expect(multiples.length).toBeGreaterThan(30);
  expect(seen()).toEqual([...all].sort((a, b) => a - b));
  expect([...multiples, ...kept].filter((value) => !all.has(value))).toEqual([]);
});

test.skipIf(process.platform !== "linux")(
  "a reader that is dropped gives up its file, though its signal lives on",
  async () => {
    const { path } = await logWith(
      newPath(),
      [0, 1].map((value) => ({ type: "note", value })),
    );
    const result = spawnSync(process.execPath, ["--expose-gc", child("dropped-reader"), path], { encoding: "utf8" });
    expect(result).toMatchObject({ status: 0, stderr: "", stdout: "3 open, then 0\n" });
  },
);
