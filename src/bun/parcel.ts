import type { CodecOptions } from "../core/message-options.ts";
import { FOREIGN } from "../core/options.ts";
import { Kind } from "../values/kinds.ts";
import type { DecodeOptions } from "./decode/decoder.ts";
import { deserialize } from "./decode/payload.ts";
import type { EncodeOptions, ForeignWriter } from "./encode/encoder.ts";
import { serialize } from "./encode/serialize.ts";
import { Tag } from "./tags.ts";

/** A payload, and the objects that the platform carries beside it. It never leaves the process. */
export interface Parcel {
  clonewire: Uint8Array<ArrayBuffer>;
  carried: object[];
}

const CARRIED_KINDS: readonly Kind[] = [Kind.SharedArrayBuffer, Kind.Blob, Kind.CryptoKey];
const CARRIED_TAGS: readonly Tag[] = [Tag.CarriedObject, Tag.TransferredBuffer, Tag.SharedBuffer];

function tagOf(kind: Kind): Tag {
  if (kind === Kind.ArrayBuffer) return Tag.TransferredBuffer;
  return kind === Kind.SharedArrayBuffer ? Tag.SharedBuffer : Tag.CarriedObject;
}

/** Node 20 clones a File as a nameless Blob, so its name and date travel beside it. */
function toCarried(object: object): object {
  return typeof File === "function" && object instanceof File ? [object, object.name, object.lastModified] : object;
}

function fromCarried(item: object | undefined): object | undefined {
  return Array.isArray(item) ? new File([item[0]], item[1], { type: item[0].type, lastModified: item[2] }) : item;
}

/** Writes a tag and a `u32` index in place of each object that is shared, transferred or needs the platform. */
export function pack(value: unknown, transfer: readonly object[], options: CodecOptions): Parcel {
  const carried: object[] = [];
  const listed = new Set(transfer);
  const foreign: ForeignWriter = {
    claims: (object, kind) => listed.has(object) || CARRIED_KINDS.includes(kind),
    write: ({ out }, object, kind) => out.tagged(tagOf(kind), carried.push(toCarried(object)) - 1),
  };
  const settings: EncodeOptions = { ...options, [FOREIGN]: foreign };
  return { clonewire: (options.codec ?? { serialize }).serialize(value, settings), carried };
}

export function unpack({ clonewire, carried }: Parcel, options: CodecOptions): unknown {
  const settings: DecodeOptions = {
    ...options,
    [FOREIGN]: (input, tag) => (CARRIED_TAGS.includes(tag) ? fromCarried(carried[input.u32()]) : undefined),
  };
  return (options.codec ?? { deserialize }).deserialize(clonewire, settings);
}
