import { Buffer } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { attempt, OMIT } from "../../values/properties.ts";
import { LogError } from "../log/errors.ts";
import { markOf } from "../log/file.ts";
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

/** The file of a journal that is closed, which can be read for as long as it stays at its path. */
export class ClosedFile {
  readonly #path: string;
  readonly #end: number;
  readonly #mark: string;

  constructor(path: string, descriptor: number, end: number) {
    this.#path = path;
    this.#end = end;
    this.#mark = markOf(descriptor, end);
  }

  lend<T>(use: (descriptor: number) => T): T {
    const descriptor = attempt(() => openSync(this.#path, "r"));
    try {
      if (descriptor !== OMIT && markOf(descriptor, this.#end) === this.#mark) return use(descriptor);
      throw new JournalError(
        "CLOSED",
        "the journal is closed, and its file has since been compacted, moved or deleted",
      );
    } finally {
      if (descriptor !== OMIT) closeSync(descriptor);
    }
  }
}

/** Opens a file for just one synchronous use. */
export function withFileAt<T>(path: string, use: (descriptor: number) => T): T {
  const descriptor = openSync(path, "r");
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
