// `npm run fuzz`: inputs that repeat themselves, mutated inputs, and a coverage-guided run by jsfuzz. All have a 512 MB heap.
// Background compilation is off, because of the deadlock in Node 20 that docs/api.md describes.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { buildSync } from "esbuild";
import { installed, JSFUZZ } from "../test/support/extras.mjs";
import { runAmplifications } from "./amplification.ts";
import { runMutations, seeds } from "./mutation.ts";

const WORK = ".fuzz";
const BATCH = 500_000;
const HANG_MS = 2000;
const { values: flags } = parseArgs({
  options: {
    inputs: { type: "string", default: "10000000" },
    parser: { type: "string" },
    seed: { type: "string", default: "1" },
    "guided-seconds": { type: "string", default: "120" },
  },
});

async function mutations(total: number): Promise<void> {
  const outcomes: Record<string, number> = {};
  for (let done = 0; done < total; done += BATCH) {
    let last: { input?: Buffer; start: number } = { start: performance.now() };
    const watch = (input: Buffer): void => {
      const now = performance.now();
      if (now - last.start > HANG_MS) assert.fail(`slow input: ${last.input?.toString("hex")}`);
      last = { input, start: now };
    };
    const batch = await runMutations(Number(flags.seed) + done, Math.min(BATCH, total - done), watch, flags.parser);
    for (const [key, count] of Object.entries(batch)) outcomes[key] = (outcomes[key] ?? 0) + count;
    console.log(`${Math.min(done + BATCH, total)} inputs`);
  }
  console.table(Object.entries(outcomes).sort());
}

function guided(seconds: string): void {
  mkdirSync(`${WORK}/corpus`, { recursive: true });
  for (const [i, input] of seeds().flat().entries()) writeFileSync(`${WORK}/corpus/seed-${i}`, input);
  // jsfuzz instruments CommonJS in older syntax.
  writeFileSync(`${WORK}/package.json`, "{}");
  buildSync({
    entryPoints: ["fuzz/target.ts"],
    bundle: true,
    platform: "node",
    target: "es2020",
    outfile: `${WORK}/target.js`,
  });
  // It runs until it finds something or is interrupted.
  const run = spawnSync(
    process.execPath,
    [
      "--no-concurrent-recompilation",
      `${installed(JSFUZZ)}/node_modules/.bin/jsfuzz`,
      "target.js",
      "corpus",
      "--rss-limit-mb",
      "1024",
      "--no-versifier",
    ],
    {
      cwd: WORK,
      encoding: "utf8",
      maxBuffer: 1e9,
      timeout: Number(seconds) * 1000,
      killSignal: "SIGINT",
    },
  );
  console.log(run.stdout.trim().split("\n").slice(-5).join("\n"), run.stderr);
  assert(
    /^#\d+ /m.test(run.stdout) && !/crash|timeout|MEMORY OOM/i.test(run.stdout),
    "jsfuzz reported a finding, or did not run",
  );
}

console.table(runAmplifications(Number(flags.seed), Math.ceil(Number(flags.inputs) / 2000)));
await mutations(Number(flags.inputs));
if (flags["guided-seconds"] !== "0") guided(flags["guided-seconds"]);
