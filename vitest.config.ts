import { defineConfig } from "vitest/config";

/** Left to `npm run test:runtimes`: they start many processes, load large libraries, try thousands of cases, or need more than `npm ci` installs. */
const SLOW: string[] = [
  "test/{runtimes,cli,libraries}/*.test.ts",
  "test/{docs,fuzz,memory}.test.ts",
  "test/storage/log/lock.test.ts",
  "test/formats/compact/blocks.test.ts",
];
/** In both runs, and with more runtimes or larger cases in the slow one. */
const BOTH: string[] = ["test/formats/v8/{golden,foreign}.test.ts", "test/formats/bun/cases.test.ts"];
const isSlowRun: boolean = process.env.ALL_RUNTIMES !== undefined;

export default defineConfig({
  test: {
    include: isSlowRun ? [...SLOW, ...BOTH] : ["test/**/*.test.ts"],
    exclude: isSlowRun ? [] : SLOW,
    // The fuzz test could otherwise meet the deadlock in Node 20 that docs/api.md describes.
    execArgv: isSlowRun ? ["--no-concurrent-recompilation"] : [],
    // Many quick tests wait for timers or the disk.
    maxWorkers: isSlowRun ? 2 : 3,
    tags: [{ name: "large" }],
    testTimeout: 120_000,
  },
});
