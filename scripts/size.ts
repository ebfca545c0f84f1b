// What each use of the package adds to a browser bundle, minified and gzipped, beside two smaller libraries.
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { table } from "../bench/report.ts";

/** Passing a budget suggests that something was bundled by accident. */
const USES: [names: string, module: string, budgetKiB?: number][] = [
  ["serialize, deserialize", "clonewire", 26],
  ["deserialize", "clonewire"],
  ["serialize, deserialize", "clonewire/rich", 61],
  ["deserialize", "clonewire/rich", 31],
  ["serialize, deserialize", "clonewire/v8"],
  ["deserializeLive", "clonewire/live", 27.5],
  ["fingerprint", "clonewire/fingerprint"],
  ["pack, unpack", "msgpackr"],
  ["stringify, parse", "devalue"],
];

/** It counts what loads at once, and not what `import()` fetches later. */
function bundledBytes([names, module]: (typeof USES)[number]): number {
  const { outputFiles, metafile } = buildSync({
    stdin: { contents: `export { ${names} } from "${module}";`, resolveDir: "." },
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    logLevel: "error",
    splitting: true,
    outdir: ".",
    metafile: true,
    write: false,
  });
  const loaded = new Set(["stdin.js"]);
  for (const name of loaded)
    for (const { path, kind } of metafile.outputs[name].imports) if (kind === "import-statement") loaded.add(path);
  const files = outputFiles.filter(({ path }) => loaded.has(basename(path)));
  return files.reduce((sum, { contents }) => sum + gzipSync(contents, { level: 9 }).length, 0);
}

const sizes: number[] = USES.map(bundledBytes);
const rows: string[][] = USES.map(([names, module], i) => [
  `\`{ ${names} }\` from \`${module}\``,
  (sizes[i] / 1024).toFixed(1),
]);
console.log(table([["Import", "KiB"], ...rows]));
for (const [i, [names, module, budgetKiB = Infinity]] of USES.entries()) {
  if (sizes[i] <= budgetKiB * 1024) continue;
  console.error(`{ ${names} } from ${module} is over its budget of ${budgetKiB} KiB`);
  process.exitCode = 1;
}
