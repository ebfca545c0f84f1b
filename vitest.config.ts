import { defineConfig } from "vitest/config";

/** Left to `npm run test:runtimes`: they start many processes, or need more than `npm ci` installs. */
const SLOW: string[] = ["test/{runtimes,cli}/*.test.ts", "test/{docs,fuzz,memory}.test.ts"];
const isSlowRun: boolean = process.env.ALL_RUNTIMES !== undefined;

export default defineConfig({
  test: {
    include: isSlowRun ? [...SLOW, "test/v8/{golden,foreign}.test.ts"] : ["test/**/*.test.ts"],
    exclude: isSlowRun ? [] : SLOW,
    // The fuzz test could otherwise meet the deadlock in Node 20 that docs/rich.md describes.
    execArgv: isSlowRun ? ["--no-concurrent-recompilation"] : [],
    // Many quick tests wait for timers or the disk, and loading the source anew for each file would take a fifth of their time.
    maxWorkers: isSlowRun ? 2 : 3,
    isolate: isSlowRun,
    testTimeout: 120_000,
  },
});
