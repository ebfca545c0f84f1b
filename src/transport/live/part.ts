import { Queue } from "../../core/queue.ts";
import { type Delivery, DeliveryQueue } from "./deliveries.ts";
import { LiveFrameType, type PartKind } from "./frames.ts";

/** A decoded value. It is boxed so that a value which is a promise is not mistaken for decoding still under way. */
export type BoxedValue = { readonly value: unknown };

/** What the parts of one stream want of its reader. */
export interface Demand {
  /** How many parts have a read for which nothing has arrived. */
  waitingCount: number;
  /** How many parts are open, and not abandoned. */
  wantedCount: number;
  /** The sum of the backlogs that can still grow. */
  readonly total: { bytes: number };
  /** Tells the reader that these counts may have changed, so that it starts, resumes or stops reading. */
  update(): void;
  /** Reads the value, in slices if it is large. */
  decode(delivery: Delivery<Part>): BoxedValue | Promise<BoxedValue>;
}

interface Waiter {
  resolve(result: IteratorResult<unknown>): void;
  reject(error: unknown): void;
}

const NO_PARTS: readonly Part[] = [];
const FINISHED: Delivery<Part> = {
  type: LiveFrameType.Return,
  message: undefined,
  parts: NO_PARTS,
  carried: undefined,
  carriedBytes: 0,
};

export function failure(error: unknown): Delivery<Part> {
  return { ...FINISHED, type: LiveFrameType.Throw, value: error };
}

/** How much more may queue once a consumer begins. It grows by `GROWTH` whenever a pause is the longest so far. */
const FIRST_ALLOWANCE_BYTES = 0x4_0000;
const GROWTH = 4;

/**
 * Counts the bytes queued for one part that the program has been handed, and for the parts inside those queued items.
 * All parts share one stream, so to reach the part that the program waits for, the reader must queue the others. Only
 * time can tell a slow consumer, which should hold back the producer, from one that waits for another part.
 */
export class Backlog {
  owner: Part;
  bytes = 0;
  /** For how many ticks the consumer has read nothing. It is `Infinity` before the first read. */
  idleTicks = Infinity;
  readonly #total: Demand["total"];
  #openCount = 0;
  #allowance = Infinity;
  #growthCount = 0;

  constructor(owner: Part, total: Demand["total"]) {
    this.owner = owner;
    this.#total = total;
  }

  /** Whether the reader should wait for the consumer rather than queue more. */
  get isFull(): boolean {
    return this.bytes > this.#allowance;
  }

