import { Buffer } from "node:buffer";
import { type LogFile, writeAll } from "./file.ts";
import { type Origin, originMark, type PositionMark, positionMark } from "./marks.ts";
import { headerOf, LogVersion, SEAL, unjoined } from "./records.ts";

const CHUNK_BYTES = 0x10_0000;

/** What a new file starts with. A journal's has an origin. */
export function startOf(origin: Origin | undefined, version: LogVersion = LogVersion.Marked): Buffer {
  return origin === undefined ? headerOf(LogVersion.Batched) : Buffer.concat([headerOf(version), originMark(origin)]);
}

/** Fills a new, empty file with records. */
export class LogCopy {
  /** Where the next record goes. */
  end = 0;
  /** What is added to that to give its position. */
  shift = 0;
  readonly #file: LogFile;
  #waiting: Buffer[] = [];
  #written = 0;

  constructor(file: LogFile, origin: Origin, version: LogVersion) {
    this.#file = file;
    this.#put(startOf(origin, version));
  }

  /** Says what position the next record has. */
  goTo(mark: PositionMark): void {
    const { position } = mark;
    if (position === this.end + this.shift) return;
    this.#put(positionMark(mark));
    this.shift = position - this.end;
  }

  async add(record: Buffer): Promise<void> {
    this.#put(unjoined(record));
    if (this.end - this.#written >= CHUNK_BYTES) await this.#flush();
  }

  finish(): Promise<void> {
    this.#waiting.push(SEAL);
    return this.#flush();
  }

  #put(bytes: Buffer): void {
    this.#waiting.push(bytes);
    this.end += bytes.length;
  }

  async #flush(): Promise<void> {
    await writeAll(this.#file, Buffer.concat(this.#waiting), this.#written);
    this.#waiting = [];
    this.#written = this.end;
  }
}
