import { NO_CONTEXT } from "../../../core/format.ts";
import type { SerializeOptions } from "../../../core/options.ts";
import type { Bytes } from "../../../core/platform.ts";
import { Kind } from "../../../values/kinds.ts";
import { finishWithGaps } from "../../../walk/gaps.ts";
import type { Encoder } from "../encode/encoder.ts";
import { encode } from "../encode/payload.ts";
import { Tag } from "../tags.ts";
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
