// A view or ArrayBuffer is written with those of its bytes that no earlier one had. For the rest it names the earlier ones,
// and the reader joins them in one store. So nothing is written that the value does not show, and nothing twice.

import type { Extent } from "../../../values/coverage.ts";
import { gapsIn } from "../../../values/coverage.ts";
import type { Kind } from "../../../values/kinds.ts";
import { kindOf } from "../../../values/kinds.ts";
import { extentOfStore, factsOf, isTrimmed, maxByteLengthOf, rangeOf, tracksLength } from "../../../values/views.ts";
import { BinaryKind, Compound, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { INLINE_MAX_BYTES, writeCompound } from "./parts.ts";
import { type Written, WrittenRanges } from "./written-ranges.ts";

/** A view or an ArrayBuffer, as a stretch of its store. */
interface Stretch extends Extent {
  readonly kind: number;
  readonly store: ArrayBufferLike;
  readonly isWhole: boolean;
  readonly tracksLength: boolean;
  /** Set if it needs a resizable store: how long that store can grow. */
  readonly maxByteLength: number | undefined;
}

const UNRELATED: { overlaps: Written[]; empties: Written[] } = { overlaps: [], empties: [] };

function earlierRanges(encoder: Encoder, stretch: Stretch): typeof UNRELATED {
  if (encoder.settings.backingStores !== "shown") return UNRELATED;
  encoder.ranges ??= new Map();
  const index = encoder.objects.size - 1;
  const known = encoder.ranges.get(stretch.store);
  // Most stores are met once, and need no bookkeeping beyond this.
  if (known === undefined) {
    encoder.ranges.set(stretch.store, { extent: stretch, index, isWhole: stretch.isWhole });
    return UNRELATED;
  }
  const ranges = known instanceof WrittenRanges ? known : new WrittenRanges(known);
  encoder.ranges.set(stretch.store, ranges);
  return ranges.add({ extent: stretch, index, isWhole: stretch.isWhole });
}

function writeStretch(encoder: Encoder, stretch: Stretch): void {
  const { kind, store, start, end, maxByteLength } = stretch;
  const { overlaps, empties } = earlierRanges(encoder, stretch);
  const bytesOf = (gap: Extent): Uint8Array => rangeOf(store, gap.start, gap.end - gap.start);
  if (overlaps.length + empties.length === 0 && maxByteLength === undefined && end - start <= INLINE_MAX_BYTES) {
    encoder.out.u8(Tag.Binary);
    encoder.tagged(kind, end - start);
    return void encoder.out.raw(bytesOf(stretch));
  }
  const inOrder = [...gapsIn(stretch, overlaps), ...overlaps];
  if (overlaps.length > 0) inOrder.sort((a, b) => a.start - b.start);
  const pieces = [...inOrder, ...empties].flatMap((piece: Extent | Written): unknown[] =>
    "objectStart" in piece ? [piece.index, piece.objectStart - start] : [bytesOf(piece)],
  );
  const room = maxByteLength === undefined ? undefined : maxByteLength - start;
  if (room !== undefined) encoder.reserveAddressSpace(room);
  writeCompound(encoder, Compound.Range, [kind, end - start, room, stretch.tracksLength, ...pieces]);
}

/** A SharedArrayBuffer is written as a copy of its content. */
export function writeStore(encoder: Encoder, store: ArrayBufferLike, kind: Kind): void {
  const { start, end } = extentOfStore(store, kind);
  const maxByteLength = maxByteLengthOf(store, kind);
  writeStretch(encoder, {
    start,
    end,
    kind: BinaryKind.ArrayBuffer,
    store,
    isWhole: true,
    tracksLength: false,
    maxByteLength,
  });
}

/** Returns the view's store if the caller is to write that next, whole or as what travels beside the bytes. */
export function writeView(encoder: Encoder, view: ArrayBufferView): object | undefined {
  const facts = factsOf(view);
  const { store, byteOffset: start, byteLength } = facts;
  const rule = encoder.settings.backingStores;
  const kind = facts.isBuffer ? BinaryKind.Buffer : facts.type;
  const storeKind = kindOf(store);
  const storeMax = maxByteLengthOf(store, storeKind);
  const keepsStore = encoder.isCarried(store, storeKind) || (rule !== "shown" && !isTrimmed(view, facts, rule));
  const isShown = keepsStore || rule === "shown";
  const tracks = storeMax !== undefined && isShown && tracksLength(view, facts);
  if (keepsStore) {
    writeCompound(encoder, Compound.View, [kind, start, tracks ? undefined : byteLength], 1);
    return store;
  }
  const isWhole = byteLength === store.byteLength;
  const maxByteLength = tracks || isWhole ? storeMax : undefined;
  writeStretch(encoder, { start, end: start + byteLength, kind, store, isWhole, tracksLength: tracks, maxByteLength });
  return undefined;
}
