import { lengthOf } from "../../../bytes/text.ts";
import { textInput } from "../../../bytes/text-input.ts";
import { type KnownShapes, NO_CONTEXT, type ReadContext, type ShapeName } from "../../../core/format.ts";
import { Pool } from "../../../core/intrinsics.ts";
import type { KeyParts } from "../../../values/keys.ts";
import { PayloadReader } from "../../../walk/payload-reader.ts";
import { cycleWithoutCreate, type Revival, type Revive, type StoredType } from "../../../walk/policy.ts";
import type { ReadSettings } from "../../../walk/settings.ts";
import {
  FIRST_DECLARED_TYPE,
  KNOWN_SHAPES_VERSION,
  MAX_BLOCK_CHARS,
  MAX_SENT_SHAPES,
  SHAPE_MAX_KEYS,
  STANDARD_TYPES,
} from "../layout.ts";
import { TextEncoding } from "../tags.ts";
import { type KeyList, keptKeyListOf, keyListIn } from "./key-lists.ts";
import { newLevel, Phase, type ReadLevel, type ReadShape, Special } from "./level.ts";
import { Replacements } from "./replacements.ts";
import type { Member } from "./shared-store.ts";

/** Leaves, compounds and long strings have levels but are not nesting, so they may pass `maxDepth` by this many. */
const LEAF_LEVELS = 4;
/** What `peek` returns once the input has reached `stop`. */
const NO_TAG = 0xff;

interface KnownType extends StoredType {
  /** Caches the last answer of `revive` for this type, with the arguments that it depends on. */
  last: { readonly isEncoded: boolean; readonly base: object; readonly revival: Revival | undefined } | undefined;
}

const NO_LEVEL: ReadLevel = /* @__PURE__ */ newLevel({}, Phase.OneValue, 0);

const STANDARD: readonly StoredType[] = /* @__PURE__ */ STANDARD_TYPES.map((name) => ({ name, version: 1 }));

/**
 * The state of reading one payload in the compact format. Its input ends where the tokens of the open block do. In its
 * pool of objects, `undefined` stands for a compound whose parts are still being read, and a Special for a value that its
 * restorer is yet to make.
 */
export class Decoder extends PayloadReader<unknown> {
  /** The innermost open level. The outermost is that of the root, which is no container. */
  top: ReadLevel = NO_LEVEL;
  depth = 0;
  /** The walker starts no token from this offset on. */
  stop = 0;
  context: ReadContext = NO_CONTEXT;
  revive!: Revive;
  /** A message of a connection has no head, and counts as the newest. */
  version: number = KNOWN_SHAPES_VERSION;
  #knownShapes: KnownShapes | undefined;
  /** Where the open block ends, and where all the input does. */
  blockEnd = 0;
  inputEnd = 0;
  #text = "";
  #textAt = 0;
  /** Whether the last token has announced bytes that follow the block. */
  wantsData = false;
  /** A key that must be imported before the walk can go on. */
  awaitedKey: KeyParts | undefined;
  /**
   * Whether the reader is inside an Error, and not inside a value within it that a restorer will finish. Only there may
   * a reference name an unfinished value, since it can be replaced at the end of the payload.
   */
  isInError = false;
  /** How many Specials there are among the objects. */
  unfinishedCount = 0;
  readonly replacements: Replacements = new Replacements();
  /** The stores that views share, by the numbers of those views. */
  members: Map<number, Member> | undefined;
  readonly #shapes = new Pool<ReadShape>();
  #firstOwnShape = 0;
  #sharedShapes: Map<number, ReadShape> | undefined;
  #types: Map<number, KnownType> | undefined;
  #declaredTypeCount = 0;

  override begin(bytes: Uint8Array, settings: ReadSettings, isWhole: boolean): void {
    super.begin(bytes, settings, isWhole);
    this.version = KNOWN_SHAPES_VERSION;
    this.#knownShapes = settings.knownShapes;
  }

  /** Call it after `begin`. */
  start(revive: Revive, context: ReadContext): void {
    this.revive = revive;
    this.context = context;
    this.#firstOwnShape = context.shapes === undefined ? 0 : MAX_SENT_SHAPES;
    this.inputEnd = this.input.end;
    this.top = newLevel({ value: undefined }, Phase.OneValue, 1);
    this.depth = 1;
  }

