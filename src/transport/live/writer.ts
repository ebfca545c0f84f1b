import { type ChunkWriter, readableOf } from "../../bytes/streams.ts";
import { DataCloneError } from "../../core/errors.ts";
import type { Payload } from "../../core/format.ts";
import { Queue } from "../../core/queue.ts";
import { LIVE_WRITING, type Family as OptionFamily, resolveOptions, SIGNAL } from "../../core/resolver.ts";
import { payloadOf } from "../../formats/codec.ts";
import { ShapeSender } from "../../formats/compact.ts";
import type { RichSerializeOptions } from "../../rich/rules.ts";
import { RICH_WRITE_FAMILIES } from "../../rich/writing.ts";
import { pathOf, ROOT } from "../../values/paths.ts";
import { isObject } from "../../values/properties.ts";
import { LiveFrameType } from "./frames.ts";
import type { FoundPart, Item } from "./item-writer.ts";
import { Content, ItemWriter } from "./item-writer.ts";
import { isMask, LateAnswer, maskOf } from "./masks.ts";
import { Outbox } from "./outbox.ts";
import { Family, MAX_KEPT_PER_FAMILY, PartTable, type Slot } from "./part-table.ts";
import { failing, isRealPromise, isUsedUp, nextTask, type Producer, quietTimeout, spend } from "./producers.ts";
import { Strays } from "./strays.ts";

/** Options for `serializeLive`. Unlike in rich mode, `stacks` defaults to `false`. */
export interface SerializeLiveOptions<Types = Record<string, unknown>> extends RichSerializeOptions<Types> {
  /** Cancels every producer, and errors the stream with the signal's reason. */
  signal?: AbortSignal;
  /**
   * Hears what a part has thrown, why its item could not be written, and each unregistered Error inside a value. It returns
   * what the reader is to get instead, or `undefined` for a mask. By default, all but a registered class is printed and masked.
   */
  onError?: (error: unknown) => unknown;
  /** The milliseconds of silence after which an empty frame is sent, or 0 for none. Default 5,000. */
  keepAlive?: number;
}

/** Items that are ready at once share a chunk of up to about this size, since a chunk costs more than a small item. */
const CHUNK_BYTES = 0x4000;
/** A producer that has not answered after this many turns of the promise queue is waiting for something, so nothing waits for it. */
const PATIENCE_TURNS = 12;
/** After this many chunks, timers and input get a turn. An endless producer that never waits would otherwise starve them. */
const CHUNKS_PER_TASK = 128;
/** Past this many unread bytes, a promise's value is not written until it is its turn. */
const MAX_UNREAD_BYTES = 0x4_0000;
const KEEP_ALIVE_MS = 5000;
/** Timers take no longer delay. */
const MAX_DELAY_MS = 0x7fff_ffff;

interface Part extends Pick<FoundPart, "kind" | "place"> {
  readonly producer: Producer;
  itemCount: number;
}

const NO_PRODUCER: Producer = { next: () => Promise.resolve({ done: true }), cancel: () => {} };

/** Takes the parts of one value in turn, and only while its stream is being read. */
class LiveWriter implements ChunkWriter {
  readonly #options: SerializeLiveOptions;
  /** Has the signal that a root which is a function was called with. */
  readonly #work: AbortController | undefined;
  readonly #items: ItemWriter;
  readonly #shapes = new ShapeSender();
  readonly #table = new PartTable<Part>();
  readonly #ids = new WeakMap<object, number>();
  readonly #strays: Strays;
  /** The items that are written, and wait for the bytes of a Blob or for `onError`. */
  readonly #unfilled = new Set<Item>();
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

