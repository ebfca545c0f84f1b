import type { Carrier, Payload } from "../../core/format.ts";
import { merged, NO_OPTIONS, withMessageLimit } from "../../core/options.ts";
import type { Place } from "../../core/places.ts";
import type { ShapeSender } from "../../formats/table.ts";
import type { RichSerializeOptions } from "../../rich/rules.ts";
import type { Registry } from "../../rich/types/registry.ts";
import { registryOf } from "../../rich/types/registry.ts";
import type { RichWrite } from "../../rich/writing.ts";
import { richWriterOf } from "../../rich/writing.ts";
import { Kind } from "../../values/kinds.ts";
import { Gaps } from "../../walk/gaps.ts";
import type { PartKind } from "./frames.ts";
import { screened } from "./masks.ts";
import { mayBePart, partKindOf } from "./producers.ts";
import type { Source } from "./strays.ts";

const HOST_KINDS: readonly Kind[] = [Kind.Blob];

/** A part that a payload holds. */
export interface FoundPart extends Source {
  readonly place: Place;
}

export interface Item {
  /** A promise if the bytes of a Blob must be read first. */
  readonly payload: Payload | Promise<Payload>;
  readonly parts: readonly FoundPart[];
}

/** Picks out the parts of one item. The payload refers to each by its index in `parts`. */
class PartCarrier implements Carrier {
  readonly parts: FoundPart[] = [];
  readonly wants = mayBePart;
  // A stream inside an Error is the socket or response that failed, and must not be drained.
  readonly reachesIntoErrors = false;
  readonly #registry: Registry;

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  carries(object: object): boolean {
    return partKindOf(object) !== undefined && this.#registry.of(object) === undefined;
  }

  add(source: object, place: Place): number {
    return this.parts.push({ source, kind: partKindOf(source) as PartKind, place }) - 1;
  }
}

/** What a value is, as far as the rules for writing it go. */
export enum Content {
  Item,
  /** What a part has thrown, in which all that is not registered is masked. */
  Thrown,
  /** What `onError` has returned. */
  Answer,
  /** A mask, for which the caller's limits and rules do not hold, since they may be the very reason for it. */
  Mask,
}

/** Encodes the values of one stream. */
export class ItemWriter {
  readonly registry: Registry;
  readonly #options: RichSerializeOptions;
  readonly #write: RichWrite;
  readonly #shapes: ShapeSender;

  /** `options` are resolved. */
  constructor(options: RichSerializeOptions, shapes: ShapeSender) {
    this.registry = registryOf(options.types ?? {});
    this.#shapes = shapes;
    // A response usually leaves our hands, so it shows no file names unless the caller says so.
    this.#options = withMessageLimit(
      merged(options, { types: this.registry, stacks: options.stacks ?? false }),
    ) as object;
    this.#write = richWriterOf(this.#options);
  }

  #writerFor(content: Content): RichWrite {
    if (content === Content.Item) return this.#write;
    if (content === Content.Mask) return richWriterOf(NO_OPTIONS);
    // An error gets through even where items are held to `exact`.
    const options = merged(this.#options, { exact: false });
    return richWriterOf(options, content === Content.Thrown ? (thrown) => screened(thrown, this.registry) : undefined);
  }

  /** Captures `value` at once. If that fails, the parts that were met go to `onLost`. */
  write(value: unknown, content: Content, onLost: (parts: readonly FoundPart[]) => void): Item {
    const carrier = new PartCarrier(this.registry);
    const gaps = new Gaps(HOST_KINDS);
    try {
      const payload = this.#writerFor(content)(value, { carrier, objection: undefined, shapes: this.#shapes }, gaps);
      return { payload: gaps.isEmpty ? payload : gaps.fill(payload), parts: carrier.parts };
    } catch (error) {
      onLost(carrier.parts);
      throw error;
    }
  }
}
