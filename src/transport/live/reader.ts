import { bytesOf } from "../../bytes/reader.ts";
import { DecodeError, shifted } from "../../core/errors.ts";
import type { BinaryInput } from "../../core/options.ts";
import { limitOf, withMessageLimit } from "../../core/options.ts";
import { LIVE_READING, resolveOptions, SIGNAL } from "../../core/resolver.ts";
import { decodeIfLarge, decodeOwn } from "../../formats/table.ts";
import type { RichDeserializeOptions, RichReader } from "../../rich/reading.ts";
import { RICH_READ_FAMILIES, richReaderOf } from "../../rich/reading.ts";
import { byteSourceOf, errorOf, isFailedResponse } from "../byte-source.ts";
import { arrivalOf } from "./arrivals.ts";
import type { Backlog, Total } from "./backlog.ts";
import { TICK_MS } from "./backlog.ts";
import { type LiveFrame, LiveFrameParser, LiveFrameType, type PartKind, ROOT_ID } from "./frames.ts";
import { type Delivery, type Demand, failure, Part } from "./part.ts";
import { Family, PartTable, type Slot } from "./part-table.ts";
import { nextTask, type Producer } from "./producers.ts";

/** Options for `deserializeLive`. `maxBytes` limits each item, and defaults to 256 MiB. */
export interface DeserializeLiveOptions<Types = Record<string, unknown>> extends RichDeserializeOptions<Types> {
  /** Cancels the source, and rejects all that is pending with the signal's reason. */
  signal?: AbortSignal;
  /** How many bytes may queue for parts that are not being read, while another part is waited for. Default 256 MiB. */
  maxBufferedBytes?: number;
}

const MAX_BUFFERED_BYTES = 0x1000_0000;
/** A consumer that has begun fails only after it has read nothing for this many ticks, and one more for each 16 MiB of the limit. */
const PATIENCE_TICKS = 6;
const BYTES_PER_TICK = 0x100_0000;
/** Past this many bytes, promises that hold promises are read only when awaited, since such a chain may have no end. */
const EAGER_CHAIN_BYTES = 0x10_0000;
const MAX_OPEN_PARTS = 100_000;
/** About what the reader needs for a queued item and for a part, beyond their bytes. */
const ITEM_OVERHEAD_BYTES = 64;
const PART_OVERHEAD_BYTES = 256;
/** How long a source may take to end once its last part has. */
const END_WAIT_MS = 200;
const NONE: readonly never[] = [];

interface Known {
  readonly part: Part;
  readonly arrival: object;
}

/** Reads frames only while a part waits for one, and hands each to its part. */
class LiveReader implements Demand {
  waitingCount = 0;
  wantedCount = 0;
  readonly total: Total = { bytes: 0 };
  readonly root = new Part(LiveFrameType.Promise, this, undefined);
  readonly #source: Producer<BinaryInput>;
  readonly #items: RichReader;
  readonly #parser: LiveFrameParser;
  readonly #maxBufferedBytes: number;
  readonly #signal: AbortSignal | undefined;
  readonly #table = new PartTable<Known>();
  /** The frames that have named the parts of the next payload. */
  #named: LiveFrame[] = [];
  /** How many bytes the source has given. */
  #offset = 0;
  /** The backlog that the reader waits for, and what ends that wait. */
  #blocker: Backlog<Part> | undefined;
  #wake: (() => void) | undefined;
  /** Set while a large item is being read in slices. */
  #delivering: Promise<void> | undefined;
  #isRunning = false;
  #isStopped = false;

