import { Buffer } from "node:buffer";
import { LogError } from "./errors.ts";
import { type ByteSource, bytesAt } from "./file.ts";
import { CHECKSUM_BYTES, checksumOf, HEADER_BYTES } from "./records.ts";
import type { Scanner } from "./scanner.ts";

/** A record that was delivered, and that its writer may yet undo. */
interface Delivered {
  /** Not known of the record before the one at which the reader started. */
  readonly offset: number | undefined;
  readonly next: number;
  readonly checksum: number;
}

/** The bytes of a log that is followed. Reading them fails once a record that was delivered is no longer there. */
export class Deliveries implements ByteSource {
  readonly #file: ByteSource;
  /** Those of the last batch. A writer starts another only once this one is durable. */
  #delivered: Delivered[] = [];

  constructor(file: ByteSource) {
    this.#file = file;
  }

  size(): Promise<number> {
    return this.#file.size();
  }

  /** The check comes after the read, so that nothing is delivered that was written in place of an undone record. */
  async read(target: Uint8Array, position: number): Promise<number> {
    const count = await this.#file.read(target, position);
    await this.check();
    return count;
  }

  async check(): Promise<void> {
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
    const checksum = await bytesAt(this.#file, from - CHECKSUM_BYTES, CHECKSUM_BYTES);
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
}
