// The size of `serialize` plus `deserialize` in a user's bundle, minified and gzipped, beside msgpackr's pair.
import { gzipSync } from "node:zlib";
import { buildSync, type Platform } from "esbuild";

const LIMIT_BYTES = 16 * 1024;

function bundledBytes(contents: string, platform: Platform): number {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    minify: true,
    format: "esm",
    platform,
    write: false,
  });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length;
}

const PAIR = 'export { serialize, deserialize } from "clonewire";';
const ours: number = bundledBytes(PAIR, "browser");
const theirs: number = bundledBytes('export { pack, unpack } from "msgpackr";', "browser");
console.log(`clonewire ${ours} bytes (${bundledBytes(PAIR, "node")} when bundled for Node), msgpackr ${theirs} bytes`);
if (ours > LIMIT_BYTES) throw new Error(`the bundle is over its limit of ${LIMIT_BYTES} bytes`);
