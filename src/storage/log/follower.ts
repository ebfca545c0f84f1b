import { Buffer } from "node:buffer";
import { type FSWatcher, watch } from "node:fs";
import { clearTimeout, setTimeout } from "node:timers";
import { LogError } from "./errors.ts";
import { type ByteSource, identityAt, type LogFile } from "./file.ts";
import { CHECKSUM_BYTES, checksumOf, HEADER_BYTES } from "./records.ts";
import type { Scanner } from "./scanner.ts";

/** Some file systems report no changes, so the file is also looked at this often. */
const POLL_MS = 2000;

/** A record that was delivered, and that its writer may yet undo. */
interface Delivered {
  /** Not known of the record before the one at which the reader started. */
  readonly offset: number | undefined;
  readonly next: number;
  readonly checksum: number;
}

/** Waits for a log to change. As a source of its bytes, it fails once a record that was delivered is no longer there. */
export class Follower implements ByteSource {
  readonly #path: string | URL;
  readonly #file: LogFile;
  readonly #signal: AbortSignal | undefined;
  readonly #watcher: FSWatcher | undefined;
  /** Those of the last batch. A writer starts another only once this one is durable. */
  #delivered: Delivered[] = [];
  #hasChanged = false;
  #isReplaced = false;
  #doubtedOffset: number | undefined;
  #wake: (() => void) | undefined;

  readonly #onChange = (): void => {
    this.#hasChanged = true;
    this.#wake?.();
  };

  constructor(path: string | URL, file: LogFile, signal: AbortSignal | undefined) {
    this.#path = path;
    this.#file = file;
    this.#signal = signal;
    signal?.addEventListener("abort", this.#onChange);
    try {
      this.#watcher = watch(path, { persistent: false }, this.#onChange).on("error", this.#onChange);
    } catch {
      // The system's watchers may be used up, which only makes following slower.
    }
  }

  size(): Promise<number> {
    return this.#file.size();
  }

  /** The check comes after the read, so that nothing is delivered that was written in place of an undone record. */
  async read(target: Uint8Array, position: number): Promise<number> {
    const count = await this.#file.read(target, position);
    await this.#checkDelivered();
    return count;
  }

  async #checkDelivered(): Promise<void> {
    const delivered = this.#delivered;
    if (delivered.length === 0) return;
    const start = delivered[0].next - CHECKSUM_BYTES;
    const bytes = Buffer.allocUnsafe(delivered[delivered.length - 1].next - start);
    const end = start + (await this.#file.read(bytes, start));
    const undone = delivered.find(
      ({ next, checksum }) => next > end || bytes.readUInt32LE(next - CHECKSUM_BYTES - start) !== checksum,
    );
    if (undone === undefined) return;
    const message = `the record that ends at byte ${undone.next} was delivered, but its append has been undone or the file was cut`;
    throw new LogError("UNDONE", `${message}: forget it and all after it`, { offset: undone.offset });
  }

  /** The record before `from` was delivered to an earlier reader, and may be undone too. */
  async startAt(from: number): Promise<void> {
    if (from <= HEADER_BYTES) return;
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    await this.#file.read(checksum, from - CHECKSUM_BYTES);
    this.#delivered = [{ offset: undefined, next: from, checksum: checksum.readUInt32LE() }];
  }

  /** Call it for each record before it is delivered. */
  note(record: Buffer, { start, end, batchStart, base }: Scanner): void {
    if (batchStart === start) this.#delivered = [];
    this.#delivered.push({
      offset: base + start,
      next: end,
      checksum: checksumOf(record),
    });
  }

  /** A writer at work can look like damage. So the first time that a place seems damaged, it is only read again. */
  doubts(error: unknown, { end }: Scanner): boolean {
    if (!(error instanceof LogError && error.code === "CORRUPT" && error.offset === end)) return false;
    if (this.#doubtedOffset === end) return false;
    this.#doubtedOffset = end;
    this.#hasChanged = true;
    return true;
  }

  /** Call it once all is read. Resolves when there may be more. A replaced file is read to its end before this throws. */
  async wait(): Promise<void> {
    if (this.#isReplaced) {
      await this.#checkDelivered();
      throw new LogError("REPLACED", "the log was compacted, replaced or deleted: read the new file from its start");
    }
    if (!this.#hasChanged) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        timer = setTimeout(resolve, POLL_MS);
      });
      clearTimeout(timer);
    }
    this.#hasChanged = false;
    this.#isReplaced = (await identityAt(this.#path)) !== this.#file.identity();
    await this.#checkDelivered();
  }

  close(): void {
    this.#signal?.removeEventListener("abort", this.#onChange);
    this.#watcher?.close();
  }
}
