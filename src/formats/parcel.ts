import { finish } from "../bytes/memory.ts";
import { DataCloneError } from "../core/errors.ts";
import type { Carrier, Format } from "../core/format.ts";
import { append, newList } from "../core/intrinsics.ts";
import { type Codec, type CodecOptions, MAX_DEPTH, merged } from "../core/options.ts";
import { objectsIn } from "../values/children.ts";
import { isNamedFile, Kind, kindOfAny } from "../values/kinds.ts";
import { pathOf } from "../values/paths.ts";
import { isClonedByPlatform } from "../values/platform-objects.ts";
import { factsOf, type StoreRule } from "../values/views.ts";
import { formatOf } from "./codec.ts";

/** A payload, and the objects that the platform carries beside it. It never leaves the process. */
export interface Parcel {
  clonewire: Uint8Array<ArrayBuffer>;
  carried: object[];
}

const CARRIED_KINDS: readonly Kind[] = [Kind.SharedArrayBuffer, Kind.Blob, Kind.CryptoKey];

/** Nothing leaves the process, so a view that is no Buffer keeps its whole store, as it does in `structuredClone`. */
const IN_PROCESS: StoreRule = "shown-buffers";

/** Node 20 clones a File as a nameless Blob, so its name and date travel beside it. */
function toCarried(object: object): object {
  return isNamedFile(object) ? [object, object.name, object.lastModified] : object;
}

function fromCarried(item: object): object {
  return Array.isArray(item) ? new File([item[0]], item[1], { type: item[0].type, lastModified: item[2] }) : item;
}

/** Refuses shared memory and transferred objects such as ports, since a foreign codec has no way to carry them. */
function refuseCarried(value: unknown, listed: ReadonlySet<object> | undefined, maxDepth: number): void {
  for (const [object, place] of objectsIn(value, maxDepth)) {
    const kind = kindOfAny(ArrayBuffer.isView(object) ? factsOf(object).store : object);
    const isMoved = kind !== Kind.ArrayBuffer && listed?.has(object) === true;
    if (kind !== Kind.SharedArrayBuffer && !isMoved) continue;
    const loss = isMoved ? "cannot transfer an object" : "would copy shared memory";
    throw new DataCloneError("UNCLONEABLE", `this codec ${loss}: use one of clonewire's as it is`, pathOf(place));
  }
}

/** Makes and opens the parcels of `clone` and of ports. */
export class Packer {
  readonly #format: Format;
  readonly #maxDepth: number;

  /** `options` must have been through `resolveWithCodec`. */
  constructor(options: CodecOptions & { codec: Codec }) {
    const format = formatOf(options);
    const keepsStores = format.writes !== "foreign" && options.backingStores === undefined;
    this.#format = keepsStores ? formatOf(merged(options, { backingStores: IN_PROCESS as never })) : format;
    this.#maxDepth = options.maxDepth ?? MAX_DEPTH;
  }

  pack(value: unknown, transfer: readonly object[]): Parcel {
    const carried = newList<object>();
    const listed = transfer.length > 0 ? new Set(transfer) : undefined;
    const carrier: Carrier = {
      carries: (object, kind) =>
        CARRIED_KINDS.includes(kind) ||
        listed?.has(object) === true ||
        (kind === Kind.Uncloneable && isClonedByPlatform(object)),
      add(object): number {
        append(carried, toCarried(object));
        return carried.length - 1;
      },
      wants: undefined,
      reachesIntoErrors: true,
    };
    const clonewire = finish(this.#format.encode(value, { carrier, objection: undefined, shapes: undefined }));
    if (this.#format.writes === "foreign") refuseCarried(value, listed, this.#maxDepth);
    return { clonewire, carried: carried.length === 0 ? [] : Array.from(carried) };
  }

  unpack({ clonewire, carried }: Parcel): unknown {
    if (carried.length === 0) return this.#format.decode(clonewire);
    return this.#format.decode(clonewire, { carried: Array.from(carried, fromCarried), shapes: undefined });
  }
}
