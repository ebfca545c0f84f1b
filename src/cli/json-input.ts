import { warn } from "./terminal.ts";

const LINE_BREAK = /\r\n|\r|\n/;

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Whether a whole JSON value on the first line is followed by more, which no single JSON value is. */
export function isJsonLines(text: string): boolean {
  const [first, second] = text.trim().split(LINE_BREAK, 2);
  return second !== undefined && isJson(first);
}

/** `complaint` opens the message for text that is not JSON. */
export function parseJson(text: string, complaint: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Error(`${complaint}: ${(error as Error).message}`);
  }
  const numbers =
    text
      .replace(/\\./g, "")
      .replace(/"[^"]*"/g, "")
      .match(/-?\d[\d.e+-]*/gi) ?? [];
  const changed = numbers.find(
    (digits) => !Number.isFinite(+digits) || (/^-?\d{16,}$/.test(digits) && BigInt(digits) !== BigInt(+digits)),
  );
  if (changed !== undefined) warn(`the number ${changed} does not fit a double, and is written as ${+changed}`);
  return value;
}

/** The value on each line that is not blank. */
export function* parseJsonLines(text: string): Generator<unknown, void> {
  for (const [index, line] of text.split(LINE_BREAK).entries()) {
    if (line.trim() !== "") yield parseJson(line, `line ${index + 1} is not JSON`);
  }
}
