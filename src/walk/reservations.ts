/** The address space that the resizable buffers of one payload may reserve together: 64 GiB. */
const MAX_RESERVED_BYTES = 0x10_0000_0000;
/** Each resizable buffer is a memory mapping, of which a process has few, so each counts as at least 4 MiB. */
const MIN_RESERVATION_BYTES = 0x40_0000;

export const TOO_MUCH_RESERVED = "resizable buffers reserve over 64 GiB";

/** The budget for resizable buffers. Writers keep to it too, so that they write nothing that a reader would refuse. */
export class Reservations {
  #total = 0;

  /** Counts a buffer that can grow to `maxByteLength`, and returns whether the payload is still within the budget. */
  add(maxByteLength: number): boolean {
    this.#total += Math.max(maxByteLength, MIN_RESERVATION_BYTES);
    return this.#total <= MAX_RESERVED_BYTES;
  }

  reset(): void {
    this.#total = 0;
  }
}
