import { Buffer } from "node:buffer";
import { stat } from "node:fs/promises";
import { MAX_BYTES } from "../../core/options.ts";
import { targetOf, withDraft } from "../draft.ts";
import { LogCopy } from "./copy.ts";
import { LogError } from "./errors.ts";
import { identityAt, openToRead } from "./file.ts";
import {
  beginsHeader,
  Head,
  headAt,
  isIntact,
  LOG_HEADER_BYTES,
  LOG_MAGIC,
  LogVersion,
  newOrigin,
  ORIGIN_MARK_BYTES,
  originIn,
  RECORD_HEAD_BYTES,
  recordSize,
  SEAL,
} from "./records.ts";
import { FileWindow } from "./window.ts";

/** A stretch of a log that holds no intact record. */
interface DamagedSpan {
  readonly offset: number;
  readonly byteLength: number;
  /** How many intact records come before it. */
  readonly recordsBefore: number;
}

/** The size of the record with this head. If one byte of its length is damaged, trying every byte against the checksum mends it. */
function likelySize(head: Buffer): number {
  const trial = Buffer.from(head);
  for (let at = 0; at < 4; trial[at] = head[at], at++) {
    for (let byte = 0; byte < 0x100; byte++) {
      trial[at] = byte;
      if (headAt(trial, 0) !== Head.Invalid) return recordSize(trial, 0);
    }
  }
  return recordSize(head, 0);
}

function isPossibleHead(bytes: Buffer, at: number): boolean {
  return recordSize(bytes, at) <= MAX_BYTES && headAt(bytes, at) !== Head.Invalid;
}

/**
 * Finds the intact records of a file, whatever lies between them. The hard part is that a record's value may hold a copy of
 * another log, whose records look valid but must not be copied as this log's. Such a copy is called an inner log here, and intact
 * records that directly follow each other a run.
 */
class Searcher extends FileWindow {
  async isEnd(offset: number): Promise<boolean> {
    const left = this.size - offset;
    return left <= 0 || (left === SEAL.length && (await this.has(offset, SEAL)));
  }

  async recordAt(offset: number): Promise<Buffer | undefined> {
    const head = await this.at(offset, RECORD_HEAD_BYTES);
    if (head.length < RECORD_HEAD_BYTES || offset + recordSize(head, 0) > this.size || !isPossibleHead(head, 0))
      return undefined;
    const record = await this.at(offset, recordSize(head, 0));
    return isIntact(record) ? record : undefined;
  }

  /** Where a record may start after the damaged one at `offset`. */
  async after(offset: number): Promise<number> {
    const head = Buffer.from(await this.at(offset, RECORD_HEAD_BYTES));
    // Logs that were joined end to end have a seal and a header between them.
    if (head.equals(LOG_MAGIC) || (await this.has(offset, SEAL))) return Math.min(offset + LOG_HEADER_BYTES, this.size);
    // If its size can be told, the damaged record is stepped over whole, with any inner log.
    const end = offset + (head.length < RECORD_HEAD_BYTES ? Infinity : likelySize(head));
    if (end <= this.size && head.some((byte) => byte !== 0)) {
      const next = await this.at(end, RECORD_HEAD_BYTES);
      if ((next.length === RECORD_HEAD_BYTES && headAt(next, 0) !== Head.Invalid) || (await this.isEnd(end)))
        return end;
    }
    // Otherwise the next run is searched for. A valid head whose record ends past the file's end has lost some of its bytes.
    const isCutShort = end > this.size && head.length === RECORD_HEAD_BYTES && headAt(head, 0) !== Head.Invalid;
    for (let start = await this.headFrom(offset + 1); start < this.size; ) {
      const runEnd = await this.#endOfRun(start);
      if (!(await this.#isInnerLog(start, runEnd, isCutShort))) return start;
      // If an inner log stops without a seal, the lost bytes were inside it, so all later runs are the rest of it.
      if (isCutShort && !(await this.has(runEnd, SEAL)) && (await this.has(start - LOG_HEADER_BYTES, LOG_MAGIC))) break;
      start = await this.headFrom(Math.max(runEnd, start + 1));
    }
    return this.size;
  }

  /** Where the intact records that follow each other from `start` on end. */
  async #endOfRun(start: number): Promise<number> {
    let end = start;
    for (let record = await this.recordAt(end); record !== undefined; record = await this.recordAt(end))
      end += record.length;
    return end;
  }

  /**
   * Whether the run from `start` to `end`, found after a damaged head, belongs to an inner log. It does if a header precedes it,
   * or if it ends in a seal after which the outer log goes on. If the damaged record `isCutShort`, a run that stops at bytes
   * which are no record is taken for inner too.
   */
  async #isInnerLog(start: number, end: number, isCutShort: boolean): Promise<boolean> {
    if (await this.has(start - LOG_HEADER_BYTES, LOG_MAGIC)) return true;
    if (await this.isEnd(end)) return false;
    if (!(await this.has(end, SEAL))) {
      const next = await this.at(end, RECORD_HEAD_BYTES);
      return isCutShort && next.length === RECORD_HEAD_BYTES && headAt(next, 0) === Head.Invalid;
    }
    if (await this.has(end + SEAL.length, LOG_MAGIC)) return false;
    const { size } = this;
    return isCutShort || (await this.headFrom(end + SEAL.length)) < size || this.has(size - SEAL.length, SEAL);
  }

