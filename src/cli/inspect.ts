import { shifted } from "../core/errors.ts";
import { FILE_HEADER, LOG_VERSION, RECORD_HEAD_BYTES } from "../storage/log/records.ts";
import type { Input } from "./input.ts";
import { Listing } from "./listing.ts";
import { payloadsOf } from "./payloads.ts";
import { dim, escapeControls, print } from "./terminal.ts";
import { trace } from "./trace.ts";

const SHOWN_BYTES = 10;
/** Deeper rows give their depth as a number, so that the output stays linear in size. */
const MAX_INDENT = 24;
const ROWS_PER_WRITE = 1000;

function line(offset: number, bytes: Buffer, depth: number, text: string): string {
  const hex = bytes.toString("hex", 0, SHOWN_BYTES).replace(/../g, "$& ") + (bytes.length > SHOWN_BYTES ? "…" : "");
  const indent = "  ".repeat(Math.min(depth, MAX_INDENT)) + (depth > MAX_INDENT ? `<${depth}> ` : "");
  return `${dim(`${offset}`.padStart(8))}  ${dim(hex.padEnd(SHOWN_BYTES * 3 + 1))}  ${indent}${escapeControls(text)}\n`;
}

/** Prints all that could be read, even if the rest could not. */
async function listPayload(bytes: Buffer, offset: number, indent: number): Promise<void> {
  const listing = new Listing();
  try {
    trace(bytes, listing);
  } catch (error) {
    throw shifted(error, offset);
  } finally {
    for (let i = 0; i < listing.rows.length; i += ROWS_PER_WRITE) {
      const rows = listing.rows.slice(i, i + ROWS_PER_WRITE);
      await print(
        rows
          .map(({ start, end, depth, text }) => line(offset + start, bytes.subarray(start, end), depth + indent, text))
          .join(""),
      );
    }
  }
}

/** Prints offset, bytes and meaning side by side. */
export async function inspect(input: Input): Promise<void> {
  let count = 0;
  for await (const { bytes, offset, record } of payloadsOf(input)) {
    if (record === undefined) {
      await listPayload(bytes, offset, 0);
      continue;
    }
    if (count === 0) await print(line(0, FILE_HEADER, 0, `log, format ${LOG_VERSION}`));
    await print(
      line(
        offset - RECORD_HEAD_BYTES,
        record.subarray(0, RECORD_HEAD_BYTES),
        0,
        `record #${count++}, length ${bytes.length}`,
      ),
    );
    await listPayload(bytes, offset, 1);
    await print(line(offset + bytes.length, record.subarray(-4), 1, "checksum"));
  }
}
