// The reader holds back its source by not reading: it takes frames only while some part has an unanswered read. Frames
// for other parts queue in their backlogs. If a consumer that has begun lets its backlog fill, the reader pauses for
// it, but allows more after each idle tick, since that consumer may itself be waiting for another part. Past
// `maxBufferedBytes` in all, the part with the largest backlog fails, unless its consumer reads on in time.
import { copyOf } from "../../bytes/memory.ts";
import { bytesOf } from "../../bytes/reader.ts";
import { type ChunkReader, chunkReaderOf } from "../../bytes/streams.ts";
import { DecodeError, shifted } from "../../core/errors.ts";
import type { ReceivedShapes } from "../../core/format.ts";
import { type BinaryInput, limitOf, withMessageLimit } from "../../core/options.ts";
import { LIVE_READING, resolveOptions, SIGNAL } from "../../core/resolver.ts";
import { decodeCompact, decodeIfLarge } from "../../formats/compact.ts";
import {
  RICH_READ_FAMILIES,
  type RichDeserializeOptions,
  reviveFor,
  richReadSettingsOf,
} from "../../rich/read-options.ts";
import type { Revive } from "../../walk/policy.ts";
import type { ReadSettings } from "../../walk/settings.ts";
import { checkFrameSize } from "../frame-cutter.ts";
import { arrivalOf } from "./arrivals.ts";
import type { Delivery } from "./deliveries.ts";
import { badStatusError } from "./failed-response.ts";
import { type LiveFrame, LiveFrameParser, LiveFrameType, type Message, type PartKind, ROOT_ID } from "./frames.ts";
import { type Backlog, type BoxedValue, type Demand, failure, Part } from "./part.ts";
import { type PartEntry, PartGroup, PartTable } from "./part-table.ts";

/** Options for `deserializeLive`. `maxBytes` limits each item, and defaults to 256 MiB. */
export interface DeserializeLiveOptions<Types = Record<string, unknown>> extends RichDeserializeOptions<Types> {
  /** Cancels the source, and rejects all that is pending with the signal's reason. */
  signal?: AbortSignal;
  /** How many bytes may queue for parts that are not being read, while another part is waited for. Default 256 MiB. */
  maxBufferedBytes?: number;
}

const MAX_BUFFERED_BYTES = 0x1000_0000;
/** While the reader waits for a slow consumer, it counts a tick this often. */
const TICK_MS = 500;
/** A part that is being read overflows only after this many idle ticks, plus one per 16 MiB of `maxBufferedBytes`. */
const PATIENCE_TICKS = 6;
const BYTES_PER_TICK = 0x100_0000;
/** Past this many bytes, promises that hold promises are read only when awaited, since such a chain may have no end. */
const EAGER_CHAIN_BYTES = 0x10_0000;
/** What each promise's result adds towards `EAGER_CHAIN_BYTES`, on top of its payload. */
const CHAIN_LINK_BYTES = 256;
const MAX_OPEN_PARTS = 100_000;
/** Estimates of memory: for a part, for a part that is a ReadableStream, and for a shape's key beyond its text. */
const PART_BYTES = 1500;
const STREAM_BYTES = 3000;
const KEY_BYTES = 96;
/** How long a source may take to end once its last part has. */
const END_WAIT_MS = 200;
const NONE: readonly never[] = [];

/** A part, and the promise, iterator or stream that the program gets for it. */
interface IncomingPart {
  readonly part: Part;
  readonly arrival: object;
}

/** What a message names: a part, or an answer of the writer's `onError`. */
type PartOrAnswer = IncomingPart | Message;

function memoryFor(held: PartOrAnswer): number {
  if ("payload" in held) return PART_BYTES + held.payload.length;
  return held.part.kind === LiveFrameType.Stream ? STREAM_BYTES : PART_BYTES;
}

