import type { Payload } from "../../core/format.ts";
import { NO_OPTIONS, withMessageLimit } from "../../core/options.ts";
import { encode } from "../../formats/bun/encode/payload.ts";
import { Gaps } from "../../formats/bun/host/serialize.ts";
import { checkOptions } from "../../formats/codec.ts";
import type { RichSerializeOptions } from "../../rich/format.ts";
import { type Rules, rulesOf } from "../../rich/policy.ts";
import { attempt } from "../../rich/snapshot.ts";
import { finderOf, type TypeFinder } from "../../rich/type-finder.ts";
import { Writing } from "../../rich/writing.ts";
import { Kind } from "../../values/kinds.ts";
import { type FoundPart, ItemHooks } from "./item-hooks.ts";
import { refuseCodec } from "./options.ts";

/** What a response may show of an Error, unless the caller says otherwise. */
const DISCREET = { stacks: false, redact: true };
const HOST_KINDS: readonly Kind[] = [Kind.Blob];

export interface Item {
  /** A promise if the bytes of a Blob must be read first. */
  readonly payload: Payload | Promise<Payload>;
  readonly parts: readonly FoundPart[];
}

/** Encodes the values of one stream. */
export class ItemWriter {
  readonly #options: RichSerializeOptions;
  readonly #types: TypeFinder;
  readonly #rules: Rules;

  constructor({ types, ...options }: RichSerializeOptions & { types?: object }) {
    refuseCodec(options);
    checkOptions(options);
    this.#options = withMessageLimit(options);
    this.#types = finderOf(types);
    this.#rules = rulesOf(DISCREET, options);
  }

  /** Captures `value` at once. If that fails, its parts go to `onLost`. */
  write(value: unknown, onLost: (parts: readonly FoundPart[]) => void): Item {
    // A stream's chunks are often slices of one large buffer.
    const options: RichSerializeOptions = ArrayBuffer.isView(value)
      ? { ...this.#options, backingStores: this.#options.backingStores ?? "trim" }
      : this.#options;
    const gaps = new Gaps(HOST_KINDS, options);
    const hooks = new ItemHooks(new Writing(this.#types, this.#rules, options, gaps));
    try {
      const payload = encode(value, options, hooks);
      return { payload: gaps.hasLaterWork() ? gaps.fill(payload) : payload, parts: hooks.parts };
    } catch (error) {
      onLost([...hooks.parts, ...this.partsOf(value)]);
      throw error;
    }
  }

  /** The parts of a value that is not being sent, whatever else it holds. Writing it is the way to find them. */
  partsOf(value: unknown): readonly FoundPart[] {
    const rules = rulesOf({}, { onUncloneable: () => undefined });
    const hooks = new ItemHooks(new Writing(this.#types, rules, NO_OPTIONS, new Gaps(HOST_KINDS, NO_OPTIONS)));
    attempt(() => encode(value, NO_OPTIONS, hooks).release());
    return hooks.parts;
  }
}
