import type { Readable } from "node:stream";
import { clearTimeout, setImmediate, setTimeout } from "node:timers";

/** Reading normally stops while this much is unread. */
export const UNREAD_PAUSE_BYTES = 0x10_0000;
/** At the limit, the two sides are taken to wait for each other once nothing has been read or written for this long. */
const STALL_MS = 5000;

/**
 * Decides when to stop reading. A full inbox stops it, which in turn holds up the peer's sends. But if our own send is
 * held up too, each side may be waiting for the other to read. Then reading goes on, as far as `maxUnreadBytes`.
 */
export class Backpressure {
  readonly #stream: Readable;
  readonly #maxUnreadBytes: number;
  readonly #onDeadlock: () => void;
  #unreadBytes = 0;
  #isWriting = false;
  /** Counts messages read and writes finished. */
  #progress = 0;
  #isWatching = false;
  #stallTimer: NodeJS.Timeout | undefined;

  constructor(stream: Readable, maxUnreadBytes: number, onDeadlock: () => void) {
    this.#stream = stream;
    this.#maxUnreadBytes = maxUnreadBytes;
    this.#onDeadlock = onDeadlock;
  }

  onArrival(byteLength: number): void {
    this.#unreadBytes += byteLength;
    if (this.#unreadBytes <= Math.min(UNREAD_PAUSE_BYTES, this.#maxUnreadBytes)) return;
    this.#stream.pause();
    this.#watch();
  }

  onRead(byteLength: number): void {
    this.#unreadBytes -= byteLength;
    this.#progress++;
    if (!this.#stream.isPaused()) return;
    if (this.#unreadBytes === 0) this.#stream.resume();
    else this.#watch();
  }

  /** Call it with `true` when a write starts, and with `false` when none is left. */
  onWriting(isWriting: boolean): void {
    this.#isWriting = isWriting;
    this.#progress++;
    if (!isWriting) clearTimeout(this.#stallTimer);
    else if (this.#stream.isPaused()) this.#watch();
  }

  /**
   * Finds out whether our write is held up while reading is paused, and if so reads on. A write counts as held up if nothing was
   * read or written during a whole turn of the event loop.
   */
  #watch(): void {
    if (this.#isWatching || !this.#isWriting) return;
    this.#isWatching = true;
    const progress = this.#progress;
    setImmediate(() => {
      this.#isWatching = false;
      if (!this.#isWriting || !this.#stream.isPaused()) return;
      if (this.#progress !== progress) this.#watch();
      else if (this.#unreadBytes < this.#maxUnreadBytes) this.#stream.resume();
      else this.#awaitProgress(progress);
    });
  }

  #awaitProgress(progress: number): void {
    clearTimeout(this.#stallTimer);
    this.#stallTimer = setTimeout(() => (this.#progress === progress ? this.#onDeadlock() : this.#watch()), STALL_MS);
  }
}
