// Packages that only the slow tests or the fuzzer need. They are installed when those run, which keeps `npm ci` light.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { ROOT } from "./programs.mjs";

export const EXPRESS = ["express@5.3.0", "compression@1.8.2"];
export const JEST = ["jest@30.5.2", "jest-environment-jsdom@30.5.2"];
export const JSFUZZ = ["jsfuzz@1.0.15"];

/** Installs these packages together, in a folder under .runtimes that is named for the first. Returns that folder. */
export function installed(packages) {
  const folder = `${ROOT}.runtimes/${packages[0]}`;
  if (existsSync(`${folder}/package-lock.json`)) return folder;
  console.log(`installing ${packages.join(", ")}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/package.json`, "{}");
  execFileSync("npm", ["install", "--no-audit", "--no-fund", "--loglevel=error", ...packages], {
    cwd: folder,
    stdio: "inherit",
  });
  return folder;
}

export const requireFrom = (packages) => createRequire(`${installed(packages)}/`);
