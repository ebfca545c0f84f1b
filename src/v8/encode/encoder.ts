import { Writer } from "../../bytes/writer.ts";
import { Refusal } from "../../core/errors.ts";
import type { Step } from "../../core/hooks.ts";
import {
  choiceOption,
  type Limits,
  limitOption,
  MAX_BYTES,
  MAX_DEPTH,
  type SerializeOptions,
  STORE_RULES,
} from "../../core/options.ts";
import { NO_KEYS } from "../../values/array-keys.ts";
import { ObjectPool } from "../../values/identity.ts";
import { type Level, ROOT, Trail } from "../../values/paths.ts";
import type { Shape } from "../../values/shapes.ts";
import { Tag } from "../tags.ts";
import type { Lane } from "./lane.ts";
import { writeTagged } from "./scalars.ts";

/** Options for writing V8's format. */
export interface V8SerializeOptions extends Limits, Pick<SerializeOptions, "tree" | "backingStores"> {
  /**
   * How typed arrays are written. `"host"` (the default) is what `v8.serialize` does: Buffers stay Buffers, and each view
   * has its own bytes alone. `"native"` keeps shared stores and offsets, and is what Deno KV and the bare `v8.Serializer`
   * use, but Buffers become Uint8Arrays.
   */
  views?: "host" | "native";
}

/** What an open container is in the middle of writing. */
export enum Phase {
  Properties,
  Elements,
  SparseElements,
  /** The properties of an array, which come after its elements. */
  ArrayProperties,
  Entries,
  Members,
  Cause,
}

/** One level of the walker's stack: an open container and the position in it. */
export class Frame implements Level {
  readonly source: object;
  phase: Phase;
  step: Step = 0;
  keys: readonly string[] = NO_KEYS;
  /** A copy of a Map's keys and values in turn, a Set's members, or an Error's cause. */
  items: readonly unknown[] = NO_KEYS;
  /** A sparse array's indices. */
  indices: Iterator<number> | undefined;
  /** How many keys, elements or items have been started. */
  index = 0;
  /** How many (key, value) pairs have been started. */
  pairCount = 0;
  /** An array's length when it was opened. */
  length = 0;
  /** For the fast lane: the shape of the key before, or else above. */
  shape: Shape | undefined;

  constructor(source: object, phase: Phase) {
    this.source = source;
    this.phase = phase;
  }
}

/** The parts that write one payload. It is reused, and keeps no value between payloads. */
export class Encoder {
  readonly out = new Writer();
  readonly objects = new ObjectPool();
  readonly trail = new Trail<Frame>();
  /** The Errors whose cause is being written, if the reader may be Node 20. */
  readonly openErrors = new Set<object>();
  lane: Lane | undefined;
  isTree = false;
  views: V8SerializeOptions["views"] = "host";
  backingStores: SerializeOptions["backingStores"];
  /** Whether this is a message of Node's advanced IPC, whose reader may be any Node or Deno and dies of what it cannot read. */
  isMessage = false;
  reservedBytes = 0;

  begin(options: V8SerializeOptions, isMessage: boolean): void {
    this.out.begin(0, limitOption("maxBytes", options.maxBytes, MAX_BYTES));
    this.trail.begin(ROOT, limitOption("maxDepth", options.maxDepth, MAX_DEPTH));
    this.isTree = choiceOption("tree", options.tree, [false, true]);
    this.views = choiceOption("views", options.views, ["host", "native"] as const);
    this.backingStores = choiceOption("backingStores", options.backingStores, STORE_RULES);
    this.isMessage = isMessage;
    this.reservedBytes = 0;
    if (this.isTree) this.objects.allowGaps();
  }

  reset(): void {
    this.out.reset();
    this.objects.reset();
    this.trail.reset();
    if (this.openErrors.size > 0) this.openErrors.clear();
  }

  /**
   * Gives a new object its id and returns `true`, or writes a reference to a known one.
   * In a tree, plain data (`isData`) is only counted, so a repeat is written again.
   */
  enter(value: object, isData: boolean): boolean {
    if (this.isTree && isData) {
      this.objects.skip();
      return true;
    }
    const id = this.objects.intern(value);
    if (id < 0) return true;
    if (this.isTree) this.trail.checkForCycle(value);
    if (this.openErrors.has(value))
      throw new Refusal("UNSAFE_FOR_VERSION", "Node 20 cannot read an Error inside its own cause");
    writeTagged(this.out, Tag.Reference, id);
    return false;
  }
}
