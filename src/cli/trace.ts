import { Decoder } from "../bun/decode/decoder.ts";
import { readPayload } from "../bun/decode/payload.ts";
import { StringReader } from "../bun/decode/strings.ts";
import { withKeys } from "../bun/host/deserialize.ts";
import type { Tag } from "../bun/tags.ts";
import { Reader } from "../bytes/reader.ts";
import { AnnexReader } from "../rich/annex-reader.ts";
import { typeName } from "../values/kinds.ts";
import { type Listing, quoted } from "./listing.ts";

/** Methods of the reader, and what each of their results means. */
type Reports<Target> = {
  [Name in keyof Target]?: Target[Name] extends (...args: infer Args) => infer Result
    ? (start: number, result: Result, ...args: Args) => void
    : never;
};

/** Reads a payload with the real reader, whose every step goes to `listing`. Throws what the reader throws. */
export function trace(bytes: Uint8Array, listing: Listing): void {
  const input = new Reader();
  const strings = new StringReader(input);
  const decoder = new Decoder({ input, strings });
  let isNested = false;

  /** Reports the outermost step only: reading a string is one step, though it reads a word and then bytes. */
  function watch<Target extends object>(target: Target, reports: Reports<Target>): void {
    for (const [name, report] of Object.entries(reports) as [string, (...args: unknown[]) => void][]) {
      const method = Reflect.get(target, name) as (...args: unknown[]) => unknown;
      Reflect.set(target, name, (...args: unknown[]): unknown => {
        if (isNested) return method.apply(target, args);
        const start = input.offset;
        isNested = true;
        const result = method.apply(target, args);
        isNested = false;
        report(start, result, ...args);
        return result;
      });
    }
  }

  const depth = (): number => decoder.frame?.depth ?? 0;
  const field = (start: number, name: string, text: unknown): void =>
    listing.field(start, input.offset, name, `${text}`);
  const stringIndices = new Map<string, number>();
  let stringCount = 0;
  function pooledString(text: string): string {
    const isNew = strings.pool.length > stringCount;
    stringCount = strings.pool.length;
    if (isNew && !stringIndices.has(text)) stringIndices.set(text, stringCount - 1);
    return `${quoted(text)} (${isNew ? `string #${stringCount - 1}` : `reference to string #${stringIndices.get(text)}`})`;
  }

  watch(input, {
    tag: (start, tag: Tag) => listing.tag(start, depth(), tag),
    u8: (start, value) => field(start, "byte", value),
    choice: (start, value, what) => listing.choice(start, what, value),
    i32: (start, value) => field(start, "", value),
    u32: (start, value) => listing.word(start, depth(), value),
    u64: (start, value) => field(start, "byteLength", value > Number.MAX_SAFE_INTEGER ? "follows the buffer's" : value),
    f64: (start, value) => field(start, "lastModified", Object.is(value, -0) ? "-0" : value),
    index: (start, index) => listing.reference(start, input.offset, index, typeName(decoder.objects[index])),
    borrow: (start, content) => field(start, "content", `(${content.length} bytes)`),
    sized: (start, content) => field(start, "content", `(${content.length} bytes)`),
    take: (start) => listing.skipped(start, input.offset, input.bytes[start]),
  });
  watch(strings, {
    read: (start, text) => field(start, "name", pooledString(text)),
    readOptional: (start, text) => field(start, "", text === undefined ? "absent" : pooledString(text)),
    readKey: (start, key) =>
      listing.label(start, input.offset, depth(), key === undefined ? undefined : `${pooledString(key)}:`),
  });
  watch(decoder, { remember: () => listing.pooled() });
  decoder.readsRuns = false;
  decoder.plugin = new AnnexReader(decoder, undefined);
  readPayload(
    decoder,
    bytes,
    withKeys(undefined, () => ({})),
  );
}
