import { Refusal } from "../../../core/errors.ts";
import type { Limits, SerializeOptions } from "../../../core/options.ts";
import type { Step } from "../../../core/places.ts";
import { NO_KEYS } from "../../../values/array-keys.ts";
import { KeyCard, KeyCards } from "../../../values/key-cards.ts";
import { type Level, routeToValue } from "../../../values/paths.ts";
import { StoreWriter } from "../../../walk/partial-views.ts";
import { References } from "../../../walk/references.ts";
import { Reusable } from "../../../walk/reusable.ts";
import { writeSettingsOf } from "../../../walk/settings.ts";
import { Tag } from "../tags.ts";
import { putTagged } from "./scalars.ts";

/** What an open container is in the middle of writing. */
export enum Phase {
  Properties,
  /** The elements of a dense array. */
  Elements,
  SparseElements,
  /** The properties of an array, which come after its elements. */
  ArrayProperties,
  Entries,
  Members,
  Cause,
}

/** One level of the walker's stack: an open container and the position in it. */
export class WriteLevel implements Level {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare readonly source: object;
  declare phase: Phase;
  keys: readonly string[] = NO_KEYS;
  /** A copy of a Map's entries or a Set's members, or an Error's cause. */
  items: readonly unknown[] = NO_KEYS;
  /** A sparse array's indices. */
  indices: Iterator<number> | undefined;
  /** The position after the key, element or item that was started last. */
  index = 0;
  /** How many (key, value) pairs have been started. */
  pairCount = 0;
  /** An array's length when it was opened. */
  length = 0;
  /** The card of the key that was written last, or else of the nearest key above. */
  declare card: KeyCard;

  constructor(source: object, phase: Phase, length: number, card: KeyCard) {
    this.length = length;
    this.card = card;
    this.source = source;
    this.phase = phase;
  }

  /** The step to the current child. It is worked out on demand, which saves storing it for each child. */
  get step(): Step {
    const { phase } = this;
    const last = Math.max(this.index - 1, 0);
    if (phase === Phase.Cause) return "cause";
    if (phase === Phase.Members) return ["values", last];
    if (phase !== Phase.Entries) return this.keys.at(last) ?? last;
    return last % 2 === 0 ? ["keys", last >> 1] : routeToValue((this.items[last >> 1] as unknown[])[0], last >> 1);
  }
}

/** Options for writing V8's format. */
export interface V8SerializeOptions extends Limits, Pick<SerializeOptions, "tree" | "backingStores"> {
  /**
   * How typed arrays are written. `"host"` (the default) is what `v8.serialize` does: Buffers stay Buffers, and each view
   * has its own bytes alone. `"native"` keeps shared stores and offsets, and is what Deno KV and the bare `v8.Serializer`
   * use, but Buffers become Uint8Arrays.
   */
  views?: "host" | "native";
}

/** The state of writing one payload in V8's format. */
export class Encoder extends StoreWriter<WriteLevel> {
  /** Guesses each key from the one before, which saves converting it again. */
  readonly cards: KeyCards<KeyCard> = new KeyCards(KeyCard);
  /** The Errors whose cause is being written, if the reader may be Node 20. */
  readonly openErrors = new Set<object>();
  views: V8SerializeOptions["views"] = "host";
  /** Whether this is a message of Node's advanced IPC. Any Node or Deno may get it, and dies if it cannot read it. */
  isMessage = false;

  begin(options: V8SerializeOptions | undefined, isMessage: boolean): void {
    this.start(writeSettingsOf(options), 0);
    this.views = options?.views ?? "host";
    // Only native views can be joined, which changes the ids of later objects.
    if (this.views === "native") this.references = new References();
    this.isMessage = isMessage;
  }

  override release(): void {
    super.release();
    this.cards.tidy();
    if (this.openErrors.size > 0) this.openErrors.clear();
    encoders.giveBack(this);
  }

  /** The card of the key that was written last in the innermost level, or else of the nearest key above it. */
  get lastCard(): KeyCard {
    return this.trail.depth === 0 ? this.cards.root : this.trail.top.card;
  }

  open(source: object, phase: Phase, length: number = 0): WriteLevel {
    return this.trail.push(new WriteLevel(source, phase, length, this.lastCard));
  }

  protected writeReference(id: number, object: object): void {
    if (this.openErrors.has(object))
      throw new Refusal("UNSAFE_FOR_VERSION", "Node 20 cannot read an Error inside its own cause");
    const at = this.out.reserve(0);
    this.references?.add(at + 1, id, this.objects.size);
    this.out.offset = putTagged(this.out.view, at, Tag.Reference, id);
  }
}

export const encoders: Reusable<Encoder> = /* @__PURE__ */ new Reusable(() => new Encoder());
