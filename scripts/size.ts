// The size of `serialize` plus `deserialize` in a user's bundle, minified and gzipped, beside msgpackr's pair.
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

/** The goal, which is not met. */
const GOAL_BYTES = 10 * 1024;
/** Just above today's size, so that it cannot grow unnoticed. Lower it as the bundle shrinks. */
const CEILING_BYTES = 13.25 * 1024;

function bundledBytes(contents: string): number {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length;
}

const ours: number = bundledBytes('export { serialize, deserialize } from "clonewire";');
console.log(`clonewire ${ours} bytes, msgpackr ${bundledBytes('export { pack, unpack } from "msgpackr";')} bytes`);
if (ours > GOAL_BYTES) console.log(`That is ${ours - GOAL_BYTES} bytes over the goal of ${GOAL_BYTES}.`);
if (ours > CEILING_BYTES) throw new Error(`the bundle has grown past its ceiling of ${CEILING_BYTES} bytes`);