  constructor(source: Producer<BinaryInput>, options: DeserializeLiveOptions) {
    this.#source = source;
    this.#items = richReaderOf(withMessageLimit(options));
    this.#parser = new LiveFrameParser(this.#items.settings.maxBytes);
    this.#maxBufferedBytes = limitOf(options.maxBufferedBytes, MAX_BUFFERED_BYTES);
    this.#table.open({ part: this.root, arrival: this.root }, new Family());
    this.#signal = options.signal;
    if (this.#signal?.aborted) this.#onAbort();
    else this.#signal?.addEventListener("abort", this.#onAbort);
  }

  readonly #onAbort = (): void => {
    const reason = this.#signal?.reason;
    for (const { part } of this.#stop(reason)) if (part.isOpen) part.abandon(failure(reason));
  };

  update(): void {
    if (this.#isStopped) return;
    if (this.wantedCount === 0) this.#stop(undefined);
    else if (this.#blocker !== undefined) this.#wake?.();
    else if (!this.#isRunning && this.#shouldRead()) this.#run();
  }

  #shouldRead(): boolean {
    return this.waitingCount > 0 && !this.#isStopped;
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    try {
      while (this.#shouldRead()) {
        const frame = this.#parser.next();
        const part = frame === undefined ? await this.#readChunk() : this.#take(frame);
        if (this.#delivering !== undefined) await this.#delivering;
        if (part?.backlog.isFull) await this.#waitFor(part.backlog, () => part.backlog.isFull);
        if (this.total.bytes > this.#maxBufferedBytes) await this.#overflow(frame?.offset ?? this.#offset);
      }
    } catch (error) {
      // What has arrived stays in the queues, ahead of the error.
      for (const { part } of this.#stop(error)) if (part.isOpen) part.deliver(failure(error));
    }
    this.#isRunning = false;
    this.update();
  }

  async #readChunk(): Promise<undefined> {
    const { done, value } = await this.#source.next();
    if (done) {
      const reason = this.#offset === 0 ? "the stream is empty" : "the stream ends before all its parts have";
      throw this.#parser.unfinished() ?? new DecodeError("TRUNCATED", reason, this.#offset);
    }
    const chunk = bytesOf(value as BinaryInput);
    this.#offset += chunk.length;
    this.#parser.push(chunk);
  }

  /** Holds the stream, and with it the producers, while `mustWait`. Each tick in which the consumer reads nothing counts against it. */
  async #waitFor(backlog: Backlog<Part>, mustWait: () => boolean): Promise<void> {
    const timer = setInterval(() => {
      backlog.onIdleTick();
      this.#wake?.();
    }, TICK_MS);
    this.#blocker = backlog;
    while (mustWait() && this.#shouldRead()) await new Promise<void>((resolve) => (this.#wake = resolve));
    this.#blocker = this.#wake = undefined;
    clearInterval(timer);
  }

  /** Fails the part with the largest backlog, unless its consumer reads on. */
  async #overflow(offset: number): Promise<void> {
    const limit = this.#maxBufferedBytes;
    // The program may just have been handed that part.
    await nextTask();
    while (this.total.bytes > limit && this.#shouldRead()) {
      const backlogs = this.#table.list().flatMap(({ part }) => (part.isWanted ? part.backlog : []));
      const largest = backlogs.reduce((a, b) => (b.bytes > a.bytes ? b : a));
      const isPatient = (): boolean => largest.idleTicks < PATIENCE_TICKS + limit / BYTES_PER_TICK;
      const { bytes } = largest;
      if (bytes === 0) return;
      if (isPatient())
        await this.#waitFor(largest, () => this.total.bytes > limit && largest.bytes >= bytes && isPatient());
      else {
        const reason = `more than maxBufferedBytes (${limit}) arrived for a part that was not being read: read the parts side by side, or raise that option`;
        largest.owner.abandon(failure(new DecodeError("LIMIT", reason, offset)));
        return;
      }
    }
  }

  /** Returns the part that the frame had something for, if it had. */
  #take(frame: LiveFrame): Part | undefined {
    const { type, id, offset } = frame;
    if (type === LiveFrameType.KeepAlive) return undefined;
    if (type >= LiveFrameType.Promise) {
      if (this.#named.push(frame) + this.#table.openCount <= MAX_OPEN_PARTS + 1) return undefined;
      throw new DecodeError("LIMIT", `more than ${MAX_OPEN_PARTS} parts are open at once`, offset);
    }
    const slot = this.#table.get(id);
    if (!slot?.isOpen) throw new DecodeError("MALFORMED", `part ${id} is not open`, offset);
    const { part } = slot.part;
    if (type === LiveFrameType.Item && part.kind === LiveFrameType.Promise)
      throw new DecodeError("MALFORMED", `part ${id} is a promise, and has no items`, offset);
    if (type !== LiveFrameType.Item && id !== ROOT_ID)
      slot.family.resultBytes += frame.payload.length + PART_OVERHEAD_BYTES;
    const held = this.#named.length === 0 ? NONE : this.#openNamed(slot, type);
    if (type !== LiveFrameType.Item) this.#table.close(slot);
    this.#deliver(part, frame, held);
    return part;
  }

  #openNamed({ part: { part: holder }, family: holdersFamily }: Slot<Known>, type: LiveFrameType): Known[] {
    const table = this.#table;
    const family = type === LiveFrameType.Item ? new Family() : holdersFamily;
    const isLazy = family.resultBytes > Math.min(EAGER_CHAIN_BYTES, this.#maxBufferedBytes / 2);
    return this.#named.splice(0).map(({ type: kind, id, offset }): Known => {
      if (id === table.nextId) {
        const part = new Part(kind as PartKind, this, holder);
        return table.open({ part, arrival: arrivalOf(part, isLazy) }, family).part;
      }
      const known = table.get(id)?.part;
      if (id === ROOT_ID || known === undefined || known.part.kind !== kind)
        throw new DecodeError("MALFORMED", `there is no part ${id} of this kind`, offset);
      return known;
    });
  }

  /** A payload that cannot be read fails only its own part, after the items before it. */
  #deliver(part: Part, frame: LiveFrame, held: readonly Known[]): void {
    const parts = held.length === 0 ? NONE : held.map((each) => each.part);
    if (parts.length > 0) Part.hold(parts);
    if (!part.isOpen) return void Part.discard(parts);
    const { type, payload, payloadOffset, shapes } = frame;
    const { settings, revivers } = this.#items;
    const byteLength = payload.length + ITEM_OVERHEAD_BYTES + parts.length * PART_OVERHEAD_BYTES;
    const context = { carried: held.length === 0 ? NONE : held.map(({ arrival }) => arrival), shapes };
    const hand = (delivery: Delivery): void => {
      const { isWanted, isOpen } = part;
      this.#delivering = undefined;
      if (isOpen) part.deliver(delivery);
      if (!isWanted || delivery.parts !== parts) Part.discard(parts);
    };
    const fail = (error: unknown): void => hand(failure(shifted(error, payloadOffset)));
    this.#delivering = decodeIfLarge(payload, settings, revivers, context)?.then(
      ({ value }) => hand({ type, value, byteLength, parts }),
      fail,
    );
    if (this.#delivering !== undefined) return;
    try {
      hand({ type, value: decodeOwn(payload, settings, revivers, context), byteLength, parts });
    } catch (error) {
      fail(error);
    }
  }

  /** Lets go of the source, and returns the parts that it had not finished. */
  #stop(reason: unknown): Known[] {
    if (this.#isStopped) return [];
    this.#isStopped = true;
    this.#wake?.();
    this.#signal?.removeEventListener("abort", this.#onAbort);
    if (this.#table.openCount === 0 && reason === undefined) this.#awaitEnd();
    else this.#source.cancel(reason);
    return this.#table.clear();
  }

  /** A response that is read to its end leaves its connection fit for the next request, as a cancelled one does not. */
  #awaitEnd(): void {
    const cancel = (): void => {
      clearTimeout(timer);
      this.#source.cancel(undefined);
    };
    const timer = setTimeout(cancel, END_WAIT_MS);
    new Promise((resolve) => resolve(this.#source.next())).then(cancel, cancel);
  }
}

/**
 * Reads what `serializeLive` wrote, and resolves with the root as soon as that has arrived. Its promises, async iterables
 * and streams deliver the rest. `T` is only a cast.
 *
 * @throws an Error with the property `status`, for a Response whose status is not OK.
 */
export async function deserializeLive<T = unknown, Types = Record<string, unknown>>(
  source: Response | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array> | null,
  options: DeserializeLiveOptions<Types> = {},
): Promise<T> {
  const resolved = resolveOptions(options as DeserializeLiveOptions, "deserializeLive", [
    ...RICH_READ_FAMILIES,
    SIGNAL,
    LIVE_READING,
  ]);
  if (isFailedResponse(source)) throw await errorOf(source);
  return (await new LiveReader(byteSourceOf(source), resolved).root.read()).value;
}
