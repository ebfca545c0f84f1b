import { Buffer } from "node:buffer";
import { type LogFile, writeAll } from "./file.ts";
import { HEADER_BYTES, headerOf, LogVersion, SEAL, unjoined } from "./records.ts";

const CHUNK_BYTES = 0x10_0000;

/** Fills a new, empty file with records. Nothing is durable until `finish`, so nobody may use the file before. */
export class LogCopy {
  /** Where the next record goes. */
  end: number = HEADER_BYTES;
  readonly #file: LogFile;
  #waiting: Buffer[] = [headerOf(LogVersion.Batched)];
  #written = 0;

  constructor(file: LogFile) {
    this.#file = file;
  }

  async add(record: Buffer): Promise<void> {
    this.#waiting.push(unjoined(record));
    this.end += record.length;
    if (this.end - this.#written >= CHUNK_BYTES) await this.#flush();
  }

  async finish(): Promise<void> {
    this.#waiting.push(SEAL);
    await this.#flush();
    await this.#file.sync();
  }

  async #flush(): Promise<void> {
    await writeAll(this.#file, Buffer.concat(this.#waiting), this.#written);
    this.#waiting = [];
    this.#written = this.end;
  }
}
