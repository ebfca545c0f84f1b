import { writeFile } from "node:fs/promises";
import { finish } from "../bytes/memory.ts";
import type { SerializeOptions } from "../core/options.ts";
import { decodeAsync } from "../formats/bun/host/deserialize.ts";
import { encodeAsync } from "../formats/bun/host/serialize.ts";
import { Version } from "../formats/bun/tags.ts";
import { FORMATS, formatFor } from "../formats/table.ts";
import { noticingAnnex, withStandIns } from "../rich/stand-ins.ts";
import { frameOf } from "../transport/frames.ts";
import { objectsIn } from "../values/children.ts";
import type { Input } from "./input.ts";
import { parseJson, parseJsonLines } from "./json-input.ts";
import { lossesInV8 } from "./survey.ts";
import { print, UsageError, warn } from "./terminal.ts";

export const OUTPUT_FORMS = ["raw", "hex", "base64"] as const;

export interface ConvertOptions {
  format: keyof typeof FORMATS;
  maxVersion: SerializeOptions["maxVersion"];
  form: (typeof OUTPUT_FORMS)[number];
  path: string | undefined;
}

/** What a reader without rich mode gets. */
async function standardViewOf(bytes: Uint8Array): Promise<{ standardView: unknown; hasAnnex: boolean }> {
  let hasAnnex = false;
  const readStandardView = noticingAnnex(formatFor(bytes), () => {
    hasAnnex = true;
  });
  const standardView = await decodeAsync(readStandardView, bytes, undefined);
  return { standardView, hasAnnex };
}

async function rewriteForV8(bytes: Uint8Array): Promise<Uint8Array> {
  const { standardView, hasAnnex } = await standardViewOf(bytes);
  const output = finish(FORMATS.v8.encode(standardView, {}));
  if (hasAnnex) warn("V8's format holds no annex: error properties and class names are dropped");
  for (const [what, count] of lossesInV8(standardView)) warn(`V8's format holds no ${what}: ${count} dropped`);
  return output;
}

async function rewriteForBun(bytes: Uint8Array, maxVersion: SerializeOptions["maxVersion"]): Promise<Uint8Array> {
  const { standardView, hasAnnex } = await standardViewOf(bytes);
  let causes = 0;
  const options: SerializeOptions = { maxVersion, backingStores: "whole", onOmittedCause: () => causes++ };
  const keepsAnnex = hasAnnex && maxVersion !== Version.Legacy;
  const format = keepsAnnex ? withStandIns(FORMATS.bun) : FORMATS.bun;
  const value = keepsAnnex ? await decodeAsync(format.decode, bytes, undefined) : standardView;
  const output = await encodeAsync(format.encode, value, options);
  const fate = keepsAnnex ? "moved to the annex, where only rich mode sees them" : "dropped";
  if (causes > 0) warn(`version ${maxVersion} holds no causes: ${causes} ${fate}`);
  if (maxVersion === Version.Legacy && [...objectsIn(standardView)].some(([object]) => Buffer.isBuffer(object)))
    warn("version 13 holds no Buffers: they become Uint8Arrays");
  if (hasAnnex && !keepsAnnex) warn("version 13 holds no annex: error properties and class names are dropped");
  return output;
}

function encodeJson(text: string, hasLines: boolean, { format, maxVersion }: ConvertOptions): Uint8Array {
  if (hasLines) {
    if (format === "v8") throw new UsageError("JSON Lines become frames, which hold only --format bun");
    const frames: Uint8Array[] = [];
    for (const value of parseJsonLines(text))
      frames.push(frameOf(FORMATS.bun.encode(value, { maxVersion }), Buffer.allocUnsafe));
    return Buffer.concat(frames);
  }
  const value = parseJson(text, "the input is not a payload, and not JSON");
  return finish(FORMATS[format].encode(value, { maxVersion }));
}

/** Encodes JSON, or writes a payload again for a reader of another format or version. */
export async function convert(input: Input, options: ConvertOptions): Promise<void> {
  const { format, maxVersion, form, path } = options;
  if (input.kind === "log" || input.kind === "frames")
    throw new UsageError("convert takes one payload or JSON, not a log or stream");
  if (form === "raw" && path === undefined && process.stdout.isTTY) {
    throw new UsageError("raw bytes would go to the terminal: add --output FILE, --to hex or --to base64");
  }
  const bytes = await (input.kind === "json"
    ? encodeJson(input.text, input.hasLines, options)
    : format === "v8"
      ? rewriteForV8(input.bytes)
      : rewriteForBun(input.bytes, maxVersion));
  const output = form === "raw" ? bytes : `${Buffer.from(bytes).toString(form)}\n`;
  await (path === undefined ? print(output) : writeFile(path, output));
}
