// What a part throws is private: its message may name a database, a query or a password.
import type { Registry } from "../../rich/types/registry.ts";
import { isObject } from "../../values/properties.ts";

const MESSAGE = "The server could not produce this part. Its log has the details under this error's digest.";

const masks: WeakSet<object> = /* @__PURE__ */ new WeakSet();

export const isMask = (value: unknown): boolean => masks.has(value as object);

/** An Error that says nothing but a random digest, by which the original can be found in the server's log. */
export function newMask(): Error & { digest: string } {
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0"));
  const mask = Object.assign(new Error(MESSAGE), { digest: digits.join("") });
  delete mask.stack;
  masks.add(mask);
  return mask;
}

/** Prints `original`, and returns its mask. */
export function maskOf(original: unknown): Error {
  const mask = newMask();
  const heading = `clonewire/live: a part failed, digest ${mask.digest}:`;
  try {
    console.error(heading, original);
  } catch {
    console.error(heading, "what it threw cannot be printed");
  }
  return mask;
}

/** Returns an instance of a registered class as it is, since that is meant for the reader, and a mask for all else. */
export function screened(thrown: unknown, registry: Registry): unknown {
  const isPublic = isMask(thrown) || (isObject(thrown) && registry.of(thrown) !== undefined);
  return isPublic ? thrown : maskOf(thrown);
}
