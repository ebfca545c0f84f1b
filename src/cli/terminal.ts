import { once } from "node:events";

/** A mistake in the command line, rather than in the input. */
export class UsageError extends Error {}

/** Control characters other than the line feed, and those that reorder text. */
const UNSAFE = /[^\P{Cc}\n]|[\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** Keeps stored text from acting on the terminal. Inside a JSON string, the result means the same. */
export function escapeControls(text: string): string {
  return text.replace(UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function usesColour(): boolean {
  return process.stdout.isTTY === true && process.stdout.hasColors();
}

export function dim(text: string): string {
  return usesColour() ? `\x1b[2m${text}\x1b[22m` : text;
}

/** Waits while the reader is behind. */
export async function print(output: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(output)) await once(process.stdout, "drain");
}

export function warn(message: string): void {
  process.stderr.write(`clonewire: ${escapeControls(message)}\n`);
}

/** Work that is done sooner than this shows no bar. */
const QUIET_MS = 300;
const REDRAW_MS = 100;
const BAR_WIDTH = 30;

/** Shows a progress bar on standard error, if that is a terminal, while `work` runs and reports how much of `total` is done. */
export function withProgress<T>(
  label: string,
  total: number,
  work: (report: (done: number) => void) => Promise<T>,
): Promise<T> {
  let nextDraw = performance.now() + QUIET_MS;
  let isShown = false;
  function report(done: number): void {
    if (!process.stderr.isTTY || performance.now() < nextDraw) return;
    nextDraw = performance.now() + REDRAW_MS;
    isShown = true;
    const share = Math.min(done / total, 1);
    process.stderr.write(`\r${label} [${"#".repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH)}] ${Math.floor(share * 100)}%`);
  }
  return work(report).finally(() => isShown && process.stderr.write("\r\x1b[K"));
}
