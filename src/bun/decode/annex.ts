import type { AnnexStart } from "../../core/hooks.ts";
import { Version } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { walk } from "./walker.ts";

/** Where a hook reads the body of the annex. */
export interface AnnexInput {
  /** The position in the payload. */
  offset(): number;
  /** The next byte, without taking it, or `undefined` at the end. */
  peek(): number | undefined;
  /** A byte that must not be above `max`. */
  choice(what: string, max: number): number;
  text(): string;
  value(): unknown;
}

export function annexInput(start: AnnexStart): AnnexInput {
  const decoder = start as Decoder;
  const { input } = decoder;
  decoder.version = Version.CauseTag;
  return {
    offset: () => input.offset,
    peek: () => (input.offset < input.end ? input.bytes[input.offset] : undefined),
    choice: (what, max) => input.choice(what, max),
    text: () => decoder.strings.read(),
    value: () => walk(decoder),
  };
}
