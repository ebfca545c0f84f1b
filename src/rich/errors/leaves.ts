// What becomes of a leaf or key inside an Error: first by its own name and form, and then by the secrets of the whole Error.

import { isContainer, kindOfAny } from "../../values/kinds.ts";
import { attempt, isObject, OMIT } from "../../values/properties.ts";
import { isError, type TypeFinder } from "../types/type-finder.ts";
import type { Slot } from "./contents.ts";
import type { Redactor } from "./redactor.ts";
import { looksRandom, REDACTED } from "./secret-text.ts";
import { isSought, redacts, Secrecy } from "./secrets.ts";
import type { Sketch } from "./sketch.ts";

/** Whether `value` is a leaf to redact because of its place. Errors and containers are searched instead. */
export function isSecretLeaf(value: unknown, secrecy: Secrecy, name: string | undefined, types: TypeFinder): boolean {
  if (secrecy === Secrecy.None) return false;
  const hasStructure =
    isObject(value) &&
    attempt(() => isError(value) || (isContainer(kindOfAny(value)) && types.encodedTypeOf(value) === undefined)) ===
      true;
  return !hasStructure && redacts(secrecy, value, name);
}

/** Returns what is written for a hidden leaf, which is from then on looked for in the Error's other texts. */
export function redactLeaf({ found, name }: Slot, secrecy: Secrecy, redactor: Redactor | undefined): string {
  if (["string", "number", "bigint"].includes(typeof found))
    redactor?.learn(`${found}`, isSought(secrecy, `${found}`, name));
  return REDACTED;
}

/** A key may be a secret too, as a session's id or a database's URL is. `secrecy` is that of its container. */
export function cleanKey(key: string, secrecy: Secrecy, redactor: Redactor | undefined): string {
  const mayBeSecret = secrecy === Secrecy.Whole || (secrecy >= Secrecy.Inside && key.length > 11);
  if (mayBeSecret && (looksRandom(key) || /^[\d -]{6,}$/.test(key))) return REDACTED;
  return /[^\w$-]/.test(key) ? (redactor?.clean(key) ?? key) : key;
}

/** The text for a slot of `holder`, cleaned again now that all the secrets of the Error are known. */
export function sweptText(holder: Sketch, { found, kept, step }: Slot, redactor: Redactor): unknown {
  if (typeof kept !== "string" || kept === REDACTED) return kept;
  const isAsFound = typeof found === "string" && (step !== "cause" || holder.spot.screen === undefined);
  const swept = redactor.clean(isAsFound ? found : kept);
  // A password may be the same word as the scheme or host, without which a URL could not be read.
  return step === "href" && holder.plan.encoding !== undefined && attempt(() => new URL(swept)) === OMIT ? kept : swept;
}

/** The sweep skips keys such as `user` or `statusCode`, or a password that is such a word would rename fields. */
export const isFieldName = (key: unknown): boolean => typeof key === "string" && /^[a-z][A-Za-z]*$/.test(key);
