import { DataCloneError } from "../../core/errors.ts";
import type { Payload } from "../../core/format.ts";
import { resolveOptions, SIGNAL } from "../../core/resolver.ts";
import { payloadOf } from "../../formats/codec.ts";
import { ShapeSender } from "../../formats/table.ts";
import type { RichSerializeOptions } from "../../rich/rules.ts";
import { RICH_WRITE_FAMILIES } from "../../rich/writing.ts";
import { pathOf, ROOT } from "../../values/paths.ts";
import { isObject } from "../../values/properties.ts";
import { Queue } from "../queue.ts";
import { LiveFrameType } from "./frames.ts";
import type { FoundPart } from "./item-writer.ts";
import { ItemWriter } from "./item-writer.ts";
import { Outbox } from "./outbox.ts";
import { Family, PartTable, type Slot } from "./part-table.ts";
import { isRealPromise, nextTask, type Producer, producerOf, STOPPED } from "./producers.ts";

/** Options for `serializeLive`. Unlike in rich mode, `stacks` defaults to `false`. */
export interface SerializeLiveOptions<Types = Record<string, unknown>> extends RichSerializeOptions<Types> {
  /** Cancels every producer, and errors the stream with the signal's reason. */
  signal?: AbortSignal;
}

/** Items that are ready at once share a chunk of up to about this size, since a chunk costs more than a small item. */
const CHUNK_BYTES = 0x4000;
/** A producer that has not answered after this many turns of the promise queue is waiting for something, so nothing waits for it. */
const PATIENCE_TURNS = 12;
/** After this many chunks, timers and input get a turn. An endless producer that never waits would otherwise starve them. */
const CHUNKS_PER_TASK = 128;
/** Past this many unread bytes, a promise's value is not written until it is its turn. */
const MAX_UNREAD_BYTES = 0x4_0000;
/** How many promises deep the writer looks for parts in a value that it is not sending. */
const MAX_LATE_DEPTH = 8;

interface Part extends Pick<FoundPart, "kind" | "place"> {
  readonly producer: Producer;
  itemCount: number;
}

const NO_PRODUCER: Producer = { next: () => Promise.resolve({ done: true }), cancel: () => {} };

/** Takes the parts of one value in turn, and only while its stream is being read. */
class LiveWriter {
  readonly #options: SerializeLiveOptions;
  readonly #items: ItemWriter;
  readonly #shapes = new ShapeSender();
  readonly #table = new PartTable<Part>();
  readonly #ids = new WeakMap<object, number>();
  readonly #stopped = new WeakSet<object>();
  /** The open parts that are not being asked for a value. */
  readonly #idle = new Queue<Slot<Part>>();
  readonly #outbox = new Outbox();
  /** The part that was asked last, until it has answered. */
  #asked: Slot<Part> | undefined;
  #onAnswer: (() => void) | undefined;
  #chunkCount = 0;
  /** It starts small, so that neither the root nor the first items wait for others. */
  #chunkBytes = 1;
  #cancelled: { reason: unknown } | undefined;

  constructor(root: unknown, options: SerializeLiveOptions) {
    this.#options = options;
    this.#items = new ItemWriter(options, this.#shapes);
    const part: Part = { kind: LiveFrameType.Promise, place: ROOT, producer: NO_PRODUCER, itemCount: 0 };
    this.#write(this.#table.open(part, new Family()), LiveFrameType.Return, root, this.#items);
  }

  get isFinished(): boolean {
    return this.#table.openCount === 0 && this.#outbox.length === 0;
  }

