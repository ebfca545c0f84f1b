import { defineConfig } from "tsup";

const ENTRIES = [
  "index",
  "rich",
  "stream",
  "port",
  "v8",
  "fingerprint",
  "types",
  "live",
  "ipc",
  "file",
  "log",
  "journal",
  "register",
  "bin",
];

export default defineConfig({
  entry: ENTRIES.map((name) => `src/${name}.ts`),
  format: ["esm", "cjs"],
  target: "es2022",
  // Entry points share chunks, so each class exists once per module format.
  splitting: true,
  // Rollup then makes the CommonJS files. The default converter rewrites `?.` and `??` into calls, which is slow.
  treeshake: true,
  removeNodeProtocol: false,
  dts: { banner: '/// <reference lib="esnext.disposable" />' },
});
