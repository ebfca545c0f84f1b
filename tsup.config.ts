import { defineConfig, type Options } from "tsup";
import { internalNames } from "./scripts/internal-names.ts";

const PORTABLE_ENTRIES = ["index", "rich", "stream", "port", "v8"];
const sourceOf = (name: string): string => `src/${name}.ts`;
const ENTRIES = [...PORTABLE_ENTRIES, "ipc", "log", "journal", "register", "bin"];

const shared: Options = {
  target: "es2022",
  // Entry points share chunks, so each class exists once per build.
  splitting: true,
  // Rollup then makes the CommonJS build. The default converter rewrites `?.` and `??` into calls, which is slow.
  treeshake: true,
  removeNodeProtocol: false,
};

export default defineConfig([
  {
    ...shared,
    entry: ENTRIES.map(sourceOf),
    format: ["esm", "cjs"],
    dts: { banner: '/// <reference lib="esnext.disposable" />' },
  },
  {
    ...shared,
    entry: PORTABLE_ENTRIES.map(sourceOf),
    outDir: "dist/browser",
    format: "esm",
    // Only what a user's minifier would not do: it folds constants, and shortens internal property names.
    minify: "terser",
    terserOptions: {
      module: true,
      mangle: false,
      compress: {
        defaults: false,
        reduce_vars: true,
        unused: true,
        evaluate: true,
        dead_code: true,
        conditionals: true,
        passes: 2,
      },
      format: { beautify: true, preserve_annotations: true },
    },
    esbuildOptions(options): void {
      options.mangleProps = internalNames(PORTABLE_ENTRIES.map(sourceOf));
    },
    esbuildPlugins: [
      {
        name: "without-node-code",
        setup: (build) =>
          build.onLoad({ filter: /core[\\/]build\.ts$/ }, () => ({
            contents: "export enum Build { NodeCode = 0, ShortCuts = 0 }",
            loader: "ts",
          })),
      },
    ],
  },
]);
