// Finds the reader's class for a stored object, and checks that the stored version and form suit that class.

import { DecodeError } from "../../core/errors.ts";
import type { Revival, Revive, Stored } from "../../walk/policy.ts";
import type { Registered, Registry } from "./registry.ts";
import { TypeRestorer } from "./restorers.ts";
import { isStandardName, standardTypeNamed, withStandardDecode } from "./standard-types.ts";

/** The class that goes by a stored name, whatever its version or form. */
export type FindClass = (stored: Stored) => Registered | undefined;

/** Finds the classes of `registry`, and after them the standard types. `temporal` takes the place of the runtime's own. */
export function classesIn(registry: Registry | undefined, temporal: object | undefined): FindClass {
  return ({ name, isEncoded }) => {
    const registered = registry?.byName.get(name);
    if (registered === undefined) return standardTypeNamed(name, temporal);
    return isEncoded && registered.custom === undefined ? withStandardDecode(registered) : registered;
  };
}

/** The error for a stored object that `registered` cannot take, or `undefined` if it can. */
function mismatch(
  { name, isEncoded, version, offset }: Stored,
  registered: Registered | undefined,
): DecodeError | undefined {
  const unknown = (reason: string): DecodeError =>
    new DecodeError("UNKNOWN_TYPE", `type ${JSON.stringify(name)} ${reason}`, offset);
  if (registered === undefined && isEncoded && isStandardName(name)) {
    const advice = name.startsWith("Temporal.") ? ": pass a polyfill as the option temporal" : "";
    return new DecodeError("UNSUPPORTED_TYPE", `this runtime has no ${name}${advice}`, offset);
  }
  if (registered !== undefined && version !== registered.version) {
    if (version < registered.version && registered.migrate !== undefined) return undefined;
    return unknown(
      `is stored at version ${version}, but this codec has version ${registered.version}${version < registered.version ? " and no migrate" : ""}`,
    );
  }
  if (registered !== undefined && isEncoded === (registered.custom !== undefined)) return undefined;
  const advice = registered === undefined ? "" : ": to change its form, raise its version and add migrate";
  return unknown(
    `is not registered ${isEncoded ? "with encode and decode functions" : "as a class"} in this codec${advice}`,
  );
}

/** With `keepsUnknown`, an object that no class can take stays as it is stored. */
export function reviverOf(find: FindClass, keepsUnknown: boolean): Revive {
  return (stored): Revival | undefined => {
    const registered = find(stored);
    const error = mismatch(stored, registered);
    if (error !== undefined && !keepsUnknown) throw error;
    if (error !== undefined || registered === undefined) return undefined;
    const type = registered.custom === undefined ? registered.class : undefined;
    return type !== undefined && stored.version === registered.version
      ? { class: type, prototype: registered.prototype, restorer: undefined }
      : { class: type, prototype: undefined, restorer: new TypeRestorer(stored, registered) };
  };
}
