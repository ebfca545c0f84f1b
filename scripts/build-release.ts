// Builds the two contenders that are clonewire itself, under .release: release 0.3.0, and a twin of the present build.
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { buildSync } from "esbuild";

const RELEASE = "4e52b48";

if (!existsSync(".release/last/index.js")) {
  mkdirSync(".release/source", { recursive: true });
  const archive: Buffer = execFileSync("git", ["archive", RELEASE, "src", "tsconfig.json"], { maxBuffer: 1e8 });
  execFileSync("tar", ["-x", "-C", ".release/source"], { input: archive });
  buildSync({
    entryPoints: ["index", "rich", "v8", "ipc", "log", "journal", "live", "stream"].map(
      (name) => `.release/source/src/${name}.ts`,
    ),
    outdir: ".release/last",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "es2022",
  });
  rmSync(".release/source", { recursive: true });
}
rmSync(".release/twin", { recursive: true, force: true });
if (existsSync("dist")) {
  cpSync("dist", ".release/twin", { recursive: true });
  // On Bun, two modules with the very same code both run slower than either would alone. A comment does not set them apart.
  for (const name of readdirSync(".release/twin"))
    if (name.endsWith(".js")) appendFileSync(`.release/twin/${name}`, "\nexport const isTwin = true;\n");
}
