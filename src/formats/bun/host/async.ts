// Writes and reads a payload with Blobs or keys, whose bytes have to be waited for.
import { copyOf } from "../../../bytes/memory.ts";
import type { Reader } from "../../../bytes/reader.ts";
import { NO_CONTEXT } from "../../../core/format.ts";
import type { DeserializeOptions, SerializeOptions } from "../../../core/options.ts";
import type { Bytes } from "../../../core/platform.ts";
import { Kind } from "../../../values/kinds.ts";
import { finishWithGaps } from "../../../walk/gaps.ts";
import type { ReadAnnex } from "../decode/extras.ts";
import { decode } from "../decode/payload.ts";
import type { Encoder } from "../encode/encoder.ts";
import { encode } from "../encode/payload.ts";
import { Tag } from "../tags.ts";
import { importKey } from "./import-key.ts";
import { blobRecord, keyRecord } from "./records.ts";

/** Leaves a gap after the tag of a Blob or key. */
function writeHost({ out, version, trail, gaps, extraEntries, objects }: Encoder, object: object, kind: Kind): void {
  const isBlob = kind === Kind.Blob;
  if (!isBlob) extraEntries?.note(objects.size);
  out.u8(isBlob ? Tag.Blob : Tag.CryptoKey);
  const record = isBlob ? blobRecord(object as Blob, version) : keyRecord(object as CryptoKey, version);
  gaps?.add(out, trail.place(), isBlob ? (object as Blob).size : 0, record);
}

/** Walks the value at once, and then fetches the bytes of its Blobs and keys. */
export function encodeAsync(value: unknown, options: SerializeOptions): Promise<Bytes> {
  return finishWithGaps((gaps) =>
    encode(value, options, NO_CONTEXT, (encoder) => {
      encoder.gaps = gaps;
      encoder.writeHost = writeHost;
    }),
  );
}

/** Importing a key is asynchronous and the walker is not, so a payload with keys is read again after importing them. */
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
