import { finish } from "../../bytes/memory.ts";
import type { Format } from "../../core/format.ts";
import { NO_WRITE_HOOKS, type Place, type RecordOutput, type Walk, type WriteHooks } from "../../core/hooks.ts";
import { NO_OPTIONS, type SerializeOptions } from "../../core/options.ts";
import { Kind } from "../../values/kinds.ts";
import { located } from "../../values/paths.ts";
import { encode } from "../encode/payload.ts";
import { Tag, Version } from "../tags.ts";
import { blobRecord, keyRecord, type PendingRecord } from "./records.ts";

interface Gap {
  record: PendingRecord;
  fill(bytes: Uint8Array): void;
  place: Place;
}

/** Walks the value at once, leaving a gap after the tag of each Blob and key, and then fills the gaps. */
export async function encodeAsync(
  write: Format["encode"],
  value: unknown,
  options: SerializeOptions | undefined,
): Promise<Uint8Array<ArrayBuffer>> {
  const version = options?.maxVersion ?? Version.Standard;
  const gaps = new Set<Gap>();
  let blobBytes = 0;
  const hooks: WriteHooks = {
    ...NO_WRITE_HOOKS,
    claims: (_, kind) => kind === Kind.Blob || kind === Kind.CryptoKey,
    writeClaimed(object: object, kind: Kind, output: RecordOutput, walk: Walk): void {
      const isBlob = kind === Kind.Blob;
      if (isBlob) blobBytes += (object as Blob).size;
      output.checkSize(blobBytes);
      output.u8(isBlob ? Tag.Blob : Tag.CryptoKey);
      const record = isBlob ? blobRecord(object as Blob, version) : keyRecord(object as CryptoKey, version);
      const gap = output.insert(output.offset, new Uint8Array(0));
      gaps.add({ record, fill: (bytes) => output.insert(gap.at, bytes), place: walk.place() });
    },
    hasLaterWork: () => gaps.size > 0,
  };
  const payload = write(value, options ?? NO_OPTIONS, hooks);
  for (const { record, fill, place } of gaps) {
    try {
      for (const piece of await record()) fill(piece);
    } catch (error) {
      payload.release();
      throw located(error, place);
    }
  }
  return finish(payload);
}

/**
 * Like `serialize`, and also writes Blobs, Files and extractable CryptoKeys. The value is captured at the call.
 * Key material is written in the clear.
 */
export function serializeAsync(value: unknown, options?: SerializeOptions): Promise<Uint8Array<ArrayBuffer>> {
  return encodeAsync(encode, value, options);
}
