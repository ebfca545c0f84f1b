import { Buffer } from "node:buffer";
import { type LogFile, writeAll } from "./file.ts";
import {
  fileStartOf,
  type LogVersion,
  type Origin,
  type PositionMark,
  positionMark,
  SEAL,
  unjoined,
} from "./records.ts";

const COPY_BUFFER_BYTES = 0x10_0000;

/** Fills a new, empty file with records. */
export class LogCopy {
  /** Where the next record goes. */
  end = 0;
  /** The position that a reader would give the next record. */
  #nextPosition = 0;
  readonly #file: LogFile;
  #waiting: Buffer[] = [];
  #written = 0;

  constructor(file: LogFile, origin: Origin, version: LogVersion) {
    this.#file = file;
    this.#put(fileStartOf(origin, version));
  }

  /** Gives the next record this position. That takes a mark only if records were left out before it. */
  goTo(mark: PositionMark): void {
    if (mark.position !== this.#nextPosition) this.#put(positionMark(mark));
    this.#nextPosition = mark.position;
  }

  async add(record: Buffer): Promise<void> {
    this.#put(unjoined(record));
    if (this.end - this.#written >= COPY_BUFFER_BYTES) await this.#flush();
  }

  finish(): Promise<void> {
    this.#waiting.push(SEAL);
    return this.#flush();
  }

  #put(bytes: Buffer): void {
    this.#waiting.push(bytes);
    this.end += bytes.length;
    this.#nextPosition += bytes.length;
  }

  async #flush(): Promise<void> {
    await writeAll(this.#file, Buffer.concat(this.#waiting), this.#written);
    this.#waiting = [];
    this.#written = this.end;
  }
}
