import { Queue } from "../../core/queue.ts";
import type { Total } from "./backlog.ts";
import { Backlog } from "./backlog.ts";
import { LiveFrameType, type PartKind } from "./frames.ts";
import { type Delivery, Inbox } from "./inbox.ts";

/** A value in a box, so that one that is a promise is not taken for a wait. */
export interface Opened {
  readonly value?: unknown;
}

/** What the parts of one stream want of its reader. */
export interface Demand {
  /** How many parts have a read for which nothing has arrived. */
  waitingCount: number;
  /** How many parts are open, and not abandoned. */
  wantedCount: number;
  readonly total: Total;
  /** Says that the program has done something, which may have changed the above. */
  update(): void;
  /** Reads the value, in slices if it is large. */
  open(delivery: Delivery<Part>): Opened | Promise<Opened>;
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

/** The reader's end of a promise, iterable or stream: a queue of what has arrived, or of the reads that wait for more. */
export class Part {
  readonly kind: PartKind;
  /** Called when the program is handed a value that holds this part. */
  onShown: (() => void) | undefined;
  /** How many values hold it, apart from those that were discarded. */
  #holderCount = 0;
  readonly #demand: Demand;
  #inbox = new Inbox<Part>();
  readonly #waiters = new Queue<Waiter>();
  /** What is being decoded for the first waiter. */
  #opening: Delivery<Part> | undefined;
  #isWaiting = false;
  /** What its backlog counts for it. */
  #bytes = 0;
  /** Its own, or that of the part in whose queue it lies. */
  #backlog: Backlog<Part>;
  /** The part in whose queue this one lies, until the program has it. */
  #holder: Part | undefined;
  /** Whether more is to come for it, and whether anybody could still want that. */
  #isOpen = true;
  #isWanted = true;

  constructor(kind: PartKind, demand: Demand, holder: Part | undefined) {
    this.kind = kind;
    this.#demand = demand;
    this.#holder = holder;
    this.#backlog = holder === undefined ? new Backlog<Part>(this, demand.total) : holder.#backlog;
    this.#backlog.add(0, 1);
    demand.wantedCount++;
  }

  /** Whether a frame for this part is still of use. */
  get isOpen(): boolean {
    return this.#isOpen;
  }

  get backlog(): Backlog<Part> {
    return this.#backlog;
  }

  /** Returns whether it was queued. */
  deliver(delivery: Delivery<Part>): boolean {
    const isQueued = !this.#isWaiting;
    if (delivery.type !== LiveFrameType.Item) this.#close();
    if (isQueued) this.#inbox.push(delivery);
    else this.#open(delivery);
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

  /** Does what `Inbox.charge` does. */
  charge(byteLength: number): void {
    this.#inbox.charge(byteLength);
    this.#recount();
  }

  /** Answers the reads for which something has arrived, one after the other. */
  #serve(): void {
    while (this.#waiters.length > 0 && this.#opening === undefined) {
      const delivery = this.#inbox.shift() ?? (this.#isOpen ? undefined : FINISHED);
      if (delivery === undefined) break;
      this.#open(delivery);
    }
    this.#setWaiting(this.#waiters.length > 0 && this.#opening === undefined);
    this.#recount();
  }

  #open(delivery: Delivery<Part>): void {
    this.#opening = delivery;
    this.#setWaiting(false);
    try {
      const opened = this.#demand.open(delivery);
      if (opened instanceof Promise) this.#awaitOpened(delivery, opened);
      else this.#hand(delivery, opened.value);
    } catch (error) {
      this.#refuse(delivery, error);
    }
  }

  async #awaitOpened(delivery: Delivery<Part>, opened: Promise<Opened>): Promise<void> {
    try {
      this.#hand(delivery, (await opened).value);
    } catch (error) {
      this.#refuse(delivery, error);
    }
    this.#serve();
    this.#demand.update();
  }

  #hand(delivery: Delivery<Part>, value: unknown): void {
    // The part may have been abandoned meanwhile.
    if (this.#opening !== delivery) return;
    this.#opening = undefined;
    const { type, parts } = delivery;
    const { resolve, reject } = this.#waiters.shift() as Waiter;
    if (parts.length > 0) this.#recount();
    for (const part of parts) part.#show(type !== LiveFrameType.Item && part === parts.at(-1));
    if (type === LiveFrameType.Throw) reject(value);
    else resolve({ done: type === LiveFrameType.Return, value } as IteratorResult<unknown>);
  }

  /** A payload that cannot be read fails only its own part, after the items before it. */
  #refuse(delivery: Delivery<Part>, error: unknown): void {
    if (this.#opening === delivery) Part.discard(this.#drop(failure(error)));
  }

  /** Drops what is queued and what is still to come, and with it the parts inside that. The next read gets `ending`. */
  abandon(ending: Delivery<Part> = FINISHED): void {
    const inner = this.#drop(ending);
    Part.discard(inner);
    this.#demand.update();
  }

  /** Counts one more value that holds each of `parts`. A promise that was given up is wanted again. */
  static hold(parts: readonly Part[]): void {
    const list = [...parts];
    for (const part of list) {
      if (part.#holderCount++ > 0) continue;
      part.#setWanted(part.#isOpen);
      if (part.kind === LiveFrameType.Promise) for (const inner of part.#inbox.parts) list.push(inner);
    }
  }

  /** Counts one fewer, for a value that the program will never be handed, and gives up the parts that nothing holds then. */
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
    this.#chargeAloneTo(new Backlog<Part>(this, { bytes: 0 }));
    return this.#inbox.parts;
  }

  get isWanted(): boolean {
    return this.#isWanted;
  }

  /** `isHeir` says that this is all that is left of its holder. It then takes over the backlog, so that a chain is not moved at each link. */
  #show(isHeir: boolean): void {
    const holder = this.#holder;
    if (holder === undefined) return;
    this.#holder = undefined;
    if (isHeir && this.#backlog.owner === holder) this.#backlog.passTo(this);
    else this.#chargeTo(new Backlog<Part>(this, this.#demand.total));
    // This reads a promise's value, which may show further promises. Doing it later keeps a long chain off the stack.
    if (this.onShown !== undefined) queueMicrotask(this.onShown);
  }

  /** Returns the parts that were inside the queue. */
  #drop(ending: Delivery<Part>): Part[] {
    const inner = [...(this.#opening?.parts ?? NO_PARTS), ...this.#inbox.parts];
    this.#opening = undefined;
    this.#inbox = new Inbox();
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
    this.#backlog.add(this.#inbox.cost - this.#bytes, 0);
    this.#bytes = this.#inbox.cost;
  }

  #chargeAloneTo(backlog: Backlog<Part>): void {
    this.#backlog.add(-this.#bytes, -Number(this.#isOpen));
    backlog.add(this.#bytes, Number(this.#isOpen));
    this.#backlog = backlog;
  }

  /** Moves this part's bytes to another backlog, with those of the parts inside its queue. */
  #chargeTo(backlog: Backlog<Part>): void {
    const list: Part[] = [this];
    for (const part of list) {
      if (part.#backlog === backlog) continue;
      part.#chargeAloneTo(backlog);
      for (const inner of part.#inbox.parts) if (inner.#holder === part) list.push(inner);
    }
  }
}
