import { finish } from "../../bytes/memory.ts";
import type { Carrier, Payload } from "../../core/format.ts";
import { merged, NO_OPTIONS, withMessageLimit } from "../../core/options.ts";
import type { Place } from "../../core/places.ts";
import { knownShapesOf, type ShapeSender } from "../../formats/compact.ts";
import type { RichSerializeOptions } from "../../rich/rules.ts";
import { registryOf } from "../../rich/types/registry.ts";
import { finderOf, isError, type TypeFinder } from "../../rich/types/type-finder.ts";
import { type RichWrite, richWriterOf } from "../../rich/writing.ts";
import { Kind } from "../../values/kinds.ts";
import { isObject } from "../../values/properties.ts";
import { Gaps } from "../../walk/gaps.ts";
import type { PartKind } from "./frames.ts";
import { isMask, LateAnswer, Masker, maskOf } from "./masks.ts";
import { mayBePart, type PartSource, partKindOf } from "./producers.ts";

/** The kinds whose contents an item waits for. */
const AWAITED_KINDS: readonly Kind[] = [Kind.Blob];

/** A part that a payload holds. */
export interface FoundPart extends PartSource {
  readonly place: Place;
}

/** A late answer of `onError` that a payload holds. It is sent in a frame ahead of that payload, once it has its `bytes`. */
interface FoundAnswer {
  readonly late: LateAnswer;
  bytes?: Uint8Array;
}

export interface EncodedValue {
  /** A promise if the bytes of a Blob, or an answer of `onError`, must be waited for. */
  readonly payload: Payload | Promise<Payload>;
  /** The payload refers to each of these by its index. */
  readonly held: readonly (FoundPart | FoundAnswer)[];
  readonly parts: readonly FoundPart[];
}

/** Picks out the parts and the late answers of one item. */
class PartCarrier implements Carrier {
  readonly held: (FoundPart | FoundAnswer)[] = [];
  readonly parts: FoundPart[] = [];
  readonly wants = mayBePart;
  // A stream inside an Error is the socket or response that failed, and must not be drained.
  readonly reachesIntoErrors = false;
  readonly #types: TypeFinder;

  constructor(types: TypeFinder) {
    this.#types = types;
  }

  carries(object: object): boolean {
    return (
      object instanceof LateAnswer ||
      (partKindOf(object) !== undefined && this.#types.registeredOf(object) === undefined)
    );
  }

  add(source: object, place: Place): number {
    if (source instanceof LateAnswer) return this.held.push({ late: source }) - 1;
    const part = { source, kind: partKindOf(source) as PartKind, place };
    this.parts.push(part);
    return this.held.push(part) - 1;
  }
}

/** Where a value comes from, which decides the rules by which it is written. */
export enum Provenance {
  /** The root, or what a part has delivered. */
  Item,
  /** An instance of a registered class that a part has thrown. */
  Thrown,
  /** What `onError` has returned, in which nothing is masked. */
  Answer,
  /** A mask. It is written with default options, since the caller's limits and rules may be what caused the failure. */
  Mask,
}

/** Encodes the values of one stream. */
export class ItemWriter {
  readonly types: TypeFinder;
  readonly masker: Masker;
  readonly #options: RichSerializeOptions;
  readonly #write: RichWrite;
  readonly #shapes: ShapeSender;

  /** `options` are resolved. `onAnswer` hears each answer of `onError`, whose promises may never be sent. */
  constructor(
    options: RichSerializeOptions & { onError?: (error: unknown) => unknown },
    shapes: ShapeSender,
    onAnswer: (answer: unknown) => void,
  ) {
    this.types = finderOf(options.types && registryOf(options.types));
    this.masker = new Masker(this.types, options.onError, onAnswer);
    this.#shapes = shapes;
    // Stacks are off by default, since a response usually goes to strangers and a stack shows file names.
    this.#options = withMessageLimit(
      merged(options, {
        types: this.types.registry,
        shapes: knownShapesOf(options.shapes),
        stacks: options.stacks ?? false,
      }),
    ) as object;
    this.#write = this.#maskingWriterOf(this.#options);
  }

  /** A Proxy of an Error counts as uncloneable. It is kept from `onUncloneable`, whose answer would be sent unmasked. */
  #maskingWriterOf(options: RichSerializeOptions): RichWrite {
    const ask = options.onUncloneable;
    if (ask === undefined) return richWriterOf(options, this.masker);
    const onUncloneable: typeof ask = (value, path) => (isObject(value) && isError(value) ? value : ask(value, path));
    return richWriterOf(merged(options, { onUncloneable }), this.masker);
  }

  #writerFor(provenance: Provenance): RichWrite {
    if (provenance === Provenance.Item) return this.#write;
    if (provenance === Provenance.Mask) return richWriterOf(NO_OPTIONS);
    // An error gets through even where items are held to `exact`.
    const options = merged(this.#options, { exact: false });
    return provenance === Provenance.Thrown ? this.#maskingWriterOf(options) : richWriterOf(options);
  }

  /** Captures `value` at once. If that fails, the parts that were met go to `onLost`. */
  write(value: unknown, provenance: Provenance, onLost: (parts: readonly FoundPart[]) => void): EncodedValue {
    const carrier = new PartCarrier(this.types);
    const gaps = new Gaps(AWAITED_KINDS);
    try {
      const payload = this.#writerFor(provenance)(value, { carrier, objection: undefined, shapes: this.#shapes }, gaps);
      const { held, parts } = carrier;
      const isWhole = gaps.isEmpty && held.length === parts.length;
      return { payload: isWhole ? payload : this.#complete(gaps.fill(payload), held), held, parts };
    } catch (error) {
      onLost(carrier.parts);
      throw error;
    }
  }

  async #complete(filling: Promise<Payload>, held: EncodedValue["held"]): Promise<Payload> {
    const payload = await filling;
    for (const each of held) if ("late" in each) each.bytes = this.#bytesOf(await each.late.answer);
    return payload;
  }

  #bytesOf(answer: unknown): Uint8Array {
    const context = { carrier: undefined, objection: undefined, shapes: this.#shapes };
    try {
      return finish(this.#writerFor(isMask(answer) ? Provenance.Mask : Provenance.Answer)(answer, context));
    } catch (error) {
      return finish(this.#writerFor(Provenance.Mask)(maskOf(error), context));
    }
  }
}
