// What has arrived for a part and is not yet read. It is kept as bytes, since a value may take many times their memory.
import { copyOf } from "../../bytes/memory.ts";
import { Queue } from "../../core/queue.ts";
import { LARGE_BYTES } from "../../formats/compact.ts";
import { LiveFrameType, type Message } from "./frames.ts";

/** What one frame has brought for a part, or how the reader itself has ended that part. */
export interface Delivery<Part> {
  readonly type: LiveFrameType;
  /** If there is none, `value` stands for it. */
  readonly message: Message | undefined;
  readonly value?: unknown;
  /** The parts inside the value. */
  readonly parts: readonly Part[];
  /** Gives the parts and answers that the message names, in its order. */
  readonly carried: (() => readonly object[]) | undefined;
  /** About what those take in memory. */
  readonly carriedBytes: number;
}

/** Small items share a block of up to this size, since an object for each would outweigh its bytes. */
const BLOCK_BYTES = 0x4000;
/** About what a block and each of its items take, beyond their bytes. */
const BLOCK_OVERHEAD_BYTES = 512;
const ITEM_OVERHEAD_BYTES = 24;

const isPlainItem = ({ type, carried }: Delivery<unknown>): boolean =>
  type === LiveFrameType.Item && carried === undefined;

/** One delivery, or several in a row that differ only in their bytes. */
class Block<Part> {
  readonly #head: Delivery<Part>;
  #bytes: Uint8Array;
  /** For each payload, where it ends in the bytes and where it was in the stream. */
  readonly #ends: number[];
  readonly #offsets: number[];
  #takenCount = 0;
  /** What it counts against `maxBufferedBytes`. */
  cost: number;

  constructor(delivery: Delivery<Part>) {
    const { payload = new Uint8Array(0), payloadOffset = 0, shapes } = delivery.message ?? {};
    this.#bytes = payload.length > LARGE_BYTES ? payload : copyOf(payload);
    this.#head = { ...delivery, message: delivery.message && { payload: this.#bytes, payloadOffset, shapes } };
    this.#ends = [payload.length];
    this.#offsets = [payloadOffset];
    this.cost = BLOCK_OVERHEAD_BYTES + delivery.carriedBytes + payload.length + ITEM_OVERHEAD_BYTES;
  }

  get parts(): readonly Part[] {
    return this.#head.parts;
  }

  get isEmpty(): boolean {
    return this.#takenCount === this.#ends.length;
  }

  /** Returns whether `delivery` fits. */
  add(delivery: Delivery<Part>): boolean {
    if (!isPlainItem(delivery) || !isPlainItem(this.#head)) return false;
    const { payload, payloadOffset, shapes } = delivery.message as Message;
    const start = this.#ends[this.#ends.length - 1];
    const end = start + payload.length;
    if (end > BLOCK_BYTES || shapes !== this.#head.message?.shapes) return false;
    if (end > this.#bytes.length) {
      const grown = new Uint8Array(Math.min(2 * end, BLOCK_BYTES));
      grown.set(this.#bytes);
      this.#bytes = grown;
    }
    this.#bytes.set(payload, start);
    this.#ends.push(end);
    this.#offsets.push(payloadOffset);
    this.cost += payload.length + ITEM_OVERHEAD_BYTES;
    return true;
  }

  take(): Delivery<Part> {
    const head = this.#head;
    const index = this.#takenCount++;
    const payload = this.#bytes.subarray(index === 0 ? 0 : this.#ends[index - 1], this.#ends[index]);
    this.cost = this.isEmpty ? 0 : this.cost - payload.length - ITEM_OVERHEAD_BYTES;
    if (index === 0) return head;
    return { ...head, message: { payload, payloadOffset: this.#offsets[index], shapes: head.message?.shapes } };
  }
}

export class Inbox<Part> {
  readonly #blocks = new Queue<Block<Part>>();
  /** What it counts against `maxBufferedBytes`. */
  cost = 0;

  /** The parts inside all that is queued. */
  get parts(): Part[] {
    return [...this.#blocks].flatMap(({ parts }) => parts);
  }

  push(delivery: Delivery<Part>): void {
    const { last } = this.#blocks;
    const before = last?.cost ?? 0;
    if (last?.add(delivery)) this.cost += last.cost - before;
    else {
      const block = new Block(delivery);
      this.#blocks.push(block);
      this.cost += block.cost;
    }
  }

  /** Counts other memory that stays in use until all that is queued now has been read. */
  charge(byteLength: number): void {
    const { last } = this.#blocks;
    if (last === undefined) return;
    last.cost += byteLength;
    this.cost += byteLength;
  }

  shift(): Delivery<Part> | undefined {
    const { first } = this.#blocks;
    if (first === undefined) return undefined;
    const before = first.cost;
    const delivery = first.take();
    this.cost += first.cost - before;
    if (first.isEmpty) this.#blocks.shift();
    return delivery;
  }
}
