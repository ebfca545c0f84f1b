import { Queue } from "../../core/queue.ts";
import type { Total } from "./backlog.ts";
import { Backlog } from "./backlog.ts";
import { LiveFrameType, type PartKind } from "./frames.ts";

/** What one frame has brought for a part. */
export interface Delivery {
  readonly type: LiveFrameType;
  readonly value: unknown;
  /** What it counts against `maxBufferedBytes` while it is queued. */
  readonly byteLength: number;
  /** The parts inside the value. */
  readonly parts: readonly Part[];
}

/** What the parts of one stream want of its reader. */
export interface Demand {
  /** How many reads have nothing to return yet. */
  waitingCount: number;
  /** How many parts are open, and not abandoned. */
  wantedCount: number;
  readonly total: Total;
  /** Says that the program has done something, which may have changed the above. */
  update(): void;
}

interface Waiter {
  resolve(result: IteratorResult<unknown>): void;
  reject(error: unknown): void;
}

const NO_PARTS: readonly Part[] = [];
const FINISHED: Delivery = { type: LiveFrameType.Return, value: undefined, byteLength: 0, parts: NO_PARTS };

export function failure(error: unknown): Delivery {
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
  #queue = new Queue<Delivery>();
  readonly #waiters = new Queue<Waiter>();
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

  /** Whether a frame for this part need be decoded. */
  get isOpen(): boolean {
    return this.#isOpen;
  }

  get backlog(): Backlog<Part> {
    return this.#backlog;
  }

  deliver(delivery: Delivery): void {
    const waiter = this.#waiters.shift();
    if (delivery.type !== LiveFrameType.Item) this.#close();
    if (waiter === undefined) {
      this.#queue.push(delivery);
      this.#count(delivery.byteLength);
    } else {
      this.#demand.waitingCount--;
      Part.#hand(delivery, waiter);
    }
    for (; !this.#isOpen && this.#waiters.length > 0; this.#demand.waitingCount--)
      Part.#hand(FINISHED, this.#waiters.shift() as Waiter);
  }

  read(): Promise<IteratorResult<unknown>> {
    return new Promise((resolve, reject) => {
      if (this.#backlog.owner === this) this.#backlog.onRead();
      const delivery = this.#queue.shift() ?? (this.#isOpen ? undefined : FINISHED);
      if (delivery === undefined) {
        this.#waiters.push({ resolve, reject });
        this.#demand.waitingCount++;
      } else {
        this.#count(-delivery.byteLength);
        Part.#hand(delivery, { resolve, reject });
      }
      this.#demand.update();
    });
  }

  /** Drops what is queued and what is still to come, and with it the parts inside that. The next read gets `ending`. */
  abandon(ending: Delivery = FINISHED): void {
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
      if (part.kind === LiveFrameType.Promise)
        for (const inner of part.#queue.first?.parts ?? NO_PARTS) list.push(inner);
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
    return this.#queue.first?.parts ?? NO_PARTS;
  }

  get isWanted(): boolean {
    return this.#isWanted;
  }

  static #hand({ type, value, parts }: Delivery, { resolve, reject }: Waiter): void {
    for (const part of parts) part.#show(type !== LiveFrameType.Item && part === parts.at(-1));
    if (type === LiveFrameType.Throw) reject(value);
    else resolve({ done: type === LiveFrameType.Return, value } as IteratorResult<unknown>);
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
  #drop(ending: Delivery): Part[] {
    const inner = [...this.#queue].flatMap(({ parts }) => parts);
    this.#queue = new Queue();
    this.#count(-this.#bytes);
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

  #count(byteLength: number): void {
    this.#bytes += byteLength;
    this.#backlog.add(byteLength, 0);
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
      for (const { parts } of part.#queue) for (const inner of parts) if (inner.#holder === part) list.push(inner);
    }
  }
}
