import { type ChunkWriter, readableOf } from "../../bytes/streams.ts";
import { DataCloneError } from "../../core/errors.ts";
import type { Payload } from "../../core/format.ts";
import { Queue } from "../../core/queue.ts";
import { type Family, LIVE_WRITING, resolveOptions, SIGNAL } from "../../core/resolver.ts";
import { payloadOf } from "../../formats/codec.ts";
import { ShapeSender } from "../../formats/compact.ts";
import type { RichSerializeOptions } from "../../rich/rules.ts";
import { RICH_WRITE_FAMILIES } from "../../rich/writing.ts";
import { pathOf, ROOT } from "../../values/paths.ts";
import { isObject } from "../../values/properties.ts";
import { ChunkBuilder, LiveFrameType } from "./frames.ts";
import { type EncodedValue, type FoundPart, ItemWriter, Provenance } from "./item-writer.ts";
import { isMask, LateAnswer, maskOf } from "./masks.ts";
import { MAX_KEPT_PER_GROUP, type PartEntry, PartGroup, PartTable } from "./part-table.ts";
import { isRealPromise, type Producer } from "./producers.ts";
import { PartSources } from "./sources.ts";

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
const FULL_CHUNK_BYTES = 0x4000;
/** A producer that has given no result after this many microtasks is waiting for I/O, so the chunk goes on without it. */
const PATIENCE_TURNS = 12;
/** After this many chunks the writer yields to the event loop, which a producer that never waits would starve. */
const CHUNKS_PER_TASK = 128;
/** Past this many unread bytes, a promise's value is not written until it is its turn. */
const MAX_UNREAD_BYTES = 0x4_0000;
const KEEP_ALIVE_MS = 5000;
/** The longest delay that `setTimeout` accepts. */
const MAX_DELAY_MS = 0x7fff_ffff;

interface OutgoingPart extends Pick<FoundPart, "kind" | "place"> {
  readonly producer: Producer;
  itemCount: number;
}

type OutgoingEntry = PartEntry<OutgoingPart>;

/** For the root, whose value is there from the start. */
const NO_PRODUCER: Producer = { next: () => Promise.resolve({ done: true }), cancel: () => {} };

/** A timer that does not keep the process alive. */
function quietTimeout(action: () => void, delay: number): ReturnType<typeof setTimeout> {
  const timer = setTimeout(action, delay);
  if (typeof timer === "number") (globalThis as { Deno?: { unrefTimer(id: number): void } }).Deno?.unrefTimer(timer);
  else timer.unref?.();
  return timer;
}

/** Asks the parts for their items in rotation, and only while the stream is read, so a slow reader holds them back. */
class LiveWriter implements ChunkWriter {
  readonly #options: SerializeLiveOptions;
  /** If the root was given as a function, this controls the signal that the function was called with. */
  readonly #work: AbortController | undefined;
  readonly #items: ItemWriter;
  readonly #shapes = new ShapeSender();
  readonly #table = new PartTable<OutgoingPart>();
  readonly #ids = new WeakMap<object, number>();
  readonly #sources: PartSources;
  /** The items that are written, and wait for the bytes of a Blob or for `onError`. */
  readonly #unfilled = new Set<EncodedValue>();
  /** The open parts that are not being asked for a value. */
  readonly #idle = new Queue<OutgoingEntry>();
  readonly #unread = new ChunkBuilder();
  /** The part that was asked last, until its producer has given a result. */
  #asked: OutgoingEntry | undefined;
  /** Ends the wait of `nextChunk` for a frame. */
  #wake: (() => void) | undefined;
  #chunkCount = 0;
  /** The size at which a chunk is handed out. It starts small, so that neither the root nor the first items wait for others. */
  #chunkBytes = 1;
  #cancelled: { reason: unknown } | undefined;

  constructor(root: unknown, options: SerializeLiveOptions, work: AbortController | undefined) {
    this.#options = options;
    this.#work = work;
    this.#items = new ItemWriter(options, this.#shapes, (answer) => this.#sources.guardWithin(answer, false));
    this.#sources = new PartSources(this.#items.types, (source) => this.#knownIdOf(source) !== undefined);
    const part: OutgoingPart = { kind: LiveFrameType.Promise, place: ROOT, producer: NO_PRODUCER, itemCount: 0 };
    this.#write(this.#table.open(part, new PartGroup()), LiveFrameType.Return, root, Provenance.Item);
  }

  get isFinished(): boolean {
    return this.#table.openCount === 0 && this.#unread.length === 0;
  }

