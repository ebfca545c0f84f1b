import { defineConfig } from "tsup";

export default defineConfig({
  entry: ["index", "rich", "stream", "port", "ipc", "log", "journal", "bin"].map((name) => `src/${name}.ts`),
  format: ["esm", "cjs"],
  target: "es2022",
  // Entry points share chunks, so each class exists once per module format.
  splitting: true,
  // Rollup then makes the CommonJS build. The default converter rewrites `?.` and `??` into calls, which is slow.
  treeshake: true,
  removeNodeProtocol: false,
  dts: true,
  clean: true,
});
