import { writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { ReadableStream } from "node:stream/web";
import type { SerializeOptions } from "../core/options.ts";
import { CORE, serializeAsync } from "../formats/core.ts";
import type { ReadAnnex } from "../formats/table.ts";
import { sniff, Version } from "../formats/table.ts";
import { serialize as serializeV8 } from "../formats/v8-codec.ts";
import { createCodec, RICH } from "../rich/codec.ts";
import { WITHOUT_CLASSES } from "../rich/reading.ts";
import { save } from "../storage/file/save.ts";
import { SerializeStream } from "../transport/streams.ts";
import { objectsIn } from "../values/children.ts";
import type { Input } from "./input.ts";
import { parseJson, parseJsonLines } from "./json-input.ts";
import { Progress } from "./progress.ts";
import { type Encoded, valueIn } from "./reading.ts";
import { StandIns } from "./stand-ins.ts";
import { lossesInV8 } from "./survey.ts";
import { print, UsageError, warn } from "./terminal.ts";

export const OUTPUT_FORMS = ["raw", "hex", "base64"] as const;

export const OUTPUT_FORMATS = ["bun", "v8", "rich", "file"] as const;

export interface ConvertOptions {
  /** By default, what rich mode has written stays in rich mode, and all else is written in Bun's format. */
  format: (typeof OUTPUT_FORMATS)[number] | undefined;
  maxVersion: SerializeOptions["maxVersion"];
  form: (typeof OUTPUT_FORMS)[number];
  path: string | undefined;
}

/** The value without its classes, and whether rich mode has written it. */
async function plainValueOf(payload: Encoded): Promise<{ value: unknown; isRich: boolean }> {
  let isRich = sniff(payload.bytes) === "compact";
  const readAnnex: ReadAnnex = (version, input) => {
    isRich = true;
    return WITHOUT_CLASSES.readAnnex(version, input);
  };
  const value = await valueIn(payload, { ...WITHOUT_CLASSES, readAnnex });
  return { value, isRich };
}

/** What is stored is kept as it is, so nothing is redacted or left out. */
async function rewriteForRich(payload: Encoded): Promise<Uint8Array> {
  const { revivers, types } = new StandIns();
  return createCodec({ types: types as never, redact: false }).serializeAsync(await valueIn(payload, revivers));
}

function writeForV8(value: unknown): Uint8Array {
  const output = serializeV8(value);
  for (const [what, count] of lossesInV8(value)) warn(`V8's format holds no ${what}: ${count} dropped`);
  return output;
}

async function writeForBun(value: unknown, maxVersion: SerializeOptions["maxVersion"]): Promise<Uint8Array> {
  let causes = 0;
  const output = await serializeAsync(value, { maxVersion, backingStores: "whole", onOmittedCause: () => causes++ });
  if (causes > 0) warn(`version ${maxVersion} holds no causes: ${causes} dropped`);
  if (maxVersion === Version.Legacy && [...objectsIn(value)].some(([object]) => Buffer.isBuffer(object)))
    warn("version 13 holds no Buffers: they become Uint8Arrays");
  return output;
}

async function rewrite(payload: Encoded, { format, maxVersion }: ConvertOptions): Promise<Uint8Array> {
  const { value, isRich } = await plainValueOf(payload);
  if (format === "rich" || (format === undefined && maxVersion === undefined && isRich)) return rewriteForRich(payload);
  const output = format === "v8" ? writeForV8(value) : await writeForBun(value, maxVersion);
  if (isRich) warn("only rich mode holds class names, symbol keys and the properties of Errors: any are dropped");
  return output;
}

function encodeJson(
  text: string,
  hasLines: boolean,
  { format, maxVersion }: ConvertOptions,
): Uint8Array | Promise<Uint8Array> {
  const codec = format === "rich" ? RICH : CORE;
  if (hasLines) {
    if (format === "v8") throw new UsageError("JSON Lines become frames, which hold only --format bun or rich");
    return buffer(
      ReadableStream.from(parseJsonLines(text)).pipeThrough(new SerializeStream({ codec, maxVersion }) as never),
    );
  }
  const value = parseJson(text, "the input is not a payload, and not JSON");
  return format === "v8" ? serializeV8(value) : codec.serialize(value, { maxVersion });
}

/** Writes what `load` reads. */
async function saveAsFile(input: Exclude<Input, { kind: "log" }>, { form, path }: ConvertOptions): Promise<void> {
  if (path === undefined || form !== "raw") throw new UsageError("--format file needs --output FILE, and no --to");
  if (input.kind === "json" && input.hasLines) throw new UsageError("a file holds one value, and JSON Lines have many");
  const { revivers, types } = new StandIns();
  const value =
    input.kind === "json"
      ? parseJson(input.text, "the input is not a payload, and not JSON")
      : await valueIn(input, revivers);
  const progress = new Progress("writing", input.kind === "json" ? input.text.length : input.bytes.length);
  await save(path, value, {
    types: types as never,
    redact: false,
    onProgress: (bytes) => progress.show(bytes),
  }).finally(() => progress.end());
}

/** Encodes JSON, or writes a payload again for a reader of another format or version. */
export async function convert(input: Input, options: ConvertOptions): Promise<void> {
  const { form, path } = options;
  if (input.kind === "log" || input.kind === "frames")
    throw new UsageError("convert takes one payload or JSON, not a log or stream");
  if (form === "raw" && path === undefined && process.stdout.isTTY) {
    throw new UsageError("raw bytes would go to the terminal: add --output FILE, --to hex or --to base64");
  }
  if (options.format === "file") return saveAsFile(input, options);
  const bytes = await (input.kind === "json"
    ? encodeJson(input.text, input.hasLines, options)
    : rewrite(input, options));
  const output = form === "raw" ? bytes : `${Buffer.from(bytes).toString(form)}\n`;
  await (path === undefined ? print(output) : writeFile(path, output));
}
