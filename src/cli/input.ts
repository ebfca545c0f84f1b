import { Buffer } from "node:buffer";
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { chunksOf } from "../bytes/chunks.ts";
import { looksConverted } from "../bytes/diagnosis.ts";
import type { KnownShapes } from "../core/format.ts";
import { knownShapesOf } from "../formats/compact.ts";
import { sniff } from "../formats/table.ts";
import { looksSaved, payloadIn } from "../storage/file/sections.ts";
import { type ByteSource, bytesAt, openToRead, sourceOf } from "../storage/log/file.ts";
import { Head, headAt, LOG_HEADER_BYTES, LOG_MAGIC, RECORD_HEAD_BYTES } from "../storage/log/records.ts";
import { FrameType, HEADER_BYTES, StreamMark } from "../transport/frames.ts";
import { attempt, OMIT } from "../values/properties.ts";
import { decodeErrorIn } from "./reading.ts";
import { warn, withProgress } from "./terminal.ts";

export const INPUT_FORMS = ["raw", "hex", "base64", "json", "jsonl"] as const;
type InputForm = (typeof INPUT_FORMS)[number];

type InputContent =
  | { kind: "payload" | "frames"; bytes: Buffer }
  | { kind: "log"; source: ByteSource & { close?(): Promise<void> } }
  | { kind: "json"; text: string; hasLines: boolean };

export type Input = InputContent & { knownShapes?: KnownShapes };

/** How much of the input decides whether it is text. */
const TEXT_SAMPLE_BYTES = 512;
/** As hex, this many characters hold a hello, a frame's header and the version of its payload. */
const GUESSED_CHARS = 28;
const LINE_BREAK = /\r\n|\r|\n/;

function encodingOf(bytes: Buffer): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  return bytes[0] === 0xfe && bytes[1] === 0xff ? "utf-16be" : "utf-8";
}

