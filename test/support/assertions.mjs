import { expect } from "vitest";
import { toHex } from "./bytes.mjs";

/** Shows where they first differ, which comparing megabytes as a whole would take minutes to do. */
export function expectSameBytes(actual, expected) {
  const at = Buffer.compare(actual, expected) === 0 ? 0 : actual.findIndex((byte, i) => byte !== expected[i]);
  const around = (bytes) => ({ length: bytes.length, at, bytes: toHex(bytes.subarray(at, at + 16)) });
  expect(around(actual)).toEqual(around(expected));
}

/** What `action` returns or throws, in a form that can be compared. */
export function outcomeOf(action) {
  try {
    return { result: action() };
  } catch ({ name, code, path, offset, message }) {
    return { name, code, path, offset, message };
  }
}
