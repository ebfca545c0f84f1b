import { copyOf } from "../../../bytes/memory.ts";
import type { Reader } from "../../../bytes/reader.ts";
import type { DeserializeOptions } from "../../../core/options.ts";
import type { ReadAnnex } from "../decode/extras.ts";
import { decode } from "../decode/payload.ts";
import { importKey } from "./import-key.ts";

/** The walker cannot wait. So if a first pass finds keys, a second puts the imported ones in place. */
export async function decodeAsync(
  input: Uint8Array,
  options: DeserializeOptions,
  readAnnex?: ReadAnnex,
): Promise<unknown> {
  const records = new Map<number, Uint8Array>();
  const collectKey = (record: Reader): object => {
    records.set(record.offset + 4, record.sized());
    return {};
  };
  // No code of the user's may see the stand-ins for keys.
  const readUnlessKeys: ReadAnnex | undefined =
    readAnnex &&
    ((version, annex) => {
      const apply = readAnnex(version, annex);
      return (root) => (records.size === 0 ? apply(root) : root);
    });
  const value = decode(input, options, { carried: undefined, readAnnex: readUnlessKeys, readKey: collectKey });
  if (records.size === 0) return value;
  // The caller may reuse the input as soon as this call returns.
  const bytes = copyOf(input);
  const keys = new Map<number, CryptoKey>();
  for (const [offset, record] of records) keys.set(offset, await importKey(record, offset));
  const readKey = (record: Reader): object => {
    const key = keys.get(record.offset + 4);
    record.sized();
    return key as object;
  };
  return decode(bytes, options, { carried: undefined, readAnnex, readKey });
}
