import { Refusal } from "../../../core/errors.ts";
import type { WriteContext } from "../../../core/format.ts";
import type { Kind } from "../../../values/kinds.ts";
import { PayloadWriter } from "../../../walk/payload-writer.ts";
import type { Policy, StoredType, Walk } from "../../../walk/policy.ts";
import type { WriteSettings } from "../../../walk/settings.ts";
import { FIRST_DECLARED_TYPE, MAGIC, STANDARD_TYPES, VERSION } from "../layout.ts";
import { Tag } from "../tags.ts";
import { BlockWriter, JOINED_MAX_CHARS } from "./blocks.ts";
import type { Frame } from "./frame.ts";
import { ShapeWriter } from "./shapes.ts";
import type { Showing, WrittenRanges } from "./written-ranges.ts";

/** The state of writing one payload in the compact format. */
export abstract class Encoder extends PayloadWriter<Frame> implements Walk {
  readonly blocks: BlockWriter = new BlockWriter(this.out);
  readonly shapes: ShapeWriter = new ShapeWriter(this.out, this.blocks, this.inheritance);
  policy!: Policy;
  /** Whether an Error is open, with no encoded value open inside it. */
  isInError = false;
  /** The open encoded values that a reader cannot make before their data, with the names of their types. */
  unfinished: Map<object, string> | undefined;
  /** By store, what its views so far have shown. */
  ranges: Map<object, WrittenRanges | Showing> | undefined;
  #typeIds: Map<string, number> | undefined;

  begin(settings: WriteSettings, policy: Policy, context: WriteContext): void {
    const { out } = this;
    this.start(settings, 0);
    this.policy = policy;
    this.context = context;
    this.shapes.begin(context.shapes);
    if (context.shapes === undefined) {
      out.u8(MAGIC);
      out.u8(VERSION);
    }
    this.blocks.open();
  }

  override release(): void {
    super.release();
    this.blocks.reset();
    this.shapes.reset();
    this.isInError = false;
    this.unfinished = this.ranges = this.#typeIds = this.policy = undefined as never;
  }

  canFetch(kind: Kind): boolean {
    return this.gaps?.kinds.includes(kind) === true;
  }

  /** A reader can put an unfinished value into an Error later, since no `decode` depends on what that holds. */
  protected writeReference(index: number, object: object): void {
    const name = this.isInError ? undefined : this.unfinished?.get(object);
    if (name !== undefined)
      throw new Refusal("UNCLONEABLE", `the data of a "${name}" leads back to it, so its type needs a create function`);
    this.tagged(Tag.Reference, index);
  }

  /** Layout: tag, varint. */
  tagged(tag: Tag, value: number): void {
    this.out.u8(tag);
    this.out.varint(value);
  }

  /** The number of a type. The first time, this declares it: tag, varint version, varint length of its name. */
  idOf({ name, version }: StoredType): number {
    const standard = version === 1 ? STANDARD_TYPES.indexOf(name) : -1;
    if (standard >= 0) return standard;
    this.#typeIds ??= new Map();
    const key = version === 1 ? name : `${name}\0${version}`;
    const known = this.#typeIds.get(key);
    if (known !== undefined) return known;
    if (name.length > JOINED_MAX_CHARS)
      throw new Refusal("LIMIT", `a type's name exceeds ${JOINED_MAX_CHARS} characters`);
    this.tagged(Tag.NewType, version);
    this.out.varint(name.length);
    this.blocks.addText(name, name.length);
    const id = FIRST_DECLARED_TYPE + this.#typeIds.size;
    this.#typeIds.set(key, id);
    return id;
  }
}
