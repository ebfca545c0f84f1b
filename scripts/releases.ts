// Earlier releases, built from the repository's history, for the benchmarks and tests that compare with them.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { buildSync } from "esbuild";

const ROOT: string = fileURLToPath(new URL("../", import.meta.url));

/** The commit of each release. */
const COMMITS = { "0.2.0": "1ba2cf0", "0.3.0": "4e52b48", "0.4.0": "402eac4" } as const;
type Version = keyof typeof COMMITS;

export const LAST_RELEASE: Version = "0.4.0";

/** Returns the folder that has a module for each entry point of a release, and builds it if it is not there yet. */
export function builtRelease(version: Version = LAST_RELEASE): string {
  const folder = `${ROOT}.release/${version}`;
  if (existsSync(folder)) return folder;
  mkdirSync(`${ROOT}.release`, { recursive: true });
  const work = mkdtempSync(`${folder}-`);
  try {
    const input = execFileSync("git", ["archive", COMMITS[version], "src", "tsconfig.json", "package.json"], {
      cwd: ROOT,
      maxBuffer: 1e8,
    });
    execFileSync("tar", ["-x", "-C", work], { input });
    buildSync({
      entryPoints: readdirSync(`${work}/src`).flatMap((name) => (name.endsWith(".ts") ? `${work}/src/${name}` : [])),
      outdir: `${work}/dist`,
      bundle: true,
      splitting: true,
      format: "esm",
      platform: "node",
      target: "es2022",
    });
    renameSync(`${work}/dist`, folder);
  } finally {
    rmSync(work, { recursive: true });
  }
  return folder;
}

/** Loads an entry point of a release, such as `rich`. */
export function importRelease<Module>(entry: string, version: Version = LAST_RELEASE): Promise<Module> {
  return import(pathToFileURL(`${builtRelease(version)}/${entry}.js`).href);
}
