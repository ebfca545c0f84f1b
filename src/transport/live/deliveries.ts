// What has arrived for a part and is not yet read. It is kept as bytes, since a value may take many times their memory.
import { copyOf } from "../../bytes/memory.ts";
import { Queue } from "../../core/queue.ts";
import { LARGE_BYTES } from "../../formats/compact.ts";
import { LiveFrameType, type Message } from "./frames.ts";

/** What one frame has brought for a part, or how the reader itself has ended that part. */
export interface Delivery<Part> {
  readonly type: LiveFrameType;
  /** `undefined` if the reader itself has ended the part. `value` then holds the error, if there is one. */
  readonly message: Message | undefined;
  readonly value?: unknown;
  /** The parts inside the value. */
  readonly parts: readonly Part[];
  /** Gives the parts and answers that the message names, in its order. */
  readonly carried: (() => readonly object[]) | undefined;
  /** An estimate of the memory that those parts and answers take. */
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
interface Block<Part> {
  readonly head: Delivery<Part>;
  bytes: Uint8Array;
  /** For each payload, where it ends in the bytes and where it was in the stream. */
  readonly ends: number[];
  readonly offsets: number[];
  takenCount: number;
  /** Its share of the queue's `cost`. */
  cost: number;
}

/** Adds a delivery to a block, and returns whether it fits there. */
function addToBlock(block: Block<unknown>, delivery: Delivery<unknown>): boolean {
  if (!isPlainItem(delivery) || !isPlainItem(block.head)) return false;
  const { payload, payloadOffset, shapes } = delivery.message as Message;
  const start = block.ends[block.ends.length - 1];
  const end = start + payload.length;
  if (end > BLOCK_BYTES || shapes !== block.head.message?.shapes) return false;
  if (end > block.bytes.length) {
    const grown = new Uint8Array(Math.min(2 * end, BLOCK_BYTES));
    grown.set(block.bytes);
    block.bytes = grown;
  }
  block.bytes.set(payload, start);
  block.ends.push(end);
  block.offsets.push(payloadOffset);
  return true;
}

export class DeliveryQueue<Part> {
  readonly #blocks = new Queue<Block<Part>>();
  /** What it counts against `maxBufferedBytes`. */
  cost = 0;

  /** The parts inside all that is queued. */
  get parts(): Part[] {
    return [...this.#blocks].flatMap(({ head }) => head.parts);
  }

  push(delivery: Delivery<Part>): void {
    const { payload = new Uint8Array(0), payloadOffset = 0, shapes } = delivery.message ?? {};
    const { last } = this.#blocks;
    if (last === undefined || !addToBlock(last, delivery)) {
      const bytes = payload.length > LARGE_BYTES ? payload : copyOf(payload);
      const head = { ...delivery, message: delivery.message && { payload: bytes, payloadOffset, shapes } };
      this.#blocks.push({ head, bytes, ends: [bytes.length], offsets: [payloadOffset], takenCount: 0, cost: 0 });
      this.charge(BLOCK_OVERHEAD_BYTES + delivery.carriedBytes);
    }
    this.charge(payload.length + ITEM_OVERHEAD_BYTES);
  }

  /** Counts memory that stays in use until all that is queued now has been read. */
  charge(byteLength: number): void {
    const { last } = this.#blocks;
    if (last === undefined) return;
    last.cost += byteLength;
    this.cost += byteLength;
  }

  shift(): Delivery<Part> | undefined {
    const block = this.#blocks.first;
    if (block === undefined) return undefined;
    const { head, ends, offsets } = block;
    const index = block.takenCount++;
    const payload = block.bytes.subarray(index === 0 ? 0 : ends[index - 1], ends[index]);
    const isLast = block.takenCount === ends.length;
    const freed = isLast ? block.cost : payload.length + ITEM_OVERHEAD_BYTES;
    block.cost -= freed;
    this.cost -= freed;
    if (isLast) this.#blocks.shift();
    if (index === 0) return head;
    return { ...head, message: { payload, payloadOffset: offsets[index], shapes: head.message?.shapes } };
  }
}
