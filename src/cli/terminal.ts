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
