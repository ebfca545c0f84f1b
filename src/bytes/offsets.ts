/** Ascending offsets in about a byte each, since a payload may need one for every few of its own bytes. */
export class Offsets {
  size = 0;
  /** The distance from each offset to the next, seven bits a byte. The top bit says that more follow. */
  #gaps = new Uint8Array(16);
  #end = 0;
  #last = 0;

  add(offset: number): void {
    if (this.#end + 5 > this.#gaps.length) {
      const gaps = new Uint8Array(this.#end * 2);
      gaps.set(this.#gaps);
      this.#gaps = gaps;
    }
    let gap = offset - this.#last;
    for (; gap > 0x7f; gap >>>= 7) this.#gaps[this.#end++] = gap | 0x80;
    this.#gaps[this.#end++] = gap;
    this.#last = offset;
    this.size++;
  }

  forEach(visit: (offset: number) => void): void {
    for (let at = 0, offset = 0, scale = 1; at < this.#end; at++) {
      const byte = this.#gaps[at];
      offset += (byte & 0x7f) * scale;
      scale = byte > 0x7f ? scale * 0x80 : 1;
      if (scale === 1) visit(offset);
    }
  }
}