  constructor(root: unknown, options: SerializeLiveOptions, work: AbortController | undefined) {
    this.#options = options;
    this.#work = work;
    this.#items = new ItemWriter(options, this.#shapes, (answer) => this.#strays.guardWithin(answer, false));
    this.#strays = new Strays(this.#items.registry, (source) => this.#knownIdOf(source) !== undefined);
    const part: Part = { kind: LiveFrameType.Promise, place: ROOT, producer: NO_PRODUCER, itemCount: 0 };
    this.#write(this.#table.open(part, new Family()), LiveFrameType.Return, root, Content.Item);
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
      else await this.#nextAnswer();
    }
    this.#chunkBytes = Math.min(4 * this.#chunkBytes, CHUNK_BYTES);
    return this.#cancelled === undefined ? outbox.take() : undefined;
  }

  /** Waits for a frame. If no part gives one in time, that is an empty one, so that no idle timeout ends the connection. */
  async #nextAnswer(): Promise<void> {
    const { keepAlive = KEEP_ALIVE_MS } = this.#options;
    const sendEmpty = (): void => {
      this.#outbox.add(LiveFrameType.KeepAlive, 0);
      this.#onAnswer?.();
    };
    const timer = keepAlive > 0 && keepAlive <= MAX_DELAY_MS ? quietTimeout(sendEmpty, keepAlive) : undefined;
    await new Promise<void>((resolve) => (this.#onAnswer = resolve));
    clearTimeout(timer);
  }

  cancel(reason: unknown): void {
    const wasFinished = this.isFinished;
    this.#cancelled ??= { reason };
    for (const { producer } of this.#table.clear()) this.#strays.cancel(producer, reason);
    for (const { parts } of this.#unfilled) this.#strays.stop(parts, reason);
    this.#onAnswer?.();
    // This comes last, so that none of the errors with which the work then ends is printed.
    if (!wasFinished) this.#work?.abort(reason);
  }

  #ask(slot: Slot<Part>): void {
    this.#asked = slot;
    const onError = (error: unknown): void => this.#answer(slot, LiveFrameType.Throw, error);
    const onResult = (result: { done?: boolean; value?: unknown }): void => {
      let isDone: unknown;
      let value: unknown;
      try {
        if (!isObject(result)) throw new TypeError("an iterator's result is not an object");
        ({ done: isDone, value } = result);
      } catch (error) {
        slot.part.producer.cancel(error);
        return void onError(error);
      }
      this.#answer(slot, isDone ? LiveFrameType.Return : LiveFrameType.Item, value);
    };
    try {
      slot.part.producer.next().then(onResult, onError);
    } catch (error) {
      onError(error);
    }
  }

  #answer(slot: Slot<Part>, type: LiveFrameType, value: unknown): void {
    if (this.#asked === slot) this.#asked = undefined;
    if (this.#cancelled !== undefined) return void this.#strays.stopWithin(value, this.#cancelled.reason);
    if (type === LiveFrameType.Throw) return void this.#throw(slot, value);
    try {
      this.#write(slot, type, value, Content.Item);
    } catch (error) {
      this.#fail(slot, type, error);
    }
  }

  #write(slot: Slot<Part>, type: LiveFrameType, value: unknown, content: Content): void {
    if (this.#unfilled.size === 0) this.#shapes.restartIfFull();
    const item = this.#items.write(value, content, (met) => {
      this.#strays.stop(met, undefined);
      this.#strays.stopWithin(value, undefined);
    });
    const { payload, parts } = item;
    if (!(payload instanceof Promise)) return void this.#send(slot, type, payload, item);
    this.#strays.guard(parts, true);
    this.#unfilled.add(item);
    payload
      .then((filled) => this.#send(slot, type, filled, item))
      .catch((error: unknown) => {
        this.#strays.stop(parts, undefined);
        this.#fail(slot, type, error);
      })
      .finally(() => this.#unfilled.delete(item));
  }

  #send(slot: Slot<Part>, type: LiveFrameType, payload: Payload, { held, parts }: Item): void {
    try {
      if (this.#cancelled !== undefined) throw this.#cancelled.reason;
      // This can refuse the payload, so it comes before any frame is written.
      payload.measure();
      if (type !== LiveFrameType.Item) this.#checkForEndlessCycle(parts, slot.family);
    } catch (error) {
      payload.release();
      this.#strays.stop(parts, this.#cancelled?.reason);
      throw error;
    }
    const family = type === LiveFrameType.Item && parts.length > 0 ? new Family() : slot.family;
    const declaration = this.#shapes.takeDeclaration();
    if (declaration !== undefined) this.#outbox.add(LiveFrameType.Shapes, 0, payloadOf(declaration));
    for (const found of held) {
      if ("late" in found) this.#outbox.add(LiveFrameType.Answer, 0, payloadOf(found.bytes as Uint8Array));
      else this.#outbox.add(found.kind, this.#idOf(found, family));
    }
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

  /** A promise that is forgotten is sent again, so promises that hold each other would then go on for ever. */
  #checkForEndlessCycle(parts: readonly FoundPart[], { kept }: Family): void {
    if (kept.length < MAX_KEPT_PER_FAMILY) return;
    const again = parts.find(
      ({ source }) => (this.#ids.get(source) ?? -1) > kept[0] && this.#knownIdOf(source) === undefined,
    );
    if (again === undefined) return;
    throw new DataCloneError("LIMIT", `a part comes again after ${MAX_KEPT_PER_FAMILY} others`, pathOf(again.place));
  }

  #idOf(found: FoundPart, family: Family): number {
    const { source, kind, place } = found;
    const known = this.#knownIdOf(source);
    if (known !== undefined) return known;
    const isSpent = kind !== LiveFrameType.Promise && this.#ids.has(source) && isUsedUp(source);
    const isOfOtherCall = spend(source) && !this.#ids.has(source) && !this.#strays.wasStopped(source);
    const producer =
      isSpent || isOfOtherCall
        ? failing(
            `the items of ${pathOf(place)} ${isSpent ? "were sent with an earlier item" : "went to another call"}`,
          )
        : this.#strays.producerFor(found);
    producer.take?.();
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
        if (type === LiveFrameType.Throw || this.#outbox.length < MAX_UNREAD_BYTES)
          return void this.#answer(slot, type, value);
        this.#strays.guardWithin(value, true);
        this.#idle.push(slot);
      };
    Promise.resolve(promise).then(onSettled(LiveFrameType.Return), onSettled(LiveFrameType.Throw));
  }

  /** Ends a part whose value could not be written. */
  #fail(slot: Slot<Part>, type: LiveFrameType, error: unknown): void {
    if (this.#cancelled !== undefined) return;
    const { kind, place, producer, itemCount } = slot.part;
    const what =
      type === LiveFrameType.Throw ? "the error" : kind === LiveFrameType.Promise ? "the result" : `item ${itemCount}`;
    if (error instanceof DataCloneError) error.message += `, in ${what} of ${pathOf(place)}`;
    // The failure behind an error that cannot be written has been heard already.
    if (type === LiveFrameType.Throw) return void this.#write(slot, type, maskOf(error), Content.Mask);
    if (type === LiveFrameType.Item) producer.cancel(error);
    this.#throw(slot, error);
  }

  /** Ends a part with what its reader may know of `error`. */
  async #throw(slot: Slot<Part>, error: unknown): Promise<void> {
    const { masker } = this.#items;
    const isAdmitted = this.#options.onError === undefined && masker.admits(error);
    // What was thrown is usually not sent, and `onError` may want to read a stream inside it.
    this.#strays.guardWithin(error, false);
    let shown = isAdmitted ? error : masker.answerFor(error);
    if (shown instanceof LateAnswer) shown = await shown.answer;
    if (this.#cancelled !== undefined) return;
    const content = isMask(shown) ? Content.Mask : isAdmitted ? Content.Thrown : Content.Answer;
    try {
      this.#write(slot, LiveFrameType.Throw, shown, content);
    } catch (failure) {
      this.#fail(slot, LiveFrameType.Throw, failure);
    }
  }
}

export const LIVE_WRITE_FAMILIES: readonly OptionFamily[] = [...RICH_WRITE_FAMILIES, SIGNAL, LIVE_WRITING];

/** A value, or a function that returns one. The signal fires when the reader leaves or the stream fails. */
export type LiveValue = ((signal: AbortSignal) => unknown) | NonNullable<unknown> | null | undefined;

/**
 * Streams a value whose promises, async iterables and ReadableStreams deliver their contents later. The rest of the value
 * is captured at the call. Cancelling the result cancels every producer.
 *
 * @throws {DataCloneError} if the root cannot be written. A later value that cannot be written fails only its own part.
 */
export function serializeLive<Types>(
  value: LiveValue,
  options: SerializeLiveOptions<Types> = {},
): ReadableStream<Uint8Array<ArrayBuffer>> {
  return liveStreamOf(value, resolveOptions(options as SerializeLiveOptions, "serializeLive", LIVE_WRITE_FAMILIES));
}

/** `options` are resolved. */
export function liveStreamOf(value: unknown, options: SerializeLiveOptions): ReadableStream<Uint8Array<ArrayBuffer>> {
  const work = typeof value === "function" ? new AbortController() : undefined;
  try {
    const root = work === undefined ? value : (value as (signal: AbortSignal) => unknown)(work.signal);
    return readableOf(new LiveWriter(root, options, work), options.signal);
  } catch (error) {
    work?.abort(error);
    throw error;
  }
}
