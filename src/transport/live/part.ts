import { Queue } from "../queue.ts";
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

/** Counts the bytes that some parts have queued. */
export interface Tally {
  bytes: number;
}

/** What the parts of one stream want of its reader. */
export interface Demand {
  /** How many reads have nothing to return yet. */
  waitingCount: number;
  /** How many parts are open, and not abandoned. */
  wantedCount: number;
  /** What is queued for consumers that have begun, and for parts that nobody has begun to read. */
  readonly begun: Tally;
  readonly unbegun: Tally;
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
  #tally: Tally;
  /** The part in whose queue this one lies, until the program has it. */
  #holder: Part | undefined;
  #hasBegun = false;
  /** Whether more is to come for it, and whether anybody could still want that. */
  #isOpen = true;
  #isWanted = true;

  constructor(kind: PartKind, demand: Demand, holder: Part | undefined) {
    this.kind = kind;
    this.#demand = demand;
    this.#holder = holder;
    this.#tally = holder === undefined ? demand.unbegun : holder.#tally;
    demand.wantedCount++;
  }

  /** Whether a frame for this part need be decoded. */
  get isOpen(): boolean {
    return this.#isOpen;
  }

  get isUnbegun(): boolean {
    return this.#tally === this.#demand.unbegun && this.#bytes > 0;
  }

  /** The part that the program would have to read to get at this one, which may be this one. */
  get outermost(): Part {
    let part: Part = this;
    while (part.#holder !== undefined) part = part.#holder;
    return part;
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
      if (!this.#hasBegun) {
        this.#chargeTo(this.#demand.begun);
        if (!this.#isOpen) this.#chargeAloneTo({ bytes: 0 });
      }
      this.#hasBegun = true;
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
    this.#chargeAloneTo({ bytes: 0 });
    return this.#queue.first?.parts ?? NO_PARTS;
  }

  get isWanted(): boolean {
    return this.#isWanted;
  }

  static #hand({ type, value, parts }: Delivery, { resolve, reject }: Waiter): void {
    for (const part of parts) part.#show();
    if (type === LiveFrameType.Throw) reject(value);
    else resolve({ done: type === LiveFrameType.Return, value } as IteratorResult<unknown>);
  }

  #show(): void {
    if (this.#holder === undefined) return;
    this.#holder = undefined;
    if (!this.#isOpen) this.#chargeAloneTo({ bytes: 0 });
    else if (this.kind !== LiveFrameType.Promise) this.#chargeTo(this.#demand.unbegun);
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
    this.#isOpen = false;
    this.#setWanted(false);
    // From here on the queue cannot grow, and it is freed when the program lets go of the part.
    if (this.#holder === undefined) this.#chargeAloneTo({ bytes: 0 });
  }

  #setWanted(isWanted: boolean): void {
    this.#demand.wantedCount += Number(isWanted) - Number(this.#isWanted);
    this.#isWanted = isWanted;
  }

  #count(byteLength: number): void {
    this.#bytes += byteLength;
    this.#tally.bytes += byteLength;
  }

  #chargeAloneTo(tally: Tally): void {
    this.#tally.bytes -= this.#bytes;
    tally.bytes += this.#bytes;
    this.#tally = tally;
  }

  /** Moves this part's bytes to another tally, with those of the parts inside its queue. */
  #chargeTo(tally: Tally): void {
    const list: Part[] = [this];
    for (const part of list) {
      if (part.#tally === tally) continue;
      part.#chargeAloneTo(tally);
      for (const { parts } of part.#queue) for (const inner of parts) if (inner.#holder === part) list.push(inner);
    }
  }
}
