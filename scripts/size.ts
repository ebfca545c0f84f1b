// The size of `serialize` plus `deserialize` in a user's bundle, minified and gzipped, beside msgpackr's pair.
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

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