  override reset(): void {
    super.reset();
    this.top = NO_LEVEL;
    this.replacements.reset();
    this.#shapes.reset();
    this.context = NO_CONTEXT;
    this.#text = "";
    this.depth = this.#textAt = this.blockEnd = this.unfinishedCount = this.#declaredTypeCount = 0;
    this.wantsData = this.isInError = false;
    this.awaitedKey = this.members = this.#knownShapes = undefined;
    this.#sharedShapes = this.#types = this.revive = undefined as never;
  }

  get isFinished(): boolean {
    return this.depth === 1 && this.top.index === 1;
  }

  /** Throws if another level would exceed `maxDepth` by more than `allowance`. */
  checkDepth(allowance: number): void {
    if (this.depth > this.maxDepth + allowance) this.failTooDeep();
  }

  /** `isLeaf` marks a level that is not a container, and so may go a little past `maxDepth`. */
  push(level: ReadLevel, isLeaf: boolean): ReadLevel {
    this.checkDepth(isLeaf ? LEAF_LEVELS : 0);
    level.parent = this.top;
    this.top = level;
    this.depth++;
    return level;
  }

  /** Gives a container its number and its place on the stack, and returns it. */
  open(level: ReadLevel): object {
    return this.objects.add(this.push(level, false).target);
  }

  pop(): void {
    this.top = this.top.parent as ReadLevel;
    this.depth--;
  }

  /** The next tag, without taking it. */
  peek(): number {
    const { input } = this;
    return input.offset < this.stop ? input.view.getUint8(input.offset) : NO_TAG;
  }

  /** Where a value starts, as an offset in the input. That is below 0 if it started in an earlier piece. */
  startOf({ start }: Special): number {
    return start - this.base;
  }

  malformed(reason: string, at: number = this.input.offset - 1): never {
    return this.input.fail("MALFORMED", reason, at);
  }

  /** Moves the input to what follows the open block, all of which must have been used. */
  leaveBlock(): void {
    const { input } = this;
    if (input.offset < input.end || this.#textAt < this.#text.length)
      this.malformed("a block holds more than its values use", input.offset);
    input.offset = this.blockEnd;
    input.end = this.inputEnd;
  }

  /** Reads the text of the block at the input, and leaves the input at its first token. */
  enterBlock(): void {
    const { input } = this;
    const tokenBytes = input.view.getUint16(input.take(2), true);
    const start = input.take(tokenBytes || this.malformed("a block is empty", input.offset - 2));
    const head = input.varint();
    const byteLength = Math.floor(head / 4);
    const encoding: TextEncoding = head % 4;
    const isValid = encoding < TextEncoding.Utf16 || (encoding === TextEncoding.Utf16 && byteLength % 2 === 0);
    if (!isValid || byteLength > 3 * MAX_BLOCK_CHARS) this.malformed("invalid text in a block", start + tokenBytes);
    this.#text = byteLength === 0 ? "" : readBlockText(input.bytes, input.take(byteLength), input.offset, encoding);
    if (this.#text.length > MAX_BLOCK_CHARS) this.malformed("a block has too much text", start + tokenBytes);
    this.#textAt = 0;
    this.blockEnd = input.offset;
    input.offset = start;
    input.end = start + tokenBytes;
  }

  /** The next `length` characters of the block's text. */
  text(length: number): string {
    const from = this.#textAt;
    const text = this.#text;
    if (length > lengthOf(text) - from) this.malformed("a string runs past the text of its block");
    this.#textAt = from + length;
    return String.prototype.slice.call(text, from, from + length);
  }

  /** Layout: `u8` count, and the `u8` length of each key. */
  readNewShape(): ReadShape {
    const { input } = this;
    const count = input.choice("number of keys", SHAPE_MAX_KEYS);
    const at = input.take(count);
    let length = 0;
    for (let i = 0; i < count; i++) length += input.bytes[at + i];
    return this.#shapes.add(this.#shapeOf(keyListIn(this.text(length), input.bytes, at, count)));
  }

  /** Layout: `u8` count, `u32` hash. */
  readKnownShape(): ReadShape {
    const { input } = this;
    const at = input.offset - 1;
    if (this.version < KNOWN_SHAPES_VERSION) this.malformed("a token KnownShape is in a payload of version 1");
    const length = input.choice("number of keys", SHAPE_MAX_KEYS);
    return this.#shapes.add(this.#shapeOf(this.#knownList(input.i32(), length, at)));
  }

  #knownList(hash: number, length: number, at: number): KeyList {
    const keys = this.#knownShapes?.find(hash, length);
    if (keys !== undefined) return keptKeyListOf(keys);
    const name = (hash >>> 0).toString(16).padStart(8, "0");
    const reason = `pass the writer's shapes: this reader lacks the list of ${length} keys with the hash ${name}`;
    return this.input.fail("UNKNOWN_SHAPE", reason, at);
  }

  #shapeOf({ keys, isUsual, blanks }: KeyList): ReadShape {
    const isPlain = isUsual && this.inheritance.addsNoneOf(keys);
    return { keys, texts: blanks.slice(), isPlain, plainPrototype: undefined };
  }

