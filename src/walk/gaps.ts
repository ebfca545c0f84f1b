import { finish } from "../bytes/memory.ts";
import type { Writer } from "../bytes/writer.ts";
import type { Payload } from "../core/format.ts";
import type { Place } from "../core/places.ts";
import type { Bytes } from "../core/platform.ts";
import { Kind } from "../values/kinds.ts";
import { located } from "../values/paths.ts";

interface Gap {
  readonly out: Writer;
  readonly at: number;
  readonly place: Place;
  fetch(): Promise<readonly Uint8Array[]>;
}

/** The places in a payload that are left open for the bytes of a Blob or key, which cannot be had at once. */
export class Gaps {
  /** The kinds of object that the caller is ready to wait for. */
  readonly kinds: readonly Kind[];
  readonly #gaps = new Set<Gap>();
  #byteLength = 0;

  constructor(kinds: readonly Kind[]) {
    this.kinds = kinds;
  }

  get isEmpty(): boolean {
    return this.#gaps.size === 0;
  }

  /** Leaves a gap at the end of the output, for what `fetch` gives. That has at least `byteLength` bytes. */
  add(out: Writer, place: Place, byteLength: number, fetch: Gap["fetch"]): void {
    this.#byteLength += byteLength;
    out.checkSize(this.#byteLength);
    this.#gaps.add({ out, at: out.offset, place, fetch });
  }

  /** Resolves with `payload` once it is whole. If that fails, it is released. */
  async fill(payload: Payload): Promise<Payload> {
    for (const { out, at, place, fetch } of this.#gaps) {
      try {
        for (const piece of await fetch()) out.insert(at, piece);
      } catch (error) {
        payload.release();
        throw located(error, place);
      }
    }
    return payload;
  }
}

/** What every `serializeAsync` does around `encode`, which walks the value at once. */
export async function finishWithGaps(encode: (gaps: Gaps) => Payload): Promise<Bytes> {
  const gaps = new Gaps([Kind.Blob, Kind.CryptoKey]);
  const payload = encode(gaps);
  return finish(gaps.isEmpty ? payload : await gaps.fill(payload));
}