  /** Adds to its bytes and open parts. With no open part it cannot grow, and so no longer counts towards the total. */
  add(bytes: number, openCount: number): void {
    if (this.#openCount > 0) this.#total.bytes -= this.bytes;
    this.bytes += bytes;
    this.#openCount += openCount;
    if (this.#openCount > 0) this.#total.bytes += this.bytes;
  }

  /** Hands the backlog to a part that has not been read yet, so the allowance and the idle ticks start anew. */
  passTo(owner: Part): void {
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

/** The reader's end of a promise, iterable or stream: a queue of what has arrived, or of the reads that wait for more. */
export class Part {
  readonly kind: PartKind;
  /** Called when the program is handed a value that holds this part. */
  onShown: (() => void) | undefined;
  /** How many received values hold this part, not counting discarded ones. When that falls to 0, it is given up. */
  #holderCount = 0;
  readonly #demand: Demand;
  #queue = new DeliveryQueue<Part>();
  readonly #waiters = new Queue<Waiter>();
  /** What is being decoded for the first waiter. */
  #decoding: Delivery<Part> | undefined;
  #isWaiting = false;
  /** This part's share of its backlog's bytes. */
  #bytes = 0;
  /** Its own backlog, or that of the part in whose queue it lies. */
  #backlog: Backlog;
  /** The part in whose queue this one lies, until the program has it. */
  #holder: Part | undefined;
  /** `#isOpen` says that more may arrive. An open promise is not wanted once all its holders have been discarded. */
  #isOpen = true;
  #isWanted = true;

  constructor(kind: PartKind, demand: Demand, holder: Part | undefined) {
    this.kind = kind;
    this.#demand = demand;
    this.#holder = holder;
    this.#backlog = holder === undefined ? new Backlog(this, demand.total) : holder.#backlog;
    this.#backlog.add(0, 1);
    demand.wantedCount++;
  }

  get isWanted(): boolean {
    return this.#isWanted;
  }

  /** Whether a frame for this part is still of use. */
  get isOpen(): boolean {
    return this.#isOpen;
  }

  get backlog(): Backlog {
    return this.#backlog;
  }

  /** Returns whether it was queued. */
  deliver(delivery: Delivery<Part>): boolean {
    const isQueued = !this.#isWaiting;
    if (delivery.type !== LiveFrameType.Item) this.#close();
    if (isQueued) this.#queue.push(delivery);
    else this.#decode(delivery);
    this.#serve();
    return isQueued;
  }

  read(): Promise<IteratorResult<unknown>> {
    return new Promise((resolve, reject) => {
      if (this.#backlog.owner === this) this.#backlog.onRead();
      this.#waiters.push({ resolve, reject });
      this.#serve();
      this.#demand.update();
    });
  }

  /** Counts memory that stays in use until all that is queued now has been read. */
  charge(byteLength: number): void {
    this.#queue.charge(byteLength);
    this.#recount();
  }

  /** Answers the reads for which something has arrived, one after the other. */
  #serve(): void {
    while (this.#waiters.length > 0 && this.#decoding === undefined) {
      const delivery = this.#queue.shift() ?? (this.#isOpen ? undefined : FINISHED);
      if (delivery === undefined) break;
      this.#decode(delivery);
    }
    this.#setWaiting(this.#waiters.length > 0 && this.#decoding === undefined);
    this.#recount();
  }

  #decode(delivery: Delivery<Part>): void {
    this.#decoding = delivery;
    this.#setWaiting(false);
    try {
      const decoded = this.#demand.decode(delivery);
      if (decoded instanceof Promise) this.#awaitDecoded(delivery, decoded);
      else this.#hand(delivery, decoded.value);
    } catch (error) {
      this.#refuse(delivery, error);
    }
  }

  async #awaitDecoded(delivery: Delivery<Part>, decoded: Promise<BoxedValue>): Promise<void> {
    try {
      this.#hand(delivery, (await decoded).value);
    } catch (error) {
      this.#refuse(delivery, error);
    }
    this.#serve();
    this.#demand.update();
  }

  #hand(delivery: Delivery<Part>, value: unknown): void {
    // The part may have been abandoned meanwhile.
    if (this.#decoding !== delivery) return;
    this.#decoding = undefined;
    const { type, parts } = delivery;
    const { resolve, reject } = this.#waiters.shift() as Waiter;
    if (parts.length > 0) this.#recount();
    for (const part of parts) part.#show(type !== LiveFrameType.Item && part === parts.at(-1));
    if (type === LiveFrameType.Throw) reject(value);
    else resolve({ done: type === LiveFrameType.Return, value } as IteratorResult<unknown>);
  }

  /** A payload that cannot be read fails only its own part, after the items before it. */
  #refuse(delivery: Delivery<Part>, error: unknown): void {
    if (this.#decoding === delivery) Part.discard(this.#drop(failure(error)));
  }

  /** Drops what is queued and what is still to come, and with it the parts inside that. The next read gets `ending`. */
  abandon(ending: Delivery<Part> = FINISHED): void {
    Part.discard(this.#drop(ending));
    this.#demand.update();
  }

  /** Counts one more value that holds each of `parts`. A promise that was given up is wanted again. */
  static hold(parts: readonly Part[]): void {
    const list = [...parts];
    for (const part of list) {
      if (part.#holderCount++ > 0) continue;
      part.#setWanted(part.#isOpen);
      if (part.kind === LiveFrameType.Promise) for (const inner of part.#queue.parts) list.push(inner);
    }
  }

  /** Undoes `hold` for a value that the program will never get, and gives up the parts that no other value holds. */
  static discard(parts: readonly Part[]): void {
    const list = [...parts];
    for (const part of list) {
      if (--part.#holderCount === 0) for (const inner of part.#giveUp()) list.push(inner);
    }
  }

  /** Returns the parts inside this one. A promise keeps its value, since a later item may hold the same promise. */
  #giveUp(): readonly Part[] {
    if (this.kind !== LiveFrameType.Promise)
      return this.#drop(failure(new Error("this part was discarded with the item that held it first")));
    this.#setWanted(false);
    this.#chargeAloneTo(new Backlog(this, { bytes: 0 }));
    return this.#queue.parts;
  }

  /**
   * Called when the program is handed this part, which then gets its own backlog. The last part in the final value of
   * its holder (`isHeir`) takes over the holder's backlog instead, so a chain of promises is not recounted at each
   * link.
   */
  #show(isHeir: boolean): void {
    const holder = this.#holder;
    if (holder === undefined) return;
    this.#holder = undefined;
    if (isHeir && this.#backlog.owner === holder) this.#backlog.passTo(this);
    else this.#chargeTo(new Backlog(this, this.#demand.total));
    // `onShown` reads a promise's value, which may show further promises. A microtask keeps a long chain off the stack.
    if (this.onShown !== undefined) queueMicrotask(this.onShown);
  }

  /** Returns the parts that were inside the queue. */
  #drop(ending: Delivery<Part>): Part[] {
    const inner = [...(this.#decoding?.parts ?? NO_PARTS), ...this.#queue.parts];
    this.#decoding = undefined;
    this.#queue = new DeliveryQueue();
    this.deliver(ending);
    return inner;
  }

  #close(): void {
    if (this.#isOpen) this.#backlog.add(0, -1);
    this.#isOpen = false;
    this.#setWanted(false);
  }

  #setWanted(isWanted: boolean): void {
    this.#demand.wantedCount += Number(isWanted) - Number(this.#isWanted);
    this.#isWanted = isWanted;
  }

  #setWaiting(isWaiting: boolean): void {
    this.#demand.waitingCount += Number(isWaiting) - Number(this.#isWaiting);
    this.#isWaiting = isWaiting;
  }

  #recount(): void {
    this.#backlog.add(this.#queue.cost - this.#bytes, 0);
    this.#bytes = this.#queue.cost;
  }

  #chargeAloneTo(backlog: Backlog): void {
    this.#backlog.add(-this.#bytes, -Number(this.#isOpen));
    backlog.add(this.#bytes, Number(this.#isOpen));
    this.#backlog = backlog;
  }

  /** Moves this part's bytes to another backlog, with those of the parts inside its queue. */
  #chargeTo(backlog: Backlog): void {
    const list: Part[] = [this];
    for (const part of list) {
      if (part.#backlog === backlog) continue;
      part.#chargeAloneTo(backlog);
      for (const inner of part.#queue.parts) if (inner.#holder === part) list.push(inner);
    }
  }
}
