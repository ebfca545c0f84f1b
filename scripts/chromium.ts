import { execFileSync } from "node:child_process";
import { type Browser, chromium } from "playwright-core";

const QUIET: string[] = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Starts the Chromium named by `CHROMIUM`, or else the one on the PATH. */
export function launchChromium(): Promise<Browser> {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium || true"], { encoding: "utf8" }).trim();
  if (executablePath === "")
    throw new Error("no Chromium found: install the chromium package, or set CHROMIUM to its path");
  return chromium.launch({ executablePath, args: QUIET });
}
