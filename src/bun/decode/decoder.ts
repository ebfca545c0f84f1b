import { Reader } from "../../bytes/reader.ts";
import type { DeserializeOptions, FOREIGN } from "../../core/options.ts";
import { Tag, Version } from "../tags.ts";
import { Frame, type Phase } from "./frame.ts";
import { StringReader } from "./strings.ts";

/** How ports and async values take part in the walk: reads the body of a tag, or returns `undefined`. */
export type ForeignReader = (input: Reader, tag: Tag) => object | undefined;

export interface DecodeOptions extends DeserializeOptions {
  [FOREIGN]?: ForeignReader;
}

/** How rich mode takes part in the walk. */
export interface DecodePlugin {
  /** Hears of each container once it is full. */
  closed?(container: object): void;
  /** Reads the body of the annex, and returns the finished value. */
  readAnnex?(root: unknown, annexVersion: number): unknown;
}

const NO_PLUGIN: DecodePlugin = {};

/** The part of the walker that is costly to make, and is reused between calls. */
export class Scratch {
  readonly input = new Reader();
  readonly strings: StringReader = new StringReader(this.input);
}

/** The walker's state for one payload. */
export class Decoder {
  readonly input: Reader;
  readonly strings: StringReader;
  readonly objects: object[] = [];
  plugin = NO_PLUGIN;
  foreign: ForeignReader | undefined = undefined;
  version = 0;
  maxDepth = 0;
  /** The innermost open container. */
  frame: Frame | undefined = undefined;
  /** Array slots that may still be allocated ahead of their elements. */
  slotBudget = 0;
  reservedBytes = 0;
  patternChars = 0;
  /** Whether runs of numbers are read in one step. The inspector wants to see each. */
  readsRuns = true;

  constructor(scratch: Scratch) {
    this.input = scratch.input;
    this.strings = scratch.strings;
  }

  readReference(): object {
    return this.objects[this.input.index("object", this.objects.length)];
  }

  /** Asks the foreign reader about a tag that the walker does not know. */
  delegate(tag: Tag): object {
    const at = this.input.offset - 1;
    const value = this.foreign?.(this.input, tag);
    const isStore = tag === Tag.TransferredBuffer || tag === Tag.SharedBuffer;
    if (value !== undefined) return isStore ? this.remember(value) : this.rememberSince14(value);
    if (tag === Tag.CryptoKey) this.input.fail("NEEDS_ASYNC", "use deserializeAsync to read a CryptoKey", at);
    return this.input.fail("MALFORMED", `invalid tag 0x${tag.toString(16)}`, at);
  }

  remember<T extends object>(object: T): T {
    this.objects.push(object);
    return object;
  }

  /** For the types that version 13 keeps out of the pool. */
  rememberSince14<T extends object>(object: T): T {
    return this.version > Version.Legacy ? this.remember(object) : object;
  }

  open<T extends object>(target: T, phase: Phase): T {
    const frame = new Frame(this.frame, target, phase);
    if (frame.depth > this.maxDepth) this.input.fail("LIMIT", "nesting exceeds maxDepth", this.input.offset - 1);
    this.frame = frame;
    return target;
  }

  close(frame: Frame): void {
    this.frame = frame.parent;
    this.plugin.closed?.(frame.target);
  }
}