  shapeAt(id: number): ReadShape {
    const index = id - this.#firstOwnShape;
    return index >= 0 && index < this.#shapes.size ? this.#shapes.items[index] : this.#sharedShapeAt(id);
  }

  #sharedShapeAt(id: number): ReadShape {
    this.#sharedShapes ??= new Map();
    const known = this.#sharedShapes.get(id);
    if (known !== undefined) return known;
    const entry = this.context.shapes?.at(id) ?? this.malformed(`shape #${id} has not been declared`);
    const { hash, length } = entry as ShapeName;
    const shape = this.#shapeOf(
      Array.isArray(entry) ? keptKeyListOf(entry) : this.#knownList(hash | 0, length, this.input.offset - 1),
    );
    this.#sharedShapes.set(id, shape);
    return shape;
  }

  /** Layout: varint version, varint length of the name. */
  readNewType(): string {
    const version = this.input.varint() || this.malformed("a type has the version 0");
    const name = this.text(this.input.varint());
    this.#types ??= new Map();
    this.#types.set(FIRST_DECLARED_TYPE + this.#declaredTypeCount++, { name, version, last: undefined });
    return name;
  }

  typeAt(id: number): KnownType {
    return this.#types?.get(id) ?? this.#standardTypeAt(id);
  }

  #standardTypeAt(id: number): KnownType {
    const { name, version } = STANDARD.at(id) ?? this.malformed(`type #${id} has not been declared`);
    const type = { name, version, last: undefined };
    this.#types ??= new Map();
    this.#types.set(id, type);
    return type;
  }

  /** How an object of this type becomes a value, if it does not stay as it is. */
  revivalOf(id: number, isEncoded: boolean, base: object, offset: number): Revival | undefined {
    const type = this.typeAt(id);
    const { name, version, last } = type;
    if (last?.isEncoded === isEncoded && last.base === base) return last.revival;
    type.last = { isEncoded, base, revival: this.revive({ name, version, isEncoded, base, offset }) };
    return type.last.revival;
  }

  /** Layout: varint number of the object. */
  readReference(): unknown {
    const { items, size } = this.objects;
    const at = this.input.offset;
    const index = this.input.varint();
    const object = index < size ? items[index] : undefined;
    if (object === undefined) this.malformed(`object #${index} is referenced before it is read`, at);
    if (this.unfinishedCount === 0 || !(object instanceof Special)) return object;
    if (!this.isInError) throw cycleWithoutCreate(this.typeAt(object.typeId).name, at);
    object.isLent = true;
    return object.stored;
  }

  /** The object with this number, or its stored form if a restorer has yet to make it, or `undefined`. */
  objectAt(index: number): unknown {
    const object = index < this.objects.size ? this.objects.items[index] : undefined;
    return object instanceof Special ? object.stored : object;
  }
}

function readBlockText(bytes: Uint8Array, start: number, end: number, encoding: TextEncoding): string {
  if (encoding === TextEncoding.Latin1) return textInput.readLatin1(bytes, start, end, true);
  return encoding === TextEncoding.Utf8
    ? textInput.readUtf8(bytes, start, end)
    : textInput.readUtf16(bytes, start, end);
}
