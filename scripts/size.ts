// What each use of the package adds to a browser bundle, minified and gzipped, beside msgpackr's pair.
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { table } from "../bench/report.ts";

/** The core is well below this, so passing it suggests that something was bundled by accident. */
const WARNING_BYTES = 24 * 1024;

const USES: [names: string, module: string][] = [
  ["serialize, deserialize", "clonewire"],
  ["deserialize", "clonewire"],
  ["serialize, deserialize", "clonewire/rich"],
  ["deserialize", "clonewire/rich"],
  ["serialize, deserialize", "clonewire/v8"],
  ["deserializeLive", "clonewire/live"],
  ["fingerprint", "clonewire/fingerprint"],
  ["pack, unpack", "msgpackr"],
];

function bundledBytes([names, module]: (typeof USES)[number]): number {
  const { outputFiles } = buildSync({
    stdin: { contents: `export { ${names} } from "${module}";`, resolveDir: "." },
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    logLevel: "error",
    write: false,
  });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length;
}

const sizes: number[] = USES.map(bundledBytes);
const rows: string[][] = USES.map(([names, module], i) => [
  `\`{ ${names} }\` from \`${module}\``,
  (sizes[i] / 1024).toFixed(1),
]);
console.log(table([["Import", "KiB"], ...rows]));
if (sizes[0] > WARNING_BYTES) console.warn(`warning: the core's bundle has grown past ${WARNING_BYTES / 1024} KiB`);
