import { finish } from "../bytes/memory.ts";
import { DataCloneError } from "../core/errors.ts";
import type { Format } from "../core/format.ts";
import { NO_READ_HOOKS, NO_WRITE_HOOKS, type WriteHooks } from "../core/hooks.ts";
import { append, newList } from "../core/intrinsics.ts";
import { type CodecOptions, MAX_DEPTH } from "../core/options.ts";
import { objectsIn } from "../values/children.ts";
import { Kind, kindOf } from "../values/kinds.ts";
import { pathOf } from "../values/paths.ts";
import { factsOf } from "../values/views.ts";
import { Tag } from "./bun/tags.ts";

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

/** A codec that ignored the hooks has copied any shared memory, which the caller expects to stay shared. */
function refuseSharedMemory(value: unknown, { maxDepth = MAX_DEPTH }: CodecOptions): void {
  for (const [object, place] of objectsIn(value, maxDepth)) {
    if (kindOf(ArrayBuffer.isView(object) ? factsOf(object).store : object) !== Kind.SharedArrayBuffer) continue;
    const reason = "this codec would copy shared memory: use one of clonewire's, or pass its options on to one";
    throw new DataCloneError("UNCLONEABLE", reason, pathOf(place));
  }
}

/** Writes a tag and a `u32` index in place of each object that is shared, transferred or needs the platform. */
export function pack(format: Format, value: unknown, transfer: readonly object[], options: CodecOptions): Parcel {
  const carried = newList<object>();
  const listed = transfer.length > 0 ? new Set(transfer) : undefined;
  const hooks: WriteHooks = {
    ...NO_WRITE_HOOKS,
    keepsEveryBuffer: true,
    claims: (object, kind) => CARRIED_KINDS.includes(kind) || listed?.has(object) === true,
    writeClaimed(object, kind, output): void {
      output.tagged(tagOf(kind), carried.length);
      append(carried, toCarried(object));
    },
  };
  const payload = format.encode(
    value,
    { __proto__: null, ...options, backingStores: options.backingStores ?? "trim-buffers" } as CodecOptions,
    hooks,
  );
  const { isObedient } = payload;
  const clonewire = finish(payload);
  if (!isObedient) refuseSharedMemory(value, options);
  return { clonewire, carried: carried.length === 0 ? [] : Array.from(carried) };
}

export function unpack(format: Format, { clonewire, carried }: Parcel, options: CodecOptions): unknown {
  if (carried.length === 0) return format.decode(clonewire, options);
  return format.decode(clonewire, options, {
    ...NO_READ_HOOKS,
    readClaimed: (tag, input) => (CARRIED_TAGS.includes(tag) ? fromCarried(carried[input.u32()]) : undefined),
  });
}