  headFrom(start: number): Promise<number> {
    return this.findHead(start, isPossibleHead);
  }
}

async function copyIntact(searcher: Searcher, copy: LogCopy, onGap: (gap: DamagedSpan) => void): Promise<number> {
  const header = await searcher.at(0, LOG_HEADER_BYTES);
  const hasHeader = header.length === LOG_HEADER_BYTES && beginsHeader(header);
  let offset = hasHeader ? LOG_HEADER_BYTES : await searcher.headFrom(0);
  let goodEnd = hasHeader ? LOG_HEADER_BYTES : 0;
  let count = 0;
  const reportGap = (): void =>
    void (offset > goodEnd && onGap({ offset: goodEnd, byteLength: offset - goodEnd, recordsBefore: count }));
  while (!(await searcher.isEnd(offset))) {
    const record = await searcher.recordAt(offset);
    if (record === undefined) offset = await searcher.after(offset);
    else {
      reportGap();
      if (headAt(record, 0) !== Head.Mark) {
        await copy.add(record);
        count++;
      }
      goodEnd = offset += record.length;
    }
  }
  if (!hasHeader && count === 0 && searcher.size > 0)
    throw new LogError("NOT_A_LOG", "the file has neither the header of a log nor any record: check the path");
  reportGap();
  return count;
}

/** Copies every intact record of the log at `path` to a file that must not exist yet. Resolves with their number. */
export async function salvage(path: string, newPath: string, onGap: (gap: DamagedSpan) => void): Promise<number> {
  const source = await openToRead(path);
  try {
    const searcher = new Searcher(source, MAX_BYTES);
    await searcher.refresh();
    const target = await targetOf(newPath);
    const exists = `${newPath} exists already, and salvage overwrites nothing: name a new file`;
    if ((await identityAt(target)) !== undefined)
      throw Object.assign(new Error(exists), { code: "EEXIST", syscall: "open" });
    return await withDraft(target, (await stat(path)).mode, async (draft) => {
      // Records move, so the copy is another log, in which no offset or cursor of the first is valid.
      const base = (originIn(await searcher.at(LOG_HEADER_BYTES, ORIGIN_MARK_BYTES))?.base ?? 0) + searcher.size;
      const copy = new LogCopy(draft.file, { ...newOrigin(), base }, LogVersion.Marked);
      const count = await copyIntact(searcher, copy, onGap);
      await copy.finish();
      await draft.finish();
      await draft.becomeTarget();
      return count;
    });
  } finally {
    await source.close();
  }
}
