import { writeFile } from "node:fs/promises";
import { decodeAsync } from "../bun/host/deserialize.ts";
import { serializeAsync } from "../bun/host/serialize.ts";
import { Version } from "../bun/tags.ts";
import type { SerializeOptions } from "../core/options.ts";
import { codecOf } from "../rich/codec.ts";
import { noticingAnnex, standInFormat } from "../rich/stand-ins.ts";
import type { Input } from "./input.ts";
import { print, UsageError, warn } from "./terminal.ts";

export const OUTPUT_FORMS = ["raw", "hex", "base64"] as const;

export interface ConvertOptions {
  maxVersion: SerializeOptions["maxVersion"];
  form: (typeof OUTPUT_FORMS)[number];
  path: string | undefined;
}

function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Error(`the input is not a payload, and not JSON: ${(error as Error).message}`);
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

async function rewrite(bytes: Uint8Array, maxVersion: SerializeOptions["maxVersion"]): Promise<Uint8Array> {
  let hasAnnex = false;
  const readStandardView = noticingAnnex(() => {
    hasAnnex = true;
  });
  const standardView = await decodeAsync(readStandardView, bytes, undefined);
  let causes = 0;
  const options: SerializeOptions = { maxVersion, backingStores: "whole", onOmittedCause: () => causes++ };
  const keepsAnnex = hasAnnex && maxVersion !== Version.Legacy;
  const codec = codecOf(standInFormat());
  const output = await (keepsAnnex
    ? codec.serializeAsync(await codec.deserializeAsync(bytes), options)
    : serializeAsync(standardView, options));
  const fate = keepsAnnex ? "moved to the annex, where only rich mode sees them" : "dropped";
  if (causes > 0) warn(`version ${maxVersion} holds no causes: ${causes} ${fate}`);
  if (maxVersion === Version.Legacy && bytes[0] === 0xff) warn("version 13 holds no Buffers: they become Uint8Arrays");
  if (hasAnnex && !keepsAnnex) warn("version 13 holds no annex: error properties and class names are dropped");
  return output;
}

/** Encodes JSON, or writes a payload again for a reader of another version. */
export async function convert(input: Input, { maxVersion, form, path }: ConvertOptions): Promise<void> {
  if (input.kind === "log" || input.kind === "frames")
    throw new UsageError("convert takes one payload or JSON, not a log or stream");
  if (form === "raw" && path === undefined && process.stdout.isTTY) {
    throw new UsageError("raw bytes would go to the terminal: add --output FILE, --to hex or --to base64");
  }
  const bytes = await (input.kind === "json"
    ? serializeAsync(parseJson(input.text), { maxVersion })
    : rewrite(input.bytes, maxVersion));
  const output = form === "raw" ? bytes : `${Buffer.from(bytes).toString(form)}\n`;
  await (path === undefined ? print(output) : writeFile(path, output));
}
