import { Writer } from "../bytes/writer.ts";
import { Refusal } from "../core/errors.ts";
import { NO_CONTEXT, type Payload, type WriteContext } from "../core/format.ts";
import { ObjectPool } from "../values/identity.ts";
import { Inheritance } from "../values/inheritance.ts";
import type { Kind } from "../values/kinds.ts";
import { type Level, located, ROOT, Trail } from "../values/paths.ts";
import { isTrimmed, joinsViews, type ViewFacts } from "../values/views.ts";
import type { Gaps } from "./gaps.ts";
import { Reservations, TOO_MUCH_RESERVED } from "./reservations.ts";
import { type WriteSettings, writeSettingsOf } from "./settings.ts";

/**
 * A payload from the start of the walk until it is assembled: what the writers of all formats keep and check.
 * It is reused, and keeps no value between payloads.
 */
export abstract class PayloadWriter<L extends Level> implements Payload {
  hasEnvelope = false;
  readonly out = new Writer();
  readonly objects = new ObjectPool();
  readonly inheritance = new Inheritance();
  /** The containers that the walker has open. */
  readonly trail = new Trail<L>();
  settings: WriteSettings = writeSettingsOf();
  /** Whether plain data that occurs twice is written twice. */
  isTree = false;
  /** Set if the caller can wait for Blobs and keys. */
  gaps: Gaps | undefined;
  context: WriteContext = NO_CONTEXT;
  readonly #reservations = new Reservations();
  /** The size of the output at which to look for a cycle again. */
  #nextCycleCheck = 0;

  /** The output starts at `offset` in the scratch buffer. */
  protected start(settings: WriteSettings, offset: number): void {
    this.settings = settings;
    this.isTree = settings.tree;
    this.out.begin(offset, settings.maxBytes);
    this.trail.begin(settings.maxDepth);
    this.#nextCycleCheck = 0;
    if (settings.tree) this.objects.allowSkips();
  }

  /** Writes the format's reference to `object`, which has `index` in the pool. */
  protected abstract writeReference(index: number, object: object): void;

  /**
   * Pools a new object and returns `true`, or writes a reference to a known one and returns `false`.
   * In a tree, an object that `mayRepeat` is only counted, so it is written again if it comes again.
   */
  enter(object: object, mayRepeat: boolean): boolean {
    const { isTree } = this;
    if (isTree === true && mayRepeat) {
      this.objects.skip();
      return true;
    }
    const index = this.objects.intern(object);
    if (index < 0) return true;
    // Refuse a reference that closes a cycle. The reader would get the cycle, with the plain data on it duplicated.
    if (isTree === true) this.trail.checkForCycle(object);
    this.writeReference(index, object);
    return false;
  }

  /** Whether `object` travels beside the bytes. */
  isCarried(object: object, kind: Kind): boolean {
    return this.context.carrier?.carries(object, kind) === true;
  }

  isWritten(object: object): boolean {
    return this.objects.indexOf(object) >= 0;
  }

  /**
   * Whether `view` gets a store with only its own bytes. Under the default rule, such stores are joined later where they
   * overlap, unless the payload has all of the ArrayBuffer already.
   */
  isCutOut(view: object, facts: ViewFacts): boolean {
    const { backingStores } = this.settings;
    return isTrimmed(view, facts, backingStores) && !(joinsViews(backingStores) && this.isWritten(facts.store));
  }

  /** Counts a resizable buffer against the payload's budget. */
  reserveAddressSpace(maxByteLength: number): void {
    if (!this.#reservations.add(maxByteLength)) throw new Refusal("LIMIT", TOO_MUCH_RESERVED);
  }

  /** In a tree, a cycle shows only as output without end. Looking each time the output has doubled takes linear time. */
  watchForCycle(): void {
    if (!this.settings.tree || this.out.byteLength <= this.#nextCycleCheck) return;
    this.#nextCycleCheck = 2 * this.out.byteLength;
    this.trail.checkForCycle();
  }

  /** Turns a Refusal from the walk into a DataCloneError with its path. Other errors pass unchanged. */
  explain(error: unknown): unknown {
    // In a tree, a cycle may be the real reason for hitting a limit.
    const cycle = this.settings.tree && error instanceof Refusal ? this.trail.cutAtCycle() : undefined;
    return located(cycle ?? error, this.trail.place());
  }

  /** Releases a payload whose walk ran into `error`, and returns the error to throw. */
  abandon(error: unknown): unknown {
    const explained = this.explain(error);
    this.release();
    return explained;
  }

  /** Finishes and checks whatever depends on the final size, and returns that size. */
  protected complete(): number {
    return this.out.measure();
  }

  measure(): number {
    try {
      return this.complete();
    } catch (error) {
      throw located(error, ROOT);
    }
  }

  copyTo(target: Uint8Array, offset: number): void {
    this.out.copyTo(target, offset);
  }

  release(): void {
    this.out.reset();
    this.objects.reset();
    this.trail.reset();
    this.inheritance.reset();
    this.#reservations.reset();
    this.context = NO_CONTEXT;
    this.gaps = undefined;
  }
}
