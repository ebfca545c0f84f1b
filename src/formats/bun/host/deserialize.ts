import { copyOf } from "../../../bytes/memory.ts";
import { bytesOf } from "../../../bytes/reader.ts";
import type { Format } from "../../../core/format.ts";
import { NO_READ_HOOKS, type ReadHooks } from "../../../core/hooks.ts";
import { type BinaryInput, type DeserializeOptions, NO_OPTIONS } from "../../../core/options.ts";
import { decode } from "../decode/payload.ts";
import { Tag } from "../tags.ts";
import { importKey } from "./import-key.ts";

/** Hooks that put a stand-in in place of each CryptoKey, and collect the records by where they start. */
export function collectingKeys(records: Map<number, Uint8Array>): ReadHooks {
  return {
    ...NO_READ_HOOKS,
    readClaimed(tag, input): object | undefined {
      if (tag !== Tag.CryptoKey) return undefined;
      records.set(input.offset + 4, input.sized());
      return {};
    },
    hasStandIns: () => records.size > 0,
  };
}

/** The walker cannot wait. So if a first pass finds keys, a second puts the imported ones in place. */
export async function decodeAsync(
  read: Format["decode"],
  input: BinaryInput,
  options: DeserializeOptions | undefined,
): Promise<unknown> {
  const records = new Map<number, Uint8Array>();
  const value = read(bytesOf(input), options ?? NO_OPTIONS, collectingKeys(records));
  if (records.size === 0) return value;
  // The caller may reuse the input as soon as this call returns.
  const bytes = copyOf(bytesOf(input));
  const keys = new Map<number, CryptoKey>();
  for (const [offset, record] of records) keys.set(offset, await importKey(record, offset));
  return read(bytes, options ?? NO_OPTIONS, {
    ...NO_READ_HOOKS,
    readClaimed(_, record): object | undefined {
      const key = keys.get(record.offset + 4);
      record.sized();
      return key;
    },
  });
}

/** Like `deserialize`, and also reads CryptoKeys. The input is captured at the call. */
export function deserializeAsync<T = unknown>(input: BinaryInput, options?: DeserializeOptions): Promise<T> {
  return decodeAsync(decode, input, options) as Promise<T>;
}
