import { Refusal } from "../../../core/errors.ts";
import type { WriteContext } from "../../../core/format.ts";
import type { Kind } from "../../../values/kinds.ts";
import { PayloadWriter } from "../../../walk/payload-writer.ts";
import type { Planning, Policy, StoredType, Walk } from "../../../walk/policy.ts";
import { Reusable } from "../../../walk/reusable.ts";
import type { WriteSettings } from "../../../walk/settings.ts";
import { FIRST_DECLARED_TYPE, MAGIC, STANDARD_TYPES, VERSION } from "../layout.ts";
import { Tag } from "../tags.ts";
import { BlockWriter, JOINED_MAX_CHARS } from "./blocks.ts";
import { Phase, type WriteLevel } from "./level.ts";
import { putTagged } from "./numbers.ts";
import { ShapeWriter } from "./shapes.ts";
import { SharedMemory } from "./shared-memory.ts";

/** An open Error, encoded value or view. Each has its own rules for the references inside it. */
interface Enclosure {
  readonly level: WriteLevel;
  readonly identity: object;
  /** The type of an encoded value. */
  readonly type: StoredType | undefined;
  readonly outer: Enclosure | undefined;
}

/** The state of writing one payload in the compact format. */
export class Encoder extends PayloadWriter<WriteLevel> implements Walk {
  readonly blocks: BlockWriter = new BlockWriter(this.out);
  readonly shapes: ShapeWriter = new ShapeWriter(this.out, this.blocks, this.inheritance);
  readonly memory: SharedMemory = new SharedMemory();
  policy!: Policy;
  /** Set while the Policy has yet to finish its answer for the value in hand. */
  planning: Planning | undefined;
  /** The innermost open Error, encoded value or view. */
  enclosure: Enclosure | undefined;
  /** The open enclosures that a reader can make only after their contents, by identity. Cycles to them are checked. */
  #unfinished: Map<object, Enclosure> | undefined;
  #types: Map<string, { readonly version: number; readonly id: number }> | undefined;
  #declaredTypeCount = 0;
  #standIns: Map<object, object> | undefined;

  begin(settings: WriteSettings, policy: Policy, context: WriteContext): void {
    const { out } = this;
    this.start(settings, 0);
    this.policy = policy;
    this.context = context;
    this.shapes.begin(context.shapes, settings.knownShapes);
    if (context.shapes === undefined) {
      out.u8(MAGIC);
      out.u8(VERSION);
    }
    this.blocks.open();
  }

  /** Whether all is written, once the walk has started. */
  get isFinished(): boolean {
    return this.trail.depth === 0 && this.planning === undefined;
  }

  /** Call it once the walk of `root` is over. */
  end(root: unknown): void {
    this.memory.checkHeldViews(root);
    this.blocks.close();
  }

  override release(): void {
    super.release();
    this.blocks.reset();
    this.shapes.reset();
    this.memory.reset();
    this.#declaredTypeCount = 0;
    this.planning = undefined;
    this.enclosure = this.#unfinished = this.#types = this.#standIns = this.policy = undefined as never;
    ENCODERS.giveBack(this);
  }

  /** Moves `blocks.limit` on, so that the next token can be stored without a check. */
  makeRoom(): void {
    this.watchForCycle();
    this.blocks.makeRoom();
  }

  /** Call it between two tokens that are written in one step. */
  ensureRoom(): void {
    if (this.out.offset > this.blocks.limit) this.makeRoom();
  }

  canFetch(kind: Kind): boolean {
    return this.gaps?.kinds.includes(kind) === true;
  }

  /** Whether the value in hand is a part of an Error, at any depth. */
  get isInsideError(): boolean {
    return this.enclosure?.level.plan?.isOfError === true;
  }

  /** Opens an enclosure. Without `allowsCycles`, `#checkReference` checks every reference back to it. */
  enterEnclosure(level: WriteLevel, identity: object, type: StoredType | undefined, allowsCycles: boolean): void {
    const enclosure = { level, identity, type, outer: this.enclosure };
    this.#setEnclosure(enclosure);
    if (allowsCycles) return;
    this.#unfinished ??= new Map();
    this.#unfinished.set(identity, enclosure);
  }

  leaveEnclosure(): void {
    const { identity, outer } = this.enclosure as Enclosure;
    this.#unfinished?.delete(identity);
    this.#setEnclosure(outer);
  }

  #setEnclosure(enclosure: Enclosure | undefined): void {
    this.enclosure = enclosure;
    // Writing an Error must not fail on a cycle, so `tree` is switched off inside one.
    this.isTree = this.settings.tree && !this.isInsideError;
  }

  /** Call it for each view or reference to one. It notes those that a type's `decode` gets, for `checkHeldViews`. */
  noteView(view: ArrayBufferView, index: number): void {
    const { enclosure } = this;
    if (enclosure?.type !== undefined && !this.isInsideError)
      this.memory.hold({ view, index, instance: enclosure.identity, typeName: enclosure.type.name });
  }

  protected writeReference(index: number, object: object): void {
    if (this.enclosure !== undefined) this.#checkReference(index, object, this.enclosure);
    const { out } = this;
    out.offset = putTagged(out.view, out.offset, Tag.Reference, index);
  }

  #checkReference(index: number, object: object, { level }: Enclosure): void {
    const target = this.#unfinished?.get(object);
    if (ArrayBuffer.isView(object)) this.noteView(object, index);
    if (target === undefined) return;
    if (target.type === undefined)
      throw new Refusal("UNCLONEABLE", "a field of an ArrayBuffer leads back to its view: put the ArrayBuffer first");
    // A reader can put an unfinished value into an Error later, since no `decode` depends on what that holds.
    if (level.phase === Phase.Properties) return;
    const reason = `the data of a "${target.type.name}" leads back to it, so its type needs a create function`;
    throw new Refusal("UNCLONEABLE", reason);
  }

  /** A separate identity for `store`, for when it is written without its class and properties. */
  standInFor(store: object): object {
    this.#standIns ??= new Map();
    const standIn = this.#standIns.get(store) ?? {};
    this.#standIns.set(store, standIn);
    return standIn;
  }

  /** Layout: tag, varint. */
  tagged(tag: Tag, value: number): void {
    const { out } = this;
    const at = out.reserve(0);
    out.offset = putTagged(out.view, at, tag, value);
  }

  /** The number of a type, which is declared first if it has to be. */
  idOf(type: StoredType): number {
    const { name, version } = type;
    const known = this.#types?.get(name);
    if (known?.version === version) return known.id;
    const standard = version === 1 ? STANDARD_TYPES.indexOf(name) : -1;
    const id = standard >= 0 ? standard : this.#declare(type);
    this.#types ??= new Map();
    this.#types.set(name, { version, id });
    return id;
  }

  /** Layout: tag, varint version, varint length of its name. */
  #declare({ name, version }: StoredType): number {
    if (name.length > JOINED_MAX_CHARS)
      throw new Refusal("LIMIT", `a type's name exceeds ${JOINED_MAX_CHARS} characters`);
    this.tagged(Tag.NewType, version);
    this.out.varint(name.length);
    this.blocks.addText(name, name.length);
    return FIRST_DECLARED_TYPE + this.#declaredTypeCount++;
  }
}

export const ENCODERS: Reusable<Encoder> = /* @__PURE__ */ new Reusable(() => new Encoder());
