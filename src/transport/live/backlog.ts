// All parts share one stream, so to reach the part that the program waits for, the reader must queue the items of the others.
// Only time can tell a consumer that is slow, and must hold the producer, from one that has stopped to wait for another part.

/** The reader looks this often whether a consumer that holds it up has read on. */
export const TICK_MS = 500;
/** What may queue for a consumer that keeps reading. It grows by `GROWTH` for each further tick in which that reads nothing. */
const FIRST_ALLOWANCE_BYTES = 0x4_0000;
const GROWTH = 4;

/** The sum of the backlogs that can still grow. */
export interface Total {
  bytes: number;
}

/** What is queued for one part that the program has, and for the parts inside its queue. */
export class Backlog<Owner> {
  owner: Owner;
  bytes = 0;
  /** For how many ticks the consumer has read nothing. It is `Infinity` until that has begun. */
  idleTicks = Infinity;
  readonly #total: Total;
  #openCount = 0;
  #allowance = Infinity;
  #growthCount = 0;

  constructor(owner: Owner, total: Total) {
    this.owner = owner;
    this.#total = total;
  }

  /** Whether the reader should wait for the consumer rather than queue more. */
  get isFull(): boolean {
    return this.bytes > this.#allowance;
  }

  /** Counts more or fewer bytes, and parts that are open. Once none is, the bytes go when the program lets go of the part. */
  add(bytes: number, openCount: number): void {
    if (this.#openCount > 0) this.#total.bytes -= this.bytes;
    this.bytes += bytes;
    this.#openCount += openCount;
    if (this.#openCount > 0) this.#total.bytes += this.bytes;
  }

  /** The new owner has not begun to read. */
  passTo(owner: Owner): void {
    this.owner = owner;
    this.idleTicks = this.#allowance = Infinity;
    this.#growthCount = 0;
  }

  onRead(): void {
    if (this.#allowance === Infinity) this.#allowance = this.bytes + FIRST_ALLOWANCE_BYTES;
    this.idleTicks = 0;
  }

  /** The allowance never shrinks, so a consumer that waits for another part after each item is held up only at first. */
  onIdleTick(): void {
    if (++this.idleTicks <= this.#growthCount) return;
    this.#growthCount++;
    this.#allowance *= GROWTH;
  }
}
