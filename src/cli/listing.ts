import { inspect } from "node:util";
import { ANNEX_MAGIC, ERROR_TYPES, KEY_OBJECT_TYPES, VIEW_NAMES } from "../bun/layout.ts";
import { BlobStore, Mark, Tag } from "../bun/tags.ts";
import { Fact } from "../rich/annex.ts";

/** A run of bytes and what it means. */
export interface Row {
  start: number;
  end: number;
  depth: number;
  text: string;
}

/** The fields that follow each tag, by name. An empty name puts the field on the tag's own row. */
const FIELDS: Partial<Record<Tag, string[]>> = {
  [Tag.Array]: ["length"],
  [Tag.Int32]: [""],
  [Tag.Double]: [""],
  [Tag.Date]: [""],
  [Tag.String]: [""],
  [Tag.Reference]: [""],
  [Tag.BoxedString]: [""],
  [Tag.BoxedNumber]: [""],
  [Tag.RegExp]: ["pattern", "flags"],
  [Tag.BigInt]: ["sign", "words", "magnitude"],
  [Tag.BoxedBigInt]: ["sign", "words", "magnitude"],
  [Tag.ArrayBuffer]: ["byteLength", "content"],
  [Tag.ResizableBuffer]: ["byteLength", "maxByteLength", "content"],
  [Tag.View]: ["kind", "byteOffset", "byteLength"],
  [Tag.Error]: ["type", "message", "line", "column", "sourceURL", "stack"],
  [Tag.ErrorWithCause]: ["type", "message", "line", "column", "sourceURL", "stack"],
  [Tag.DOMException]: ["message", "name"],
  [Tag.Blob]: ["record version", "offset", "type", "type was set"],
};

/** What the values of a one-byte choice stand for, by the name that the reader gives it. */
const CHOICES: Record<string, Record<number, string> | undefined> = {
  "Error type": ERROR_TYPES.map(({ name }) => name),
  "view kind": VIEW_NAMES,
  "KeyObject type": KEY_OBJECT_TYPES,
  "Blob store": BlobStore,
  fact: Fact,
};

export function quoted(text: string): string {
  return inspect(text, { maxStringLength: 60, breakLength: Infinity });
}

/** Turns the reader's steps into rows. */
export class Listing {
  readonly rows: Row[] = [];
  /** The row that made each pooled object. */
  readonly #objects: Row[] = [];
  /** The rows of values that may yet enter the pool. A view waits there for its buffer. */
  #unpooled: Row[] = [];
  #fields: string[] = [];
  #tagDepth = 0;
  /** Whether the last row is a key or an index, which the value's tag joins. */
  #awaitsValue = false;

  #add(start: number, end: number, depth: number, text: string): Row {
    const row = { start, end, depth, text };
    this.rows.push(row);
    this.#awaitsValue = false;
    return row;
  }

  #extend(end: number, text: string): Row {
    const row = this.rows.at(-1) as Row;
    row.end = end;
    row.text += ` ${text}`;
    this.#awaitsValue = false;
    return row;
  }

  tag(start: number, depth: number, tag: Tag): void {
    const name = Tag[tag] ?? "invalid tag";
    const isStore = this.rows.at(-1)?.text.startsWith("byteLength") === true;
    this.#tagDepth = isStore ? this.#tagDepth + 1 : depth;
    const row = this.#awaitsValue ? this.#extend(start + 1, name) : this.#add(start, start + 1, this.#tagDepth, name);
    this.#fields = [...(FIELDS[tag] ?? [])];
    if (!isStore) this.#unpooled = [];
    if (tag !== Tag.Reference) this.#unpooled.push(row);
  }

  /** A field of the value that is being read. `fallback` names one that `FIELDS` does not. */
  field(start: number, end: number, fallback: string, text: string): void {
    const name = this.#fields.shift() ?? fallback;
    if (name === "" || name === "length") this.#extend(end, `${name} ${text}`.trim());
    else this.#add(start, end, this.#tagDepth + 1, `${name} ${text}`);
  }

  choice(start: number, what: string, value: number): void {
    const text = CHOICES[what]?.[value] ?? `${value}`;
    if (what === "fact") this.#add(start, start + 1, 0, `fact ${text} about`);
    else this.field(start, start + 1, what, text);
    this.#awaitsValue = what === "fact";
  }

  /** A key or an index; `undefined` at the end of a container. */
  label(start: number, end: number, depth: number, text: string | undefined): void {
    this.#add(start, end, text === undefined ? depth - 1 : depth, text ?? "end");
    this.#awaitsValue = text !== undefined;
  }

  /** A `u32` is a field if one is due, and otherwise an index, a mark or part of a header. */
  word(start: number, depth: number, value: number): void {
    const end = start + 4;
    if (this.#fields.length > 0) this.field(start, end, "", `${value}`);
    else if (depth === 0)
      this.#add(
        start,
        end,
        0,
        this.#unpooled.length + this.#objects.length === 0 && start <= 5
          ? `format version ${value}`
          : `annex length ${value}`,
      );
    else if (value === Mark.ArrayProperties) this.#add(start, end, depth, "named properties follow");
    else this.label(start, end, depth, value === Mark.End ? undefined : `[${value}]`);
  }

  /** Bytes that the reader steps over. */
  skipped(start: number, end: number, firstByte: number): void {
    if (this.#fields.length > 0) this.field(start, end, "", `(${end - start} bytes)`);
    else if (start === 0) this.#add(start, end, 0, "Buffer envelope: [value, buffers]");
    else if (
      firstByte === ANNEX_MAGIC[0] &&
      end - start === ANNEX_MAGIC.length &&
      !this.rows.at(-1)?.text.startsWith("annex")
    ) {
      this.#add(start, end, 0, "annex");
      this.#tagDepth = -1;
      this.#fields = ["annex version"];
    }
  }

  pooled(): void {
    const row = this.#unpooled.pop() as Row;
    row.text += ` (object #${this.#objects.push(row) - 1})`;
  }

  reference(start: number, end: number, index: number, type: string): void {
    this.field(start, end, "", `to object #${index}, the ${type} at byte ${this.#objects[index].start}`);
  }
}
