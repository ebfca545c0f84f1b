// Installs the other versions of Node, Bun, Deno and workerd from npm, each in a folder of its own under .runtimes.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { EXTRA_RUNTIMES, WORKERD } from "../test/support/programs.mjs";

for (const runtime of [...EXTRA_RUNTIMES, WORKERD]) {
  const folder = `.runtimes/${runtime}`;
  if (existsSync(`${folder}/package-lock.json`)) continue;
  console.log(`installing ${runtime}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/package.json`, "{}");
  execFileSync("npm", ["install", "--no-audit", "--no-fund", "--loglevel=error", runtime], {
    cwd: folder,
    stdio: "inherit",
  });
}
