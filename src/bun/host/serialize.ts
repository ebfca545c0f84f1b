import type { Writer } from "../../bytes/writer.ts";
import { FOREIGN, type SerializeOptions } from "../../core/options.ts";
import { Kind } from "../../values/kinds.ts";
import { type EncodeOptions, type Encoder, located } from "../encode/encoder.ts";
import { type EncodePluginFactory, Payload } from "../encode/payload.ts";
import { Tag } from "../tags.ts";
import { blobRecord, keyRecord, type PendingRecord } from "./records.ts";

/** Walks the value at once, leaving a gap after the tag of each Blob and key, and then fills the gaps. */
export async function encodeAsync(
  value: unknown,
  options?: SerializeOptions,
  plug?: EncodePluginFactory,
): Promise<Uint8Array<ArrayBuffer>> {
  const gaps: { out: Writer; at: number; record: PendingRecord }[] = [];
  let blobBytes = 0;
  function write(encoder: Encoder, object: object, kind: Kind): void {
    const { out, maxVersion } = encoder;
    const isBlob = kind === Kind.Blob;
    if (isBlob) blobBytes += (object as Blob).size;
    else encoder.notePhantom();
    out.checkSize(blobBytes);
    out.u8(isBlob ? Tag.Blob : Tag.CryptoKey);
    gaps.push({
      out,
      at: out.offset,
      record: isBlob ? blobRecord(object as Blob, maxVersion) : keyRecord(object as CryptoKey, maxVersion),
    });
  }
  const settings: EncodeOptions = {
    ...options,
    [FOREIGN]: { claims: (_, kind) => kind === Kind.Blob || kind === Kind.CryptoKey, write },
  };
  const payload = new Payload(value, settings, plug);
  try {
    gaps[0]?.out.settle();
    for (const { out, at, record } of gaps) for (const piece of await record()) out.insert(at, piece);
  } catch (error) {
    payload.release();
    throw located(error);
  }
  return payload.finish();
}

/**
 * Like `serialize`, and also writes Blobs, Files and extractable CryptoKeys. The value is captured at the call.
 * Key material is written in the clear.
 */
export function serializeAsync(value: unknown, options?: SerializeOptions): Promise<Uint8Array<ArrayBuffer>> {
  return encodeAsync(value, options);
}
