import type { Buffer } from "node:buffer";
import util from "node:util";
import { tokenize } from "../formats/table.ts";
import { headerOf, RECORD_HEAD_BYTES } from "../storage/log/records.ts";
import type { Input } from "./input.ts";
import { payloadsOf } from "./payloads.ts";
import { decodeErrorIn, type FoundPayload, withMadeUpKeys } from "./reading.ts";
import { dim, escapeControls, print } from "./terminal.ts";

const ROW_BYTES = 10;
/** Deeper rows give their depth as a number, so that the output stays linear in size. */
const MAX_INDENT = 24;
const CHARS_PER_WRITE = 0x1_0000;

function quote(text: string): string {
  return util.inspect(text, { maxStringLength: 60, breakLength: Infinity });
}

function line(offset: number, bytes: Buffer, depth: number, text: string): string {
  const hex = bytes.toString("hex", 0, ROW_BYTES).replace(/../g, "$& ") + (bytes.length > ROW_BYTES ? "…" : "");
  const indent = "  ".repeat(Math.min(depth, MAX_INDENT)) + (depth > MAX_INDENT ? `<${depth}> ` : "");
  return `${dim(`${offset}`.padStart(8))}  ${dim(hex.padEnd(ROW_BYTES * 3 + 1))}  ${indent}${escapeControls(text)}\n`;
}

/** Prints all that could be read, even if the rest could not. */
async function listPayload(payload: FoundPayload, indent: number): Promise<void> {
  const { bytes, offset = 0, shapes } = payload;
  const fault = await decodeErrorIn(payload);
  let text = "";
  try {
    for (const row of tokenize(bytes, quote, shapes, withMadeUpKeys(payload.knownShapes))) {
      if (fault !== undefined && offset + row.start > fault.offset) break;
      text += line(offset + row.start, bytes.subarray(row.start, row.end), row.depth + indent, row.text);
      if (text.length < CHARS_PER_WRITE) continue;
      await print(text);
      text = "";
    }
  } catch (error) {
    if (fault === undefined) throw error;
  }
  await print(text);
  if (fault !== undefined) throw fault;
}

/** Prints offset, bytes and meaning side by side. */
export async function inspect(input: Input): Promise<void> {
  let count = 0;
  for await (const payload of payloadsOf(input)) {
    const { bytes, offset = 0, record, logVersion = 1 } = payload;
    if (record === undefined) {
      await listPayload(payload, 0);
      continue;
    }
    if (count === 0) await print(line(0, headerOf(logVersion), 0, `log, format ${logVersion}`));
    const head = record.subarray(0, RECORD_HEAD_BYTES);
    await print(line(offset - head.length, head, 0, `record #${count++}, length ${bytes.length}`));
    await listPayload(payload, 1);
    await print(line(offset + bytes.length, record.subarray(-4), 1, "checksum"));
  }
}
