import { Buffer } from "node:buffer";
import { writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { ReadableStream } from "node:stream/web";
import type { SerializeOptions } from "../core/options.ts";
import { CORE, serializeAsync } from "../formats/core.ts";
import { type ReadAnnex, sniff, Version } from "../formats/table.ts";
import { serialize as serializeV8 } from "../formats/v8-codec.ts";
import { createCodec, RICH } from "../rich/codec.ts";
import { WITHOUT_CLASSES } from "../rich/reading.ts";
import { save } from "../storage/file/save.ts";
import { SerializeStream } from "../transport/streams.ts";
import { objectsIn } from "../values/children.ts";
import { POSITION_KEYS } from "../values/errors.ts";
import { type Input, jsonValuesIn } from "./input.ts";
import { type FoundPayload, StandIns, valueIn } from "./reading.ts";
import { print, UsageError, warn, withProgress } from "./terminal.ts";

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
async function plainValueOf(payload: FoundPayload): Promise<{ value: unknown; isRich: boolean }> {
  let isRich = sniff(payload.bytes) === "compact";
  const readAnnex: ReadAnnex = (version, input) => {
    isRich = true;
    return WITHOUT_CLASSES.readAnnex(version, input);
  };
  const value = await valueIn(payload, { ...WITHOUT_CLASSES, readAnnex });
  return { value, isRich };
}

/** Rewrites a payload in rich mode with its class names. A conversion must not change the value, so nothing is redacted. */
async function rewriteForRich(payload: FoundPayload): Promise<Uint8Array> {
  const { revivers, types } = new StandIns();
  return createCodec({ types: types as never, redact: false }).serializeAsync(await valueIn(payload, revivers));
}

/** What writing a decoded value in V8's format drops, and how often. */
function lossesInV8(root: unknown): Map<string, number> {
  const losses = new Map<string, number>();
  const lose = (what: string): void => void losses.set(what, 1 + (losses.get(what) ?? 0));
  const stores = new Set<object>();
  const isShared = (store: object): boolean => stores.size === stores.add(store).size;
  for (const [value] of objectsIn(root)) {
    if ((value instanceof Map || value instanceof Set) && Object.keys(value).length > 0)
      lose("properties of a Map or Set");
    if (value instanceof Error && POSITION_KEYS.some((key) => Object.hasOwn(value, key)))
      lose("line, column and sourceURL of an Error");
    const isLinked = ArrayBuffer.isView(value)
      ? isShared(value.buffer) || value.byteLength < value.buffer.byteLength || (value.buffer as ArrayBuffer).resizable
      : value instanceof ArrayBuffer && isShared(value);
    if (isLinked) lose("link between a view and a shared, larger or resizable store");
  }
  return losses;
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

async function rewrite(payload: FoundPayload, { format, maxVersion }: ConvertOptions): Promise<Uint8Array> {
  const { value, isRich } = await plainValueOf(payload);
  if (format === "rich" || (format === undefined && maxVersion === undefined && isRich)) return rewriteForRich(payload);
  const output = format === "v8" ? writeForV8(value) : await writeForBun(value, maxVersion);
  if (isRich) warn("only rich mode holds class names, symbol keys and the properties of Errors: any are dropped");
  return output;
}

function encodeJson(
  input: Extract<Input, { kind: "json" }>,
  { format, maxVersion }: ConvertOptions,
): Uint8Array | Promise<Uint8Array> {
  const codec = format === "rich" ? RICH : CORE;
  const values = jsonValuesIn(input);
  if (input.hasLines) {
    if (format === "v8") throw new UsageError("JSON Lines become frames, which hold only --format bun or rich");
    return buffer(ReadableStream.from(values).pipeThrough(new SerializeStream({ codec, maxVersion }) as never));
  }
  const [value] = values;
  return format === "v8" ? serializeV8(value) : codec.serialize(value, { maxVersion });
}

/** Writes what `load` reads. */
async function saveAsFile(input: Exclude<Input, { kind: "log" }>, { form, path }: ConvertOptions): Promise<void> {
  if (path === undefined || form !== "raw") throw new UsageError("--format file needs --output FILE, and no --to");
  if (input.kind === "json" && input.hasLines) throw new UsageError("a file holds one value, and JSON Lines have many");
  const { revivers, types } = new StandIns();
  const [value] = input.kind === "json" ? jsonValuesIn(input) : [await valueIn(input, revivers)];
  const { length } = input.kind === "json" ? input.text : input.bytes;
  await withProgress("writing", length, (onProgress) =>
    save(path, value, { types: types as never, redact: false, onProgress }),
  );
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
  const bytes = await (input.kind === "json" ? encodeJson(input, options) : rewrite(input, options));
  const output = form === "raw" ? bytes : `${Buffer.from(bytes).toString(form)}\n`;
  await (path === undefined ? print(output) : writeFile(path, output));
}
