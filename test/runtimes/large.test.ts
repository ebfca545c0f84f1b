import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { seeded } from "../../bench/generate.ts";
import { launchChromium } from "../../scripts/chromium.ts";
import { load, save } from "../../src/file.ts";
import { tempPaths } from "../support/files.mjs";
import { sleep } from "../support/live.mjs";
import { bundled, child, RUNTIMES, report } from "../support/programs.mjs";
import { SLICES_OK } from "../support/slice-checks.mjs";

const newPath = tempPaths();

test.each(RUNTIMES)("a stream gives $name its turns", async ({ path }) => {
  expect(await report(path, "sliced")).toEqual(SLICES_OK);
});

test("and Chromium", async () => {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const script = bundled(
    'import * as rich from "clonewire/rich"; import { checkSlices } from "./test/support/slice-checks.mjs"; globalThis.result = checkSlices(rich);',
  );
  expect(await (await browser.newPage()).evaluate(`${script}; globalThis.result`)).toEqual(SLICES_OK);
});

test.each([
  ...["bytes", "immutable bytes"].map((kind) => [`3 GiB of ${kind}`, kind, [1, 2, 3].map((mark) => [1, mark])]),
  ["17 million objects", "objects", [17e6, true, true]],
])("%s are saved and loaded", { timeout: 300_000 }, (_, kind, expected) => {
  const path = newPath();
  onTestFinished(() => rmSync(path, { force: true }));
  expect(JSON.parse(execFileSync(process.execPath, ["--max-old-space-size=3500", child("huge"), path, kind]))).toEqual(
    expected,
  );
});

test("a saver that is killed a hundred times leaves a whole file, and in the end no draft", async () => {
  const [folder, random] = [newPath(), seeded(30)];
  const path = `${folder}/cache`;
  mkdirSync(folder);
  for (let round = 0; round < 100; round++) {
    const saver = spawn(process.execPath, [child("saver"), path, `${round * 1000}`]);
    let printed = "";
    await once(
      saver.stdout.on("data", (chunk) => (printed += chunk)),
      "data",
    );
    await sleep(random() * 20);
    saver.kill("SIGKILL");
    await once(saver, "close");
    const { count, data } = await load(path);
    expect([0, 1]).toContain(count - Number(printed.trim().split("\n").at(-1)));
    expect(data.equals(Buffer.alloc(2e6, count))).toBe(true);
  }
  await save(path, 0);
  expect(readdirSync(folder)).toEqual(["cache"]);
});
