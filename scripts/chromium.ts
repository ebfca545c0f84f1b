import { execFileSync } from "node:child_process";
import { type Browser, type BrowserContext, chromium } from "playwright-core";

const QUIET: string[] = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** For the Chromium named by `CHROMIUM`, or else the one on the PATH. */
function launchOptions(): { executablePath: string; args: string[] } {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium || true"], { encoding: "utf8" }).trim();
  if (executablePath === "")
    throw new Error("no Chromium found: install the chromium package, or set CHROMIUM to its path");
  return { executablePath, args: QUIET };
}

export function launchChromium(): Promise<Browser> {
  return chromium.launch(launchOptions());
}

/** Keeps what pages store in the folder `profile`. */
export function launchChromiumIn(profile: string): Promise<BrowserContext> {
  return chromium.launchPersistentContext(profile, launchOptions());
}
