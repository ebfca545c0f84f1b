// Words for the tokens of a payload, for the command's listing.
import type { Row } from "../core/format.ts";
import { Fact, Tag } from "./tags.ts";
import { type PooledText, type Token, tokenize } from "./tokenizer.ts";

type Quote = (text: string) => string;

function pooled({ text, index, isReference }: PooledText, quote: Quote): string {
  return `${quote(text)} (${isReference ? "reference to " : ""}string #${index})`;
}

function fieldText(value: (Token & { type: "field" })["value"], quote: Quote): string {
  if (typeof value !== "object") return Object.is(value, -0) ? "-0" : `${value}`;
  if (value instanceof Uint8Array) return `(${value.length} bytes)`;
  return "text" in value
    ? pooled(value, quote)
    : `to object #${value.index}, the ${Tag[value.tag]} at byte ${value.start}`;
}

function textOf(token: Token, quote: Quote): string {
  switch (token.type) {
    case "mark":
      return token.name;
    case "key":
      return `${pooled(token.key, quote)}:`;
    case "index":
      return `[${token.index}]`;
    case "fact":
      return `fact ${Fact[token.fact] ?? token.fact} about`;
    case "tag":
      return Tag[token.tag] ?? "invalid tag";
    default:
      return `${token.name} ${fieldText(token.value, quote)}`.trimStart();
  }
}

const LABELS: readonly Token["type"][] = ["key", "index", "fact"];

/** Puts a label, the tag after it and a field without a name on one row. A fault is thrown after the rows before it. */
export function* rowsOf(bytes: Uint8Array, quote: Quote): Generator<Row, void> {
  let row: Row | undefined;
  let suffix = "";
  let isLabel = false;
  try {
    for (const token of tokenize(bytes)) {
      const { start, end, depth } = token;
      if (row !== undefined && (isLabel || (token.type === "field" && token.name === ""))) {
        row.end = end;
        row.text += ` ${textOf(token, quote)}`;
      } else {
        if (row !== undefined) yield { ...row, text: row.text + suffix };
        row = { start, end, depth, text: textOf(token, quote) };
        suffix = "";
      }
      if (token.type === "tag" && token.objectIndex !== undefined) suffix = ` (object #${token.objectIndex})`;
      isLabel = LABELS.includes(token.type);
    }
  } finally {
    if (row !== undefined) yield { ...row, text: row.text + suffix };
  }
}