/** Follows a byte order mark, as Windows tools write one. */
function decodeText(bytes: Buffer, what: string = "the input"): string {
  const encoding = encodingOf(bytes);
  try {
    if (encoding === "utf-8" && bytes.includes(0)) throw new TypeError();
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${what} is not valid ${encoding.toUpperCase()} text: save it as UTF-8`);
  }
}

/** Whether `bytes` open like something that the command reads: a payload, a log or a stream of frames. */
function isRecognised(bytes: Buffer): boolean {
  if (sniff(bytes) !== undefined || looksSaved(bytes) || bytes.subarray(0, 3).equals(LOG_MAGIC.subarray(0, 3)))
    return true;
  // A hello has no body, so the first message comes after it.
  const message = bytes.subarray(bytes[0] === FrameType.Hello ? HEADER_BYTES : 0);
  if (bytes[0] === FrameType.Hello && bytes.length >= HEADER_BYTES && bytes.readUInt32LE(1) in StreamMark) return true;
  return message[0] in FrameType && sniff(message.subarray(HEADER_BYTES)) !== undefined;
}

/** Text has no control character near its start, other than white space and, in UTF-16, the zeros between characters. */
function looksBinary(bytes: Buffer): boolean {
  const start = bytes.toString("latin1", 0, TEXT_SAMPLE_BYTES);
  const isUtf16 = encodingOf(bytes) !== "utf-8" || /^(([\s!-~]\0){2}|(\0[\s!-~]){2})/.test(start);
  return !isUtf16 && (bytes[0] === 0xff || sniff(bytes) === "compact" || /[^\s -~\x80-\xff]/.test(start));
}

/**
 * Refuses binary input that is nothing we know. It lets through frames of another codec, and a payload that was mangled by a
 * conversion to text, since the reader has a better message for those.
 */
function checkBinary(bytes: Buffer): Buffer {
  const hasRecord =
    bytes.length >= LOG_HEADER_BYTES + RECORD_HEAD_BYTES && headAt(bytes, LOG_HEADER_BYTES) !== Head.Invalid;
  if (hasRecord && !bytes.subarray(0, LOG_MAGIC.length).equals(LOG_MAGIC))
    throw new Error("the input looks like a log whose header is damaged: try `clonewire salvage`");
  if (isRecognised(bytes) || bytes[0] in FrameType || looksConverted(bytes)) return bytes;
  const start = bytes.toString("hex", 0, 8).replace(/..(?!$)/g, "$& ");
  throw new Error(`the input is binary, but no payload, log or stream of frames: it starts with ${start}`);
}

/**
 * Replaces the quotes and prefixes of SQL and shells, as in \x…, 0x…, X'…' and "…", with spaces, so that errors name the right
 * column.
 */
function unwrapped(text: string): string {
  const blank = (match: string): string => " ".repeat(match.length);
  return text
    .replace(/^(\s*)(["']?(?:\\\\?x|0x)|x'|["'])/i, (_, space, opener) => space + blank(opener))
    .replace(/["'](?=\s*$)/, blank);
}

function checkAlphabet(text: string, form: string, stray: RegExp): string {
  const at = text.search(stray);
  if (at < 0) return text.replace(/\s/g, "");
  const lines = text.slice(0, at).split(LINE_BREAK);
  const place = `line ${lines.length}, column ${(lines.at(-1) as string).length + 1}`;
  throw new Error(`the input is not ${form}: ${JSON.stringify(text[at])} at ${place}`);
}

function bytesOfHex(text: string): Buffer {
  const digits = checkAlphabet(text, "hex", /[^\da-f\s]/i);
  if (digits.length % 2 !== 0)
    throw new Error(`the hex input has an odd number of digits (${digits.length}): it may be cut short`);
  return Buffer.from(digits, "hex");
}

function bytesOfBase64(text: string): Buffer {
  const digits = checkAlphabet(text, "base64", /[^\w+/=\s-]|=(?=\s*[^=\s])/).replace(/=+$/, "");
  if (digits.length % 4 === 1) throw new Error("the base64 input ends inside a byte: it may be cut short");
  return Buffer.from(digits, "base64");
}

/**
 * Guesses from only the start of the text, so that a stray character further on is reported as bad hex or base64, and not as bad
 * JSON.
 */
function guessForm(text: string): InputForm {
  const start = unwrapped(text).replace(/\s/g, "").slice(0, GUESSED_CHARS);
  const isIn = (form: "hex" | "base64", digits: RegExp): boolean =>
    isRecognised(Buffer.from(start.match(digits)?.[0] ?? "", form));
  if (isIn("hex", /^[\da-f]+/i)) return "hex";
  return isIn("base64", /^[\w+/-]+/) ? "base64" : "json";
}

function classify(bytes: Buffer): Input {
  if (bytes.subarray(0, LOG_MAGIC.length).equals(LOG_MAGIC)) return { kind: "log", source: sourceOf(bytes) };
  // No payload starts with the byte of a frame type.
  return { kind: bytes[0] in FrameType ? "frames" : "payload", bytes };
}

function decoded(text: string, form: InputForm): Input {
  return classify((form === "hex" ? bytesOfHex : bytesOfBase64)(unwrapped(text)));
}

const isJson = (text: string): boolean => attempt(() => JSON.parse(text)) !== OMIT;

/** Whether a whole JSON value on the first line is followed by more, which no single JSON value is. */
function isJsonLines(text: string): boolean {
  const [first, second] = text.trim().split(LINE_BREAK, 2);
  return second !== undefined && isJson(first);
}

/** Parses JSON, and warns of a number that a double cannot hold. `complaint` opens the message for text that is not JSON. */
function parseJson(text: string, complaint: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Error(`${complaint}: ${(error as Error).message}`);
  }
  const withoutStrings = text.replace(/\\./g, "").replace(/"[^"]*"/g, "");
  const numbers = withoutStrings.match(/-?\d[\d.e+-]*/gi) ?? [];
  const changed = numbers.find(
    (digits) => !Number.isFinite(+digits) || (/^-?\d{16,}$/.test(digits) && BigInt(digits) !== BigInt(+digits)),
  );
  if (changed !== undefined) warn(`the number ${changed} does not fit a double, and is written as ${+changed}`);
  return value;
}

/** The one value of JSON, or the value on each line of JSON Lines that is not blank. */
export function* jsonValuesIn({ text, hasLines }: Extract<Input, { kind: "json" }>): Generator<unknown, void> {
  if (!hasLines) return yield parseJson(text, "the input is not a payload, and not JSON");
  for (const [index, line] of text.split(LINE_BREAK).entries())
    if (line.trim() !== "") yield parseJson(line, `line ${index + 1} is not JSON`);
}

/** Valid JSON can look like hex or base64. It counts as JSON unless it decodes to a whole payload, and digits alone always do. */
async function isMeantAsJson(text: string, guess: InputForm): Promise<boolean> {
  if (!isJson(text) && !isJsonLines(text)) return false;
  if (/^[\d\s]+$/.test(text)) return true;
  try {
    const input = decoded(text, guess);
    return input.kind !== "payload" || (await decodeErrorIn(input)) !== undefined;
  } catch {
    return true;
  }
}

async function inputFormOf(path: string, text: string, takesJson: boolean): Promise<InputForm> {
  if (/\.(jsonl|ndjson)$/i.test(path)) return "jsonl";
  const guess = /\.json$/i.test(path) ? "json" : guessForm(text);
  if (guess !== "json" && !(takesJson && (await isMeantAsJson(text, guess)))) return guess;
  return isJsonLines(text) ? "jsonl" : "json";
}

/** Joins `pieces` under a progress bar. */
function readAll(pieces: AsyncIterable<Uint8Array>, total: number, doneSoFar: () => number): Promise<Buffer> {
  return withProgress("reading", total, async (report) => {
    const all: Uint8Array[] = [];
    for await (const piece of pieces) {
      all.push(piece);
      report(doneSoFar());
    }
    return Buffer.concat(all);
  });
}

/** Reads a file as a stream, since `readFile` takes no more than 2 GiB. */
async function readWhole(path: string): Promise<Buffer> {
  const { size } = await stat(path);
  const stream = createReadStream(path, { highWaterMark: 0x10_0000 });
  return readAll(stream, size, () => stream.bytesRead);
}

/** Opens the file if it is a log, which is then read record by record and so may have any size. */
async function openIfLog(path: string): Promise<Input | undefined> {
  if (!(await stat(path)).isFile()) return undefined;
  const source = await openToRead(path);
  const start = await bytesAt(source, 0, LOG_MAGIC.length);
  return start.equals(LOG_MAGIC) ? { kind: "log", source } : void (await source.close());
}

/** Like `readBytes`, and takes the payload out of a file that `save` wrote. */
export async function readInput(path: string, form: InputForm | undefined, takesJson: boolean): Promise<Input> {
  const input = await readBytes(path, form, takesJson);
  if (input.kind !== "payload") return input;
  if (!looksSaved(input.bytes)) return { kind: "payload", bytes: await withoutLineEnd(input.bytes) };
  const chunks = chunksOf(input.bytes, Infinity);
  return { kind: "payload", bytes: await readAll(payloadIn(chunks), input.bytes.length, () => chunks.offset) };
}

/** Reads a file, or standard input if `path` is "-". Without `form`, it is told from the content. */
async function readBytes(path: string, form: InputForm | undefined, takesJson: boolean): Promise<Input> {
  const log = path === "-" || (form ?? "raw") !== "raw" ? undefined : await openIfLog(path);
  if (log !== undefined) return log;
  const bytes = path === "-" ? await buffer(process.stdin) : await readWhole(path);
  if (form === "raw") return classify(bytes);
  if (form === undefined && looksBinary(bytes)) return classify(checkBinary(bytes));
  const text = decodeText(bytes);
  if (text.trim() === "") throw new Error("the input is empty");
  const actual = form ?? (await inputFormOf(path, text, takesJson));
  return actual === "json" || actual === "jsonl"
    ? { kind: "json", text, hasLines: actual === "jsonl" }
    : decoded(text, actual);
}

export async function readShapes(path: string): Promise<KnownShapes | undefined> {
  const shapes = parseJson(
    decodeText(await readFile(path), "the file of --shapes"),
    "the file of --shapes is not JSON",
  );
  if (Array.isArray(shapes)) return knownShapesOf(shapes);
  throw new Error('the file of --shapes must hold lists of keys, such as [["id", "name"]]');
}

/** Tools such as `redis-cli` end their output with a line break, even after binary data. */
async function withoutLineEnd(bytes: Buffer): Promise<Buffer> {
  const [lineEnd = ""] = bytes.toString("latin1", Math.max(bytes.length - 2, 0)).match(/\r?\n$/) ?? [];
  const fault = lineEnd === "" ? undefined : await decodeErrorIn({ bytes });
  const isStray = fault?.reason.startsWith("stray bytes") && fault.offset >= bytes.length - lineEnd.length;
  return isStray ? bytes.subarray(0, fault?.offset) : bytes;
}
