import { Buffer } from "node:buffer";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { LogError } from "../log/errors.ts";
import { identityOf } from "../log/file.ts";
import { Head, headAt, isIntact, RECORD_HEAD_BYTES, recordSize } from "../log/records.ts";
import { JournalError } from "./errors.ts";

/** Reads the record at `offset`. It is synchronous because `pending` and `replay` are. */
export function readRecordSync(descriptor: number, offset: number): Buffer {
  const head = Buffer.alloc(RECORD_HEAD_BYTES);
  readSync(descriptor, head, 0, head.length, offset);
  if (headAt(head, 0) !== Head.Invalid) {
    const record = Buffer.allocUnsafe(recordSize(head, 0));
    if (readSync(descriptor, record, 0, record.length, offset) === record.length && isIntact(record)) return record;
  }
  throw new LogError("CORRUPT", `the record at byte ${offset} has been changed since the journal was opened`, {
    offset,
  });
}

/** Lends `use` a descriptor for the file of a journal that is closed, provided that file is still at `path`. */
export function withClosedFile<T>(path: string, identity: string, use: (descriptor: number) => T): T {
  const gone = (cause?: unknown): JournalError =>
    new JournalError("CLOSED", "the journal is closed, and its file has since been compacted, moved or deleted", {
      cause,
    });
  let descriptor: number;
  try {
    descriptor = openSync(path, "r");
  } catch (cause) {
    throw gone(cause);
  }
  try {
    if (identityOf(fstatSync(descriptor, { bigint: true })) !== identity) throw gone();
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
