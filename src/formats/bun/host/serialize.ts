import { finish } from "../../../bytes/memory.ts";
import type { Format, Payload } from "../../../core/format.ts";
import {
  NO_WRITE_HOOKS,
  type OuterHooks,
  type Place,
  type RecordOutput,
  type Walk,
  type WriteHooks,
} from "../../../core/hooks.ts";
import { NO_OPTIONS, type SerializeOptions } from "../../../core/options.ts";
import type { Bytes } from "../../../core/platform.ts";
import { Kind } from "../../../values/kinds.ts";
import { located } from "../../../values/paths.ts";
import { encode } from "../encode/payload.ts";
import { Tag, Version } from "../tags.ts";
import { blobRecord, keyRecord, type PendingRecord } from "./records.ts";

interface Gap {
  record: PendingRecord;
  fill(bytes: Uint8Array): void;
  place: Place;
}

/** Hooks that leave a gap after the tag of each Blob or key, whose bytes cannot be had at once. */
export class Gaps implements OuterHooks {
  readonly #kinds: readonly Kind[];
  readonly #version: number;
  #gaps: Set<Gap> | undefined;
  #blobBytes = 0;

  constructor(kinds: readonly Kind[], options: SerializeOptions | undefined) {
    this.#kinds = kinds;
    this.#version = options?.maxVersion ?? Version.Standard;
  }

  objection(): undefined {
    return undefined;
  }

  claims(_: object, kind: Kind): boolean {
    return this.#kinds.includes(kind);
  }

  writeClaimed(object: object, kind: Kind, output: RecordOutput, walk: Walk): void {
    const isBlob = kind === Kind.Blob;
    if (isBlob) this.#blobBytes += (object as Blob).size;
    output.checkSize(this.#blobBytes);
    output.u8(isBlob ? Tag.Blob : Tag.CryptoKey);
    const record = isBlob ? blobRecord(object as Blob, this.#version) : keyRecord(object as CryptoKey, this.#version);
    const gap = output.insert(output.offset, new Uint8Array(0));
    this.#gaps ??= new Set();
    this.#gaps.add({ record, fill: (bytes) => output.insert(gap.at, bytes), place: walk.place() });
  }

  hasLaterWork(): boolean {
    return this.#gaps !== undefined;
  }

  /** Resolves with `payload` once it is whole. If that fails, it is released. */
  async fill(payload: Payload): Promise<Payload> {
    for (const { record, fill, place } of this.#gaps ?? []) {
      try {
        for (const piece of await record()) fill(piece);
      } catch (error) {
        payload.release();
        throw located(error, place);
      }
    }
    return payload;
  }
}

/** Walks the value at once, and then fills the gaps. */
export async function encodeAsync(
  write: Format["encode"],
  value: unknown,
  options: SerializeOptions | undefined,
): Promise<Bytes> {
  const gaps = new Gaps([Kind.Blob, Kind.CryptoKey], options);
  const hooks: WriteHooks = {
    ...NO_WRITE_HOOKS,
    claims: gaps.claims.bind(gaps),
    writeClaimed: gaps.writeClaimed.bind(gaps),
    hasLaterWork: gaps.hasLaterWork.bind(gaps),
  };
  const payload = write(value, options ?? NO_OPTIONS, hooks);
  return finish(gaps.hasLaterWork() ? await gaps.fill(payload) : payload);
}

/**
 * Like `serialize`, and also writes Blobs, Files and extractable CryptoKeys. The value is captured at the call.
 * Key material is written in the clear.
 */
export function serializeAsync(value: unknown, options?: SerializeOptions): Promise<Bytes> {
  return encodeAsync(encode, value, options);
}