  /** Resolves with at least one frame, or with `undefined` once the writer is cancelled. */
  async nextChunk(): Promise<Uint8Array<ArrayBuffer> | undefined> {
    const unread = this.#unread;
    if (++this.#chunkCount % CHUNKS_PER_TASK === 0) await new Promise((resolve) => setTimeout(resolve));
    while (unread.length < this.#chunkBytes && this.#cancelled === undefined) {
      const entry = this.#idle.shift();
      if (entry !== undefined) {
        this.#ask(entry);
        for (let turn = 0; turn < PATIENCE_TURNS && this.#asked === entry; turn++) await undefined;
      } else if (unread.length > 0) break;
      else await this.#nextFrame();
    }
    this.#chunkBytes = Math.min(4 * this.#chunkBytes, FULL_CHUNK_BYTES);
    return this.#cancelled === undefined ? unread.take() : undefined;
  }

  /** Waits for a frame. After `keepAlive` ms it sends an empty one, so that no idle timeout ends the connection. */
  async #nextFrame(): Promise<void> {
    const { keepAlive = KEEP_ALIVE_MS } = this.#options;
    const sendEmpty = (): void => {
      this.#unread.add(LiveFrameType.KeepAlive, 0);
      this.#wake?.();
    };
    const timer = keepAlive > 0 && keepAlive <= MAX_DELAY_MS ? quietTimeout(sendEmpty, keepAlive) : undefined;
    await new Promise<void>((resolve) => (this.#wake = resolve));
    clearTimeout(timer);
  }

  cancel(reason: unknown): void {
    const wasFinished = this.isFinished;
    this.#cancelled ??= { reason };
    for (const { producer } of this.#table.clear()) this.#sources.cancel(producer, reason);
    for (const { parts } of this.#unfilled) this.#sources.stop(parts, reason);
    this.#wake?.();
    // The signal fires last, when the parts are cancelled, so that the errors which it causes are not printed.
    if (!wasFinished) this.#work?.abort(reason);
  }

  #ask(entry: OutgoingEntry): void {
    this.#asked = entry;
    const onError = (error: unknown): void => this.#onResult(entry, LiveFrameType.Throw, error);
    const onNext = (result: { done?: boolean; value?: unknown }): void => {
      let isDone: unknown;
      let value: unknown;
      try {
        if (!isObject(result)) throw new TypeError("an iterator's result is not an object");
        ({ done: isDone, value } = result);
      } catch (error) {
        entry.part.producer.cancel(error);
        return void onError(error);
      }
      this.#onResult(entry, isDone ? LiveFrameType.Return : LiveFrameType.Item, value);
    };
    try {
      entry.part.producer.next().then(onNext, onError);
    } catch (error) {
      onError(error);
    }
  }

  #onResult(entry: OutgoingEntry, type: LiveFrameType, value: unknown): void {
    if (this.#asked === entry) this.#asked = undefined;
    if (this.#cancelled !== undefined) return void this.#sources.stopWithin(value, this.#cancelled.reason);
    if (type === LiveFrameType.Throw) return void this.#throw(entry, value);
    try {
      this.#write(entry, type, value, Provenance.Item);
    } catch (error) {
      this.#fail(entry, type, error);
    }
  }

  #write(entry: OutgoingEntry, type: LiveFrameType, value: unknown, provenance: Provenance): void {
    if (this.#unfilled.size === 0) this.#shapes.restartIfFull();
    const item = this.#items.write(value, provenance, (met) => {
      this.#sources.stop(met, undefined);
      this.#sources.stopWithin(value, undefined);
    });
    const { payload, parts } = item;
    if (!(payload instanceof Promise)) return void this.#send(entry, type, payload, item);
    this.#sources.guard(parts, true);
    this.#unfilled.add(item);
    payload
      .then((filled) => this.#send(entry, type, filled, item))
      .catch((error: unknown) => {
        this.#sources.stop(parts, undefined);
        this.#fail(entry, type, error);
      })
      .finally(() => this.#unfilled.delete(item));
  }

  #send(entry: OutgoingEntry, type: LiveFrameType, payload: Payload, { held, parts }: EncodedValue): void {
    try {
      if (this.#cancelled !== undefined) throw this.#cancelled.reason;
      // This can refuse the payload, so it comes before any frame is written.
      payload.measure();
      if (type !== LiveFrameType.Item) this.#checkForEndlessCycle(parts, entry.group);
    } catch (error) {
      payload.release();
      this.#sources.stop(parts, this.#cancelled?.reason);
      throw error;
    }
    const group = type === LiveFrameType.Item && parts.length > 0 ? new PartGroup() : entry.group;
    const declaration = this.#shapes.takeDeclaration();
    if (declaration !== undefined) this.#unread.add(LiveFrameType.Shapes, 0, payloadOf(declaration));
    for (const found of held) {
      if ("late" in found) this.#unread.add(LiveFrameType.Answer, 0, payloadOf(found.bytes as Uint8Array));
      else this.#unread.add(found.kind, this.#idOf(found, group));
    }
    this.#unread.add(type, entry.id, payload);
    entry.part.itemCount++;
    if (type === LiveFrameType.Item) this.#idle.push(entry);
    else this.#table.close(entry);
    this.#wake?.();
    this.#wake = undefined;
  }

  #knownIdOf(source: object): number | undefined {
    return this.#table.get(this.#ids.get(source) ?? -1)?.id;
  }

  /** A promise that has left the table is sent again, so promises that hold each other would then go on for ever. */
  #checkForEndlessCycle(parts: readonly FoundPart[], { kept }: PartGroup): void {
    if (kept.length < MAX_KEPT_PER_GROUP) return;
    const again = parts.find(
      ({ source }) => (this.#ids.get(source) ?? -1) > kept[0] && this.#knownIdOf(source) === undefined,
    );
    if (again === undefined) return;
    throw new DataCloneError("LIMIT", `a part comes again after ${MAX_KEPT_PER_GROUP} others`, pathOf(again.place));
  }

  #idOf(found: FoundPart, group: PartGroup): number {
    const { source, kind, place } = found;
    const known = this.#knownIdOf(source);
    if (known !== undefined) return known;
    const producer = this.#sources.take(found, place);
    const entry = this.#table.open({ kind, place, producer, itemCount: 0 }, group);
    this.#ids.set(source, entry.id);
    if (isRealPromise(source)) this.#watch(entry, source);
    else this.#idle.push(entry);
    return entry.id;
  }

  // A real promise settles without being asked, so its value is written as soon as it comes. If `MAX_UNREAD_BYTES` are
  // unread by then, the promise joins the idle parts instead, and waits its turn.
  #watch(entry: OutgoingEntry, promise: Promise<unknown>): void {
    const onSettled =
      (type: LiveFrameType) =>
      (value: unknown): void => {
        if (this.#cancelled !== undefined) return;
        if (type === LiveFrameType.Throw || this.#unread.length < MAX_UNREAD_BYTES)
          return void this.#onResult(entry, type, value);
        this.#sources.guardWithin(value, true);
        this.#idle.push(entry);
      };
    Promise.resolve(promise).then(onSettled(LiveFrameType.Return), onSettled(LiveFrameType.Throw));
  }

  /** Ends a part whose value could not be written. */
  #fail(entry: OutgoingEntry, type: LiveFrameType, error: unknown): void {
    if (this.#cancelled !== undefined) return;
    const { kind, place, producer, itemCount } = entry.part;
    const what =
      type === LiveFrameType.Throw ? "the error" : kind === LiveFrameType.Promise ? "the result" : `item ${itemCount}`;
    if (error instanceof DataCloneError) error.message += `, in ${what} of ${pathOf(place)}`;
    // `onError` has had the error that could not be written, so it is not asked again.
    if (type === LiveFrameType.Throw) return void this.#write(entry, type, maskOf(error), Provenance.Mask);
    if (type === LiveFrameType.Item) producer.cancel(error);
    this.#throw(entry, error);
  }

  /** Ends a part with what its reader may know of `error`. */
  async #throw(entry: OutgoingEntry, error: unknown): Promise<void> {
    const { masker } = this.#items;
    const isAdmitted = this.#options.onError === undefined && masker.admits(error);
    // What was thrown is usually not sent, and `onError` may want to read a stream inside it.
    this.#sources.guardWithin(error, false);
    let shown = isAdmitted ? error : masker.answerFor(error);
    if (shown instanceof LateAnswer) shown = await shown.answer;
    if (this.#cancelled !== undefined) return;
    const provenance = isMask(shown) ? Provenance.Mask : isAdmitted ? Provenance.Thrown : Provenance.Answer;
    try {
      this.#write(entry, LiveFrameType.Throw, shown, provenance);
    } catch (failure) {
      this.#fail(entry, LiveFrameType.Throw, failure);
    }
  }
}

export const LIVE_WRITE_FAMILIES: readonly Family[] = [...RICH_WRITE_FAMILIES, SIGNAL, LIVE_WRITING];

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
