import { bytesOf } from "../../bytes/reader.ts";
import { type BinaryInput, type DeserializeOptions, FOREIGN } from "../../core/options.ts";
import { copyOf } from "../../core/platform.ts";
import type { DecodeOptions } from "../decode/decoder.ts";
import { type DecodePluginFactory, decode } from "../decode/payload.ts";
import { Tag } from "../tags.ts";
import { importKey } from "./import-key.ts";

/** Options under which each CryptoKey record is handed to `onKey`, which returns what stands for it. */
export function withKeys(
  options: DeserializeOptions | undefined,
  onKey: (record: Uint8Array, end: number) => object,
): DecodeOptions {
  return {
    ...options,
    [FOREIGN]: (input, tag) => (tag === Tag.CryptoKey ? onKey(input.sized(), input.offset) : undefined),
  };
}

/**
 * The walker cannot wait, so a first pass finds the keys and a second puts the imported ones in place.
 * `plugs` are for those two passes; the first must run no user code.
 */
export async function decodeAsync(
  input: BinaryInput,
  options?: DeserializeOptions,
  plugs?: readonly [DecodePluginFactory, DecodePluginFactory],
): Promise<unknown> {
  const records: [Uint8Array, number][] = [];
  const collect = (record: Uint8Array, end: number): object => {
    records.push([record, end - record.length]);
    return {};
  };
  const value = decode(input, withKeys(options, collect), plugs?.[0]);
  if (records.length === 0) return plugs === undefined ? value : decode(input, options, plugs[1]);
  // The caller may reuse the input as soon as this call returns.
  const bytes = copyOf(bytesOf(input));
  const keys: CryptoKey[] = [];
  for (const [record, offset] of records) keys.push(await importKey(record, offset));
  let next = 0;
  return decode(
    bytes,
    withKeys(options, () => keys[next++]),
    plugs?.[1],
  );
}

/** Like `deserialize`, and also reads CryptoKeys. The input is captured at the call. */
export function deserializeAsync(input: BinaryInput, options?: DeserializeOptions): Promise<unknown> {
  return decodeAsync(input, options);
}