class LiveReader implements Demand {
  waitingCount = 0;
  wantedCount = 0;
  readonly total = { bytes: 0 };
  readonly root = new Part(LiveFrameType.Promise, this, undefined);
  readonly #source: ChunkReader;
  readonly #settings: ReadSettings;
  readonly #revive: Revive;
  #firstVersion: typeof import("./first-version.ts") | undefined;
  readonly #parser: LiveFrameParser;
  readonly #maxBufferedBytes: number;
  readonly #signal: AbortSignal | undefined;
  readonly #table = new PartTable<IncomingPart>();
  /** The frames that have named the parts and answers of the next payload, and the bytes of those answers. */
  #named: LiveFrame[] = [];
  #answerBytes = 0;
  /** The shapes that are in use, and the last part that has queued a message with them. */
  #shapes: ReceivedShapes | undefined;
  #lastQueuedFor: Part | undefined;
  /** How many bytes the source has given. */
  #offset = 0;
  /** The backlog for whose consumer the reader has paused. `#wake` makes it check again. */
  #blocker: Backlog | undefined;
  #wake: (() => void) | undefined;
  #isRunning = false;
  #isStopped = false;

  constructor(source: ChunkReader, options: DeserializeLiveOptions) {
    this.#source = source;
    this.#settings = richReadSettingsOf(withMessageLimit(options));
    this.#revive = reviveFor(options);
    this.#parser = new LiveFrameParser(this.#settings.maxBytes);
    this.#maxBufferedBytes = limitOf(options.maxBufferedBytes, MAX_BUFFERED_BYTES);
    this.#table.open({ part: this.root, arrival: this.root }, new PartGroup());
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
        if (frame?.offset === 0 && frame.shapes === undefined) this.#firstVersion = await import("./first-version.ts");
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

  /** Stops reading while `mustWait`, which holds back the producers. Meanwhile it counts the backlog's idle ticks. */
  async #waitFor(backlog: Backlog, mustWait: () => boolean): Promise<void> {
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
    // The program may just have been handed that part, and gets a turn in which to start reading it.
    await new Promise((resolve) => setTimeout(resolve));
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

  /** Handles one frame. Returns the part to which it delivered an item or a result, if any. */
  #take(frame: LiveFrame): Part | undefined {
    const { type, id, offset } = frame;
    if (frame.shapes !== this.#shapes) this.#replaceShapes(frame.shapes);
    if (type === LiveFrameType.KeepAlive) return undefined;
    if (type >= LiveFrameType.Promise) return void this.#name(frame);
    const entry = this.#table.get(id);
    if (!entry?.isOpen) throw new DecodeError("MALFORMED", `part ${id} is not open`, offset);
    const { part } = entry.part;
    if (type === LiveFrameType.Item && part.kind === LiveFrameType.Promise)
      throw new DecodeError("MALFORMED", `part ${id} is a promise, and has no items`, offset);
    if (type !== LiveFrameType.Item && id !== ROOT_ID)
      entry.group.resultBytes += frame.payload.length + CHAIN_LINK_BYTES;
    const held = this.#named.length === 0 ? NONE : this.#openNamed(entry, type);
    if (type !== LiveFrameType.Item) this.#table.close(entry);
    this.#deliver(part, frame, held);
    return part;
  }

  #name(frame: LiveFrame): void {
    const { type, payload, offset } = frame;
    this.#answerBytes += payload.length;
    checkFrameSize(this.#answerBytes, this.#settings.maxBytes, offset);
    const count = this.#named.push(type === LiveFrameType.Answer ? { ...frame, payload: copyOf(payload) } : frame);
    if (count + this.#table.openCount > MAX_OPEN_PARTS + 1)
      throw new DecodeError("LIMIT", `more than ${MAX_OPEN_PARTS} parts are open at once`, offset);
  }

  /** A queued message keeps its shapes in memory, so from now on the old ones count against `maxBufferedBytes`. */
  #replaceShapes(shapes: ReceivedShapes | undefined): void {
    const byteLength = this.#shapes?.flat().reduce((sum, { length }) => sum + length + KEY_BYTES, 0) ?? 0;
    this.#lastQueuedFor?.charge(byteLength);
    this.#lastQueuedFor = undefined;
    this.#shapes = shapes;
  }

  #openNamed(
    { part: { part: holder }, group: holdersGroup }: PartEntry<IncomingPart>,
    type: LiveFrameType,
  ): PartOrAnswer[] {
    const table = this.#table;
    const group = type === LiveFrameType.Item ? new PartGroup() : holdersGroup;
    const isLazy = group.resultBytes > Math.min(EAGER_CHAIN_BYTES, this.#maxBufferedBytes / 2);
    this.#answerBytes = 0;
    return this.#named.splice(0).map((frame): PartOrAnswer => {
      const { type: kind, id, offset } = frame;
      if (kind === LiveFrameType.Answer) return frame;
      if (id === table.nextId) {
        const part = new Part(kind as PartKind, this, holder);
        return table.open({ part, arrival: arrivalOf(part, isLazy) }, group).part;
      }
      const known = table.get(id)?.part;
      if (id === ROOT_ID || known === undefined || known.part.kind !== kind)
        throw new DecodeError("MALFORMED", `there is no part ${id} of this kind`, offset);
      return known;
    });
  }

  #deliver(part: Part, message: LiveFrame, held: readonly PartOrAnswer[]): void {
    const isPlain = held.length === 0;
    const parts = isPlain ? NONE : held.flatMap((each) => ("part" in each ? each.part : []));
    if (parts.length > 0) Part.hold(parts);
    const { isOpen, isWanted } = part;
    if (isOpen) {
      const carried = isPlain ? undefined : this.#carriedOf(held);
      const carriedBytes = isPlain ? 0 : held.reduce((sum, each) => sum + memoryFor(each), 0);
      const isQueued = part.deliver({ type: message.type, message, parts, carried, carriedBytes });
      if (isQueued) this.#lastQueuedFor = part;
    }
    if (!isWanted) Part.discard(parts);
  }

  #carriedOf(held: readonly PartOrAnswer[]): () => object[] {
    return () => held.map((each) => ("part" in each ? each.arrival : (this.#decode(each, NONE).value as object)));
  }

  decode({ message, carried: carriedOf, value }: Delivery<Part>): BoxedValue | Promise<BoxedValue> {
    if (message === undefined) return { value };
    const { payload, payloadOffset, shapes } = message;
    const carried = carriedOf?.() ?? NONE;
    const opening = decodeIfLarge(payload, this.#settings, this.#revive, { carried, shapes });
    return opening?.catch((error) => Promise.reject(shifted(error, payloadOffset))) ?? this.#decode(message, carried);
  }

  #decode({ payload, payloadOffset, shapes }: Message, carried: readonly object[]): BoxedValue {
    try {
      if (this.#firstVersion === undefined)
        return decodeCompact(payload, this.#settings, true, this.#revive, { carried, shapes });
      return { value: this.#firstVersion.decodeWhole(payload, this.#settings, this.#revive, { carried, shapes }) };
    } catch (error) {
      throw shifted(error, payloadOffset);
    }
  }

  /** Lets go of the source, and returns the parts that it had not finished. */
  #stop(reason: unknown): IncomingPart[] {
    if (this.#isStopped) return [];
    this.#isStopped = true;
    this.#wake?.();
    this.#signal?.removeEventListener("abort", this.#onAbort);
    if (this.#table.openCount === 0 && reason === undefined) this.#awaitEnd();
    else this.#source.cancel(reason);
    return this.#table.clear();
  }

  /** Gives the source a moment to end by itself, since cancelling a response keeps its connection from being reused. */
  #awaitEnd(): void {
    const cancel = (): void => {
      clearTimeout(timer);
      this.#source.cancel();
    };
    const timer = setTimeout(cancel, END_WAIT_MS);
    new Promise((resolve) => resolve(this.#source.next())).then(cancel, cancel);
  }
}

/**
 * Reads what `serializeLive` wrote, and resolves with the root as soon as that has arrived. Its promises, async iterables
 * and streams deliver the rest. `T` is only a cast.
 *
 * @throws an Error with the property `status` for a Response whose status is not OK, and with `value` if its body is a live value.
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
  const readRoot = async (bytes: ChunkReader): Promise<T> => (await new LiveReader(bytes, resolved).root.read()).value;
  const response = "bodyUsed" in Object(source) ? (source as Response) : undefined;
  const body = chunkReaderOf(
    response === undefined ? source : (response.body ?? new Blob([]).stream()),
    "a Response, a ReadableStream or an async iterable of bytes",
  );
  if (response?.ok === false) throw await badStatusError(response.status, body, readRoot);
  return (await new LiveReader(body, resolved).root.read()).value;
}
