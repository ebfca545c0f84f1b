import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These need more than `npm ci` installs.
    exclude: process.env.ALL_RUNTIMES
      ? []
      : ["test/runtimes/browser.test.ts", "test/runtimes/package.test.ts", "test/runtimes/workerd.test.ts"],
    // The fuzz test could otherwise meet the deadlock in Node 20 that docs/rich.md describes.
    execArgv: ["--no-concurrent-recompilation"],
    testTimeout: 120_000,
  },
});
