import { Reader } from "../../bytes/reader.ts";
import { NO_READ_HOOKS, type ReadHooks } from "../../core/hooks.ts";
import { Pool } from "../../core/intrinsics.ts";
import { Inheritance } from "../../values/inheritance.ts";
import { Tag, Version } from "../tags.ts";
import type { Frame, Phase } from "./frame.ts";
import type { Lane } from "./lane.ts";
import { readIndex } from "./pool-index.ts";
import { StringReader } from "./strings.ts";

// These two are thrown to have the payload read again. No code of the caller's has run by then, so that is not noticed.
/** A store turns out to be wanted for more than the view that borrowed it from the input. */
export const STORE_IS_SHARED: unique symbol = /* @__PURE__ */ Symbol();
export const LANE_FAILED: unique symbol = /* @__PURE__ */ Symbol();

/** The parts that read one payload. It is reused, and keeps no value between payloads. */
export class Decoder {
  readonly input = new Reader();
  readonly strings: StringReader = new StringReader(this.input);
  /** `undefined` stands for the store of the view that comes next, which is made only if something refers to it. */
  readonly objects = new Pool<object | undefined>();
  /** The innermost container that the general walker has open. */
  top: Frame | undefined;
  /** Counts the lane's containers too. */
  depth = 0;
  declare readonly lane: Lane;
  /** The lane takes the values that have fewer containers around them than this. */
  laneDepth = 0;
  hooks: ReadHooks = NO_READ_HOOKS;
  /** The caller's own bytes, if Uint8Arrays may be views of them. */
  lender: Uint8Array | undefined;
  version = 0;
  maxDepth = 0;
  /** Array slots that may still be allocated ahead of their elements. */
  slotBudget = 0;
  reservedBytes = 0;
  patternChars = 0;
  readonly inheritance = new Inheritance();

  constructor(lane: Lane) {
    this.lane = lane;
  }

  reset(): void {
    this.input.reset();
    this.strings.reset();
    this.objects.reset();
    this.hooks = NO_READ_HOOKS;
    this.lender = this.top = undefined;
    this.depth = this.reservedBytes = this.patternChars = 0;
    this.inheritance.reset();
  }

  readReference(): object {
    const { items, size } = this.objects;
    const index = readIndex(this.input, "object", size);
    if (items[index] !== undefined) return items[index];
    if (this.lender !== undefined) throw STORE_IS_SHARED;
    return (items[index + 1] as Uint8Array).buffer;
  }

  /** Asks the hooks about a tag that the walker does not know. */
  delegate(tag: Tag): object {
    const at = this.input.offset - 1;
    const value = this.hooks.readClaimed(tag, this.input);
    const isStore = tag === Tag.TransferredBuffer || tag === Tag.SharedBuffer;
    if (value !== undefined) return isStore ? this.objects.add(value) : this.rememberSince14(value);
    if (tag === Tag.CryptoKey) this.input.fail("NEEDS_ASYNC", "use deserializeAsync to read a CryptoKey", at);
    return this.input.fail("MALFORMED", `invalid tag 0x${tag.toString(16)}`, at);
  }

  /** For the types that version 13 keeps out of the pool. */
  rememberSince14<T extends object>(object: T): T {
    return this.version > Version.Legacy ? this.objects.add(object) : object;
  }

  open(target: object, phase: Phase): Frame {
    if (this.depth >= this.maxDepth) this.input.fail("LIMIT", "nesting exceeds maxDepth", this.input.offset - 1);
    this.depth++;
    this.top = { target, phase, count: 0, isSparse: false, mapKey: undefined, parent: this.top };
    return this.top;
  }

  close(): void {
    this.depth--;
    this.top = (this.top as Frame).parent;
  }
}
