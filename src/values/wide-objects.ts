import { RECORD_MAX_KEYS } from "./shapes.ts";

/** V8 turns an object into a hash table once more keys than this are assigned to it by computed names. */
export const FAST_MAX_KEYS = 15;
/** The most sorts of wide object that are remembered. The oldest makes room. */
const MAX_SAMPLES = 64;

/**
 * Keeps wide records fast to build and to use. V8 makes no hash table of a wide object while another object with the
 * same keys is alive. So this keeps one such object, without values, for each sort of wide object that a reader meets.
 */
export class WideObjects {
  readonly #samples = new Set<object>();

  /** Hears of a finished object with `keyCount` keys. Returns whether it was wide. */
  note(object: object, keyCount: number): boolean {
    if (keyCount <= FAST_MAX_KEYS || keyCount > RECORD_MAX_KEYS) return false;
    const samples = this.#samples;
    samples.add(Object.fromEntries(Object.keys(object).map((key) => [key, null])));
    if (samples.size > MAX_SAMPLES) samples.delete(samples.values().next().value as object);
    return true;
  }
}
