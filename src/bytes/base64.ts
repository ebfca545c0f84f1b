import { DecodeError } from "../core/errors.ts";

/** Few enough to pass as arguments. */
const BYTES_PER_CALL = 8192;

export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += BYTES_PER_CALL)
    binary += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + BYTES_PER_CALL));
  return btoa(binary);
}

/** @throws {DecodeError} whose offset counts characters, for text that is not base64. */
export function fromBase64(text: string): Uint8Array {
  if (typeof text !== "string")
    throw new TypeError(`parse takes the string that stringify made, not ${text === null ? text : typeof text}`);
  let binary: string;
  try {
    binary = atob(text);
  } catch (cause) {
    const stray = text.search(/[^A-Za-z\d+/=\t\n\f\r ]|=(?=\s*[^=\s])/);
    throw stray < 0
      ? new DecodeError("TRUNCATED", "the base64 text ends inside a byte", text.length, { cause })
      : new DecodeError("MALFORMED", `the text is not base64: it has ${JSON.stringify(text[stray])}`, stray, { cause });
  }
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}
