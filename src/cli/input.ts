import { readFile, stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { type ByteSource, openToRead, sourceOf } from "../storage/log/file.ts";
import { LOG_MAGIC } from "../storage/log/records.ts";
import { FrameType } from "../transport/frames.ts";
import { isJson, isJsonLines } from "./json-input.ts";
import { faultIn } from "./reading.ts";

export const INPUT_FORMS = ["raw", "hex", "base64", "json", "jsonl"] as const;
export type InputForm = (typeof INPUT_FORMS)[number];

export type Input =
  | { kind: "payload" | "frames"; bytes: Buffer }
  | { kind: "log"; source: ByteSource & { close?(): Promise<void> } }
  | { kind: "json"; text: string; hasLines: boolean };

function encodingOf(bytes: Buffer): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  return bytes[0] === 0xfe && bytes[1] === 0xff ? "utf-16be" : "utf-8";
}

/** Follows a byte order mark, as Windows tools write one. */
function textOf(bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  try {
    if (encoding === "utf-8" && bytes.includes(0)) throw new TypeError();
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`the input is not valid ${encoding.toUpperCase()} text: save it as UTF-8`);
  }
}

/** Every payload and log has ff or a zero byte near its start. Text has them only as UTF-16, between characters. */
function looksBinary(bytes: Buffer): boolean {
  const start = bytes.toString("latin1", 0, 12);
  const isUtf16 = encodingOf(bytes) !== "utf-8" || /^(([\s!-~]\0){2}|(\0[\s!-~]){2})/.test(start);
  return !isUtf16 && (bytes[0] === 0xff || start.includes("\0"));
}

/** Blanks the way SQL and shells wrap a literal: \x…, 0x…, X'…', "…". Positions stay as they were. */
function unwrapped(text: string): string {
  const blank = (match: string): string => " ".repeat(match.length);
  return text
    .replace(/^(\s*)(["']?(?:\\\\?x|0x)|x'|["'])/i, (_, space, opener) => space + blank(opener))
    .replace(/["'](?=\s*$)/, blank);
}

function checkAlphabet(text: string, form: string, stray: RegExp): string {
  const at = text.search(stray);
  if (at < 0) return text.replace(/\s/g, "");
  const lines = text.slice(0, at).split(/\r\n|\r|\n/);
  const place = `line ${lines.length}, column ${(lines.at(-1) as string).length + 1}`;
  throw new Error(`the input is not ${form}: ${JSON.stringify(text[at])} at ${place}`);
}

function fromHex(text: string): Buffer {
  const digits = checkAlphabet(text, "hex", /[^\da-f\s]/i);
  if (digits.length % 2 !== 0)
    throw new Error(`the hex input has an odd number of digits (${digits.length}): it may be cut short`);
  return Buffer.from(digits, "hex");
}

function fromBase64(text: string): Buffer {
  const digits = checkAlphabet(text, "base64", /[^\w+/=\s-]|=(?=\s*[^=\s])/).replace(/=+$/, "");
  if (digits.length % 4 === 1) throw new Error("the base64 input ends inside a byte: it may be cut short");
  return Buffer.from(digits, "base64");
}

/** By how a payload, V8's format or a log starts in each form, so that a stray character is reported as one. */
function guessForm(text: string): InputForm {
  const start = unwrapped(text).replace(/\s/g, "").slice(0, 12);
  if (/^((0[\da-f]|1[01])000000|0[124][\da-f]{8}(0[1-4def]|10)|ff[\da-f]{2}|43574c4f)/i.test(start)) return "hex";
  if (/^([DE][QgwA]AAA|\/[0w]|_[0w]|Q1dMT0|[AB][QgA-Za-v][\w+/-]{10})/.test(start)) return "base64";
  return "json";
}

function classify(bytes: Buffer): Input {
  if (bytes.subarray(0, LOG_MAGIC.length).equals(LOG_MAGIC)) return { kind: "log", source: sourceOf(bytes) };
  // No version that we read starts with the byte of a frame type.
  return { kind: bytes[0] in FrameType ? "frames" : "payload", bytes };
}

function decoded(text: string, form: InputForm): Input {
  return classify((form === "hex" ? fromHex : fromBase64)(unwrapped(text)));
}

/** JSON can start like hex or base64. It gives way only to a whole payload, and whole numbers not even to that. */
function isMeantAsJson(text: string, guess: InputForm): boolean {
  if (!isJson(text) && !isJsonLines(text)) return false;
  if (/^[\d\s]+$/.test(text)) return true;
  try {
    const input = decoded(text, guess);
    return input.kind !== "payload" || faultIn(input.bytes) !== undefined;
  } catch {
    return true;
  }
}

function formOf(path: string, text: string, takesJson: boolean): InputForm {
  if (/\.(jsonl|ndjson)$/i.test(path)) return "jsonl";
  const guess = /\.json$/i.test(path) ? "json" : guessForm(text);
  if (guess !== "json" && !(takesJson && isMeantAsJson(text, guess))) return guess;
  return isJsonLines(text) ? "jsonl" : "json";
}

/** A log on disk is streamed, whatever its size. */
async function openIfLog(path: string): Promise<Input | undefined> {
  if (!(await stat(path)).isFile()) return undefined;
  const source = await openToRead(path);
  const start = Buffer.alloc(LOG_MAGIC.length);
  await source.read(start, 0);
  return start.equals(LOG_MAGIC) ? { kind: "log", source } : void (await source.close());
}

/** Reads a file, or standard input if `path` is "-". Without `form`, it is told from the content. */
export async function readInput(path: string, form: InputForm | undefined, takesJson: boolean): Promise<Input> {
  const log = path === "-" || (form ?? "raw") !== "raw" ? undefined : await openIfLog(path);
  if (log !== undefined) return log;
  const bytes = path === "-" ? await buffer(process.stdin) : await readFile(path);
  if (form === "raw" || (form === undefined && looksBinary(bytes))) return classify(bytes);
  const text = textOf(bytes);
  if (text.trim() === "") throw new Error("the input is empty");
  const actual = form ?? formOf(path, text, takesJson);
  return actual === "json" || actual === "jsonl"
    ? { kind: "json", text, hasLines: actual === "jsonl" }
    : decoded(text, actual);
}
