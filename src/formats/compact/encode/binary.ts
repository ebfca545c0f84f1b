// A view or ArrayBuffer is written with those of its bytes that no earlier one had. For the rest it names the earlier ones,
// and the reader joins them in one store. So nothing is written that the value does not show, and nothing twice.

import { type Extent, uncoveredIn } from "../../../values/coverage.ts";
import type { Kind } from "../../../values/kinds.ts";
import {
  ELEMENT_BYTES,
  extentOfStore,
  isTrimmed,
  joinsViews,
  kindOfStore,
  maxByteLengthOf,
  rangeOf,
  tracksLength,
  type ViewFacts,
} from "../../../values/views.ts";
import { BinaryKind, Compound, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { INLINE_MAX_BYTES, writeCompound } from "./parts.ts";
import { type Stretch, UNRELATED, type Written } from "./shared-memory.ts";

/** What is written about a view or an ArrayBuffer. */
interface BinaryObject extends Stretch {
  readonly kind: number;
  readonly tracksLength: boolean;
}

function writeBinary(encoder: Encoder, store: ArrayBufferLike, object: BinaryObject): void {
  const { kind, start, end, isResizable } = object;
  const { overlaps, empties } = joinsViews(encoder.settings.backingStores)
    ? encoder.memory.add(store, object)
    : UNRELATED;
  if (overlaps.length + empties.length === 0 && !isResizable && end - start <= INLINE_MAX_BYTES) {
    encoder.out.u8(Tag.Binary);
    encoder.tagged(kind, end - start);
    return void encoder.out.raw(rangeOf(store, start, end - start));
  }
  const inOrder = [...uncoveredIn(object, overlaps), ...overlaps];
  if (overlaps.length > 0) inOrder.sort((a, b) => a.start - b.start);
  const pieces = [...inOrder, ...empties].flatMap((piece: Extent | Written): unknown[] =>
    "objectStart" in piece
      ? [piece.index, piece.objectStart - start]
      : [rangeOf(store, piece.start, piece.end - piece.start)],
  );
  // A range that names a resizable store is resizable too, and the room for that store is counted only once.
  const needsRoom = isResizable && !overlaps.some((earlier) => earlier.isResizable);
  const room = needsRoom ? (maxByteLengthOf(store, kindOfStore(store)) as number) - start : undefined;
  if (room !== undefined) encoder.reserveAddressSpace(room);
  writeCompound(encoder, Compound.Range, [kind, end - start, room, object.tracksLength, ...pieces]);
}

/** A SharedArrayBuffer is written as a copy of its content. */
export function writeStore(encoder: Encoder, store: ArrayBufferLike, kind: Kind): void {
  const isResizable = maxByteLengthOf(store, kind) !== undefined;
  if (isResizable) encoder.memory.checkSize(store);
  writeBinary(encoder, store, {
    start: 0,
    end: extentOfStore(store, kind).end,
    index: encoder.objects.size - 1,
    step: 1,
    isWhole: true,
    isResizable,
    isArrayBuffer: true,
    kind: BinaryKind.ArrayBuffer,
    tracksLength: false,
  });
}

/** Returns `true` if the view is complete. Otherwise the caller must write its store next, with `writeStoreOf`. */
export function writeView(encoder: Encoder, view: object, facts: ViewFacts): boolean {
  const { store, byteOffset: start, byteLength } = facts;
  const rule = encoder.settings.backingStores;
  const kind = facts.isBuffer ? BinaryKind.Buffer : facts.type;
  const storeKind = kindOfStore(store);
  const canResize = maxByteLengthOf(store, storeKind) !== undefined;
  const isCarried = encoder.isCarried(store, storeKind);
  if (canResize && !isCarried) encoder.memory.checkSize(store);
  const keepsStore = isCarried || (rule !== "shown" && !isTrimmed(view, facts, rule));
  const tracks = canResize && (keepsStore || rule === "shown") && tracksLength(view as ArrayBufferView, facts);
  if (keepsStore) writeCompound(encoder, Compound.View, [kind, start, tracks ? undefined : byteLength], 1);
  else {
    const isWhole = byteLength === store.byteLength;
    encoder.noteView(view as ArrayBufferView, encoder.objects.size - 1);
    writeBinary(encoder, store, {
      start,
      end: start + byteLength,
      index: encoder.objects.size - 1,
      step: ELEMENT_BYTES[facts.type],
      isWhole,
      isResizable: canResize && (tracks || isWhole),
      isArrayBuffer: false,
      kind,
      tracksLength: tracks,
    });
  }
  return !keepsStore;
}