  /** Resolves with at least one frame, or with `undefined` once the writer is cancelled. */
  async nextChunk(): Promise<Uint8Array<ArrayBuffer> | undefined> {
    const outbox = this.#outbox;
    if (++this.#chunkCount % CHUNKS_PER_TASK === 0) await nextTask();
    while (outbox.length < this.#chunkBytes && this.#cancelled === undefined) {
      const slot = this.#idle.shift();
      if (slot !== undefined) {
        this.#ask(slot);
        for (let turn = 0; turn < PATIENCE_TURNS && this.#asked === slot; turn++) await undefined;
      } else if (outbox.length > 0) break;
      else await new Promise<void>((resolve) => (this.#onAnswer = resolve));
    }
    this.#chunkBytes = Math.min(4 * this.#chunkBytes, CHUNK_BYTES);
    return this.#cancelled === undefined ? outbox.take() : undefined;
  }

  cancel(reason: unknown): void {
    this.#cancelled ??= { reason };
    for (const { producer } of this.#table.clear()) this.#stop(producer, 0);
    this.#onAnswer?.();
  }

  #ask(slot: Slot<Part>): void {
    this.#asked = slot;
    const onError = (error: unknown): void => this.#answer(slot, LiveFrameType.Throw, error);
    try {
      slot.part.producer.next().then((result) => {
        if (!isObject(result)) onError(new TypeError("an iterator's result is not an object"));
        else this.#answer(slot, result.done ? LiveFrameType.Return : LiveFrameType.Item, result.value);
      }, onError);
    } catch (error) {
      onError(error);
    }
  }

  #answer(slot: Slot<Part>, type: LiveFrameType, value: unknown): void {
    if (this.#asked === slot) this.#asked = undefined;
    if (this.#cancelled !== undefined) return void this.#stopWithin(value, 0);
    try {
      this.#write(slot, type, value, this.#items);
    } catch (error) {
      this.#fail(slot, error);
    }
  }

  #write(slot: Slot<Part>, type: LiveFrameType, value: unknown, items: ItemWriter): void {
    const { payload, parts } = items.write(value, this.#stopLost);
    if (!(payload instanceof Promise)) return void this.#send(slot, type, payload, parts);
    this.#guard(parts, 0);
    payload
      .then((filled) => this.#send(slot, type, filled, parts))
      .catch((error: unknown) => {
        this.#stopLost(parts);
        this.#fail(slot, error);
      });
  }

  #send(slot: Slot<Part>, type: LiveFrameType, payload: Payload, parts: readonly FoundPart[]): void {
    try {
      if (this.#cancelled !== undefined) throw this.#cancelled.reason;
      // This can refuse the payload, so it comes before any frame is written.
      payload.measure();
    } catch (error) {
      payload.release();
      this.#stopLost(parts);
      throw error;
    }
    const family = type === LiveFrameType.Item && parts.length > 0 ? new Family() : slot.family;
    const declaration = this.#shapes.takeDeclaration();
    if (declaration !== undefined) this.#outbox.add(LiveFrameType.Shapes, 0, payloadOf(declaration));
    for (const found of parts) this.#outbox.add(found.kind, this.#idOf(found, family));
    this.#outbox.add(type, slot.id, payload);
    slot.part.itemCount++;
    if (type === LiveFrameType.Item) this.#idle.push(slot);
    else this.#table.close(slot);
    this.#onAnswer?.();
    this.#onAnswer = undefined;
  }

  #knownIdOf(source: object): number | undefined {
    return this.#table.get(this.#ids.get(source) ?? -1)?.id;
  }

  #idOf({ source, kind, place }: FoundPart, family: Family): number {
    const known = this.#knownIdOf(source);
    if (known !== undefined) return known;
    const producer = this.#stopped.has(source) ? STOPPED : producerOf(source, kind);
    const slot = this.#table.open({ kind, place, producer, itemCount: 0 }, family);
    this.#ids.set(source, slot.id);
    if (isRealPromise(source)) this.#watch(slot, source);
    else this.#idle.push(slot);
    return slot.id;
  }

  /** A promise does its work unasked. Its value is written as it comes, unless much is unread, in which case it waits its turn. */
  #watch(slot: Slot<Part>, promise: Promise<unknown>): void {
    const onSettled =
      (type: LiveFrameType) =>
      (value: unknown): void => {
        if (this.#cancelled !== undefined) return;
        if (this.#outbox.length < MAX_UNREAD_BYTES) return void this.#answer(slot, type, value);
        this.#guard(this.#items.partsOf(value), 0);
        this.#idle.push(slot);
      };
    Promise.resolve(promise).then(onSettled(LiveFrameType.Return), onSettled(LiveFrameType.Throw));
  }

  /** Keeps a failure of parts that are not open yet, or of those in their values, from being an unhandled one. */
  #guard(parts: readonly FoundPart[], depth: number): void {
    for (const { source, kind } of parts) {
      producerOf(source, kind);
      if (isRealPromise(source) && depth < MAX_LATE_DEPTH && this.#knownIdOf(source) === undefined)
        source.then(
          (value) => this.#guard(this.#items.partsOf(value), depth + 1),
          () => {},
        );
    }
  }

  /** Ends a part whose value could not be written, and tells the reader why. */
  #fail(slot: Slot<Part>, error: unknown): void {
    if (this.#cancelled !== undefined) return;
    const { kind, place, producer, itemCount } = slot.part;
    producer.cancel(error);
    const where = `${kind === LiveFrameType.Promise ? "the result" : `item ${itemCount}`} of ${pathOf(place)}`;
    if (error instanceof DataCloneError) error.message += `, in ${where}`;
    // The caller's limits and rules may be the very reason, so only those that keep secrets apply here.
    const lenient = new ItemWriter({ stacks: this.#options.stacks, redact: this.#options.redact }, this.#shapes);
    try {
      this.#write(slot, LiveFrameType.Throw, error, lenient);
    } catch {
      this.#write(slot, LiveFrameType.Throw, new Error(`${where} could not be written`), lenient);
    }
  }

  #stop(producer: Producer, depth: number): void {
    producer.cancel(this.#cancelled?.reason, (value) => this.#stopWithin(value, depth + 1));
  }

  /** Cancels parts that will never be sent. */
  readonly #stopLost = (parts: readonly FoundPart[], depth: number = 0): void => {
    for (const { source, kind } of parts) {
      if (this.#knownIdOf(source) !== undefined || this.#stopped.has(source)) continue;
      if (kind !== LiveFrameType.Promise) this.#stopped.add(source);
      this.#stop(producerOf(source, kind), depth);
    }
  };

  /** Cancels the parts inside a value that has come too late to be sent. */
  #stopWithin(value: unknown, depth: number): void {
    if (depth < MAX_LATE_DEPTH) this.#stopLost(this.#items.partsOf(value), depth);
  }
}

/**
 * Streams a value whose promises, async iterables and ReadableStreams deliver their contents later. The rest of the value
 * is captured at the call. Cancelling the result cancels every producer.
 *
 * @throws {DataCloneError} if the root cannot be written. A later value that cannot be written fails only its own part.
 */
export function serializeLive<Types>(
  value: unknown,
  options: SerializeLiveOptions<Types> = {},
): ReadableStream<Uint8Array<ArrayBuffer>> {
  const resolved = resolveOptions(options as SerializeLiveOptions, "serializeLive", [...RICH_WRITE_FAMILIES, SIGNAL]);
  const { signal } = resolved;
  const writer = new LiveWriter(value, resolved);
  let onAbort: () => void;
  const end = (reason?: unknown): void => {
    signal?.removeEventListener("abort", onAbort);
    writer.cancel(reason);
  };
  return new ReadableStream(
    {
      start(controller): void {
        onAbort = (): void => {
          end(signal?.reason);
          controller.error(signal?.reason);
        };
        if (signal?.aborted) onAbort();
        else signal?.addEventListener("abort", onAbort);
      },
      async pull(controller): Promise<void> {
        const chunk = await writer.nextChunk();
        if (chunk !== undefined) controller.enqueue(chunk);
        if (chunk === undefined || !writer.isFinished) return;
        end();
        controller.close();
      },
      cancel: end,
    },
    { highWaterMark: 0 },
  );
}
