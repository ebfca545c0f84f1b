import type { Carrier, Payload } from "../../core/format.ts";
import { NO_CONTEXT } from "../../core/format.ts";
import { merged, withMessageLimit } from "../../core/options.ts";
import type { Place } from "../../core/places.ts";
import type { ShapeSender } from "../../formats/table.ts";
import type { RichSerializeOptions } from "../../rich/rules.ts";
import type { Registry } from "../../rich/types/registry.ts";
import { registryOf } from "../../rich/types/registry.ts";
import type { RichWrite } from "../../rich/writing.ts";
import { richWriterOf } from "../../rich/writing.ts";
import { Kind } from "../../values/kinds.ts";
import { attempt } from "../../values/properties.ts";
import { Gaps } from "../../walk/gaps.ts";
import type { PartKind } from "./frames.ts";
import { mayBePart, partKindOf } from "./producers.ts";

const HOST_KINDS: readonly Kind[] = [Kind.Blob];

/** A part that a payload holds. */
export interface FoundPart {
  readonly source: object;
  readonly kind: PartKind;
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

/** Encodes the values of one stream. */
export class ItemWriter {
  readonly #write: RichWrite;
  readonly #search: RichWrite;
  readonly #registry: Registry;
  readonly #shapes: ShapeSender;

  /** `options` are resolved. */
  constructor(options: RichSerializeOptions, shapes: ShapeSender) {
    const types = registryOf(options.types ?? {});
    this.#registry = types;
    this.#shapes = shapes;
    // A response usually leaves our hands, so it shows no file names unless the caller says so.
    this.#write = richWriterOf(withMessageLimit(merged(options, { types, stacks: options.stacks ?? false })) as object);
    this.#search = richWriterOf({ types: types as never, unregistered: "plain", onUncloneable: () => undefined });
  }

  /** Captures `value` at once. If that fails, its parts go to `onLost`. */
  write(value: unknown, onLost: (parts: readonly FoundPart[]) => void): Item {
    const carrier = new PartCarrier(this.#registry);
    const gaps = new Gaps(HOST_KINDS);
    try {
      const payload = this.#write(value, { carrier, objection: undefined, shapes: this.#shapes }, gaps);
      return { payload: gaps.isEmpty ? payload : gaps.fill(payload), parts: carrier.parts };
    } catch (error) {
      onLost([...carrier.parts, ...this.partsOf(value)]);
      throw error;
    }
  }

  /** The parts of a value that is not being sent, whatever else it holds. Writing it is the way to find them. */
  partsOf(value: unknown): readonly FoundPart[] {
    const carrier = new PartCarrier(this.#registry);
    attempt(() => this.#search(value, { ...NO_CONTEXT, carrier }, new Gaps(HOST_KINDS)).release());
    return carrier.parts;
  }
}
