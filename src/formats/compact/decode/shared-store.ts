import { append } from "../../../core/intrinsics.ts";
import { ELEMENT_BYTES } from "../../../values/views.ts";
import type { Budget } from "../../../walk/policy.ts";
import { BinaryKind } from "../tags.ts";

/** The size of the elements of a binary object of this kind. */
function stepOf(kind: number): number {
  return kind < BinaryKind.Buffer ? ELEMENT_BYTES[kind] : 1;
}

/** A view or ArrayBuffer of the payload, and its place in the store that it shares. */
export interface Member {
  readonly index: number;
  readonly kind: number;
  readonly byteLength: number;
  readonly tracksLength: boolean;
  store: SharedStore;
  start: number;
}

/**
 * The bytes that some views have in common. A later view may extend them at either end, so positions count from an
 * arbitrary origin, and the memory has room to spare until the payload is read.
 */
export class SharedStore {
  members: Member[] = [];
  /** The positions of the first byte, and of the one after the last. */
  start = 0;
  end = 0;
  /** Set if it is resizable: the position up to which it can grow. */
  maxEnd: number | undefined;
  memory: ArrayBuffer;
  /** The position of the first byte of `memory`. */
  origin = 0;
  /** The member with the widest elements, whose offset decides how the memory must be aligned. */
  #widest: Member | undefined;
  hasArrayBuffer = false;
  readonly #budget: Budget;

  constructor(memory: ArrayBuffer, budget: Budget) {
    this.#budget = budget;
    this.memory = memory;
    this.end = memory.byteLength;
  }

  get bytes(): Uint8Array {
    return new Uint8Array(this.memory, this.start - this.origin, this.end - this.start);
  }

  add(member: Member): void {
    append(this.members, member);
    member.store = this;
    this.hasArrayBuffer ||= member.kind === BinaryKind.ArrayBuffer;
    if (this.#widest === undefined || stepOf(member.kind) > stepOf(this.#widest.kind)) this.#widest = member;
  }

  /** The last position up to `position` at which the memory may start. */
  #alignedBelow(position: number): number {
    const { kind, start } = this.#widest as Member;
    const step = stepOf(kind);
    return position - ((((position - start) % step) + step) % step);
  }

  #moveTo(origin: number, end: number, maxEnd: number | undefined): void {
    const { bytes } = this;
    this.#budget.spend(end - origin);
    this.memory = new ArrayBuffer(end - origin, maxEnd === undefined ? undefined : { maxByteLength: maxEnd - origin });
    this.origin = origin;
    new Uint8Array(this.memory).set(bytes, this.start - origin);
  }

  /** Grows the store to span `start` to `end`. `spare` adds 50% at each end, so that many steps take linear time. */
  extend(start: number, end: number, spare: boolean): void {
    const { origin, memory } = this;
    if (start < origin || end > origin + memory.byteLength || this.#alignedBelow(origin) !== origin) {
      const room = spare ? Math.floor((this.end - this.start) / 2) : 0;
      this.#moveTo(this.#alignedBelow(start - room), end + room, undefined);
    }
    this.start = start;
    this.end = end;
  }

  /** Moves the bytes to an ArrayBuffer without spare room, which is resizable if `maxEnd` is set. */
  settle(): void {
    const { start, end, maxEnd, memory } = this;
    const origin = this.#alignedBelow(start);
    const isExact = origin === this.origin && memory.byteLength === end - origin;
    if (!isExact || (maxEnd !== undefined && !memory.resizable)) this.#moveTo(origin, end, maxEnd);
  }
}
