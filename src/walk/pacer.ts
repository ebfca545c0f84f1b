import { allocate } from "../bytes/memory.ts";

/** Long work gives the event loop a turn after this many milliseconds. */
const SLICE_MS = 4;
/** This much binary data is copied at a time. */
export const SLICE_BYTES = 0x10_0000;

/** Lets timers and input run. A browser would delay a timer by 4 ms, so there a message is sent instead. */
function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof setImmediate === "function") return void setImmediate(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = (): void => resolve(port1.close());
    port2.postMessage(undefined);
  });
}

/** Cuts long work into slices. */
export class Pacer {
  #sliceStart: number = performance.now();

  get isDue(): boolean {
    return performance.now() - this.#sliceStart > SLICE_MS;
  }

  async rest(): Promise<void> {
    await nextTurn();
    this.#sliceStart = performance.now();
  }

  /** A copy with an ArrayBuffer of its own, made in slices. */
  async copy(bytes: Uint8Array): Promise<Uint8Array> {
    const copy = allocate(bytes.length);
    for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
      copy.set(bytes.subarray(at, at + SLICE_BYTES), at);
      if (this.isDue) await this.rest();
    }
    return copy;
  }
}

/** Work that yields wherever it can be paused, and returns its result. */
export type Steps<Result> = Generator<void, Result, void>;
