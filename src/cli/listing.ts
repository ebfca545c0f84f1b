import { inspect } from "node:util";
import { Tag } from "../bun/tags.ts";
import { type PooledText, type Token, tokenize } from "../bun/tokenizer.ts";
import { Fact } from "../rich/annex.ts";
import { looksLikeV8 } from "../v8/layout.ts";
import { tokenize as tokenizeV8 } from "../v8/tokenizer.ts";

/** A run of bytes and what it means. */
export interface Row {
  start: number;
  end: number;
  depth: number;
  text: string;
}

function quoted(text: string): string {
  return inspect(text, { maxStringLength: 60, breakLength: Infinity });
}

function pooled({ text, index, isReference }: PooledText): string {
  return `${quoted(text)} (${isReference ? "reference to " : ""}string #${index})`;
}

function fieldText(value: (Token & { type: "field" })["value"]): string {
  if (typeof value !== "object") return Object.is(value, -0) ? "-0" : `${value}`;
  if (value instanceof Uint8Array) return `(${value.length} bytes)`;
  return "text" in value ? pooled(value) : `to object #${value.index}, the ${Tag[value.tag]} at byte ${value.start}`;
}

function textOf(token: Token): string {
  switch (token.type) {
    case "mark":
      return token.name;
    case "key":
      return `${pooled(token.key)}:`;
    case "index":
      return `[${token.index}]`;
    case "fact":
      return `fact ${Fact[token.fact] ?? token.fact} about`;
    case "tag":
      return Tag[token.tag] ?? "invalid tag";
    default:
      return `${token.name} ${fieldText(token.value)}`.trimStart();
  }
}

const LABELS: readonly Token["type"][] = ["key", "index", "fact"];

/** Puts a label, the tag after it and a field without a name on one row. A fault is thrown after the rows before it. */
function* bunRows(tokens: Iterable<Token>): Generator<Row, void> {
  let row: Row | undefined;
  let suffix = "";
  let isLabel = false;
  try {
    for (const token of tokens) {
      const { start, end, depth } = token;
      if (row !== undefined && (isLabel || (token.type === "field" && token.name === ""))) {
        row.end = end;
        row.text += ` ${textOf(token)}`;
      } else {
        if (row !== undefined) yield { ...row, text: row.text + suffix };
        row = { start, end, depth, text: textOf(token) };
        suffix = "";
      }
      if (token.type === "tag" && token.objectIndex !== undefined) suffix = ` (object #${token.objectIndex})`;
      isLabel = LABELS.includes(token.type);
    }
  } finally {
    if (row !== undefined) yield { ...row, text: row.text + suffix };
  }
}

function* v8Rows(bytes: Uint8Array): Generator<Row, void> {
  for (const { start, end, depth, name, text, id } of tokenizeV8(bytes)) {
    const words = [name, text === undefined ? "" : ` ${quoted(text)}`, id === undefined ? "" : ` (object #${id})`];
    yield { start, end, depth, text: words.join("") };
  }
}

/** The rows of a payload in either format. */
export function rowsOf(bytes: Uint8Array): Iterable<Row> {
  return looksLikeV8(bytes) ? v8Rows(bytes) : bunRows(tokenize(bytes));
}
