import { DataCloneError, DecodeError } from "../core/errors.ts";
import type { Payload } from "../core/format.ts";
import { NodeBuffer } from "../core/platform.ts";
import { wrongInput } from "./diagnosis.ts";
import { finish } from "./memory.ts";
import { textInput } from "./text-input.ts";
import { textOutput } from "./text-output.ts";

export function toBase64(bytes: Uint8Array): string {
  return NodeBuffer === undefined
    ? btoa(textInput.readLatin1(bytes, 0, bytes.length, false))
    : NodeBuffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64");
}

/** For text that is known to be base64. */
export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  if (NodeBuffer !== undefined) return NodeBuffer.from(text, "base64");
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  textOutput.writeLatin1(bytes, 0, binary, binary.length);
  return bytes;
}

/** Buffer passes over whatever is not base64, so the text is checked first. */
function checkBase64(text: string): void {
  const other = text.search(/[^A-Za-z\d+/]/);
  const rest = other < 0 ? "" : text.slice(other);
  const stray = rest.search(/[^A-Za-z\d+/=\t\n\f\r ]|=(?=\s*[^=\s])/);
  if (stray >= 0)
    throw new DecodeError("MALFORMED", `the text is not base64: it has ${JSON.stringify(rest[stray])}`, other + stray);
  const length = text.length - rest.length + rest.replace(/\s/g, "").length;
  const paddingLength = rest.replace(/[^=]/g, "").length;
  if (length % 4 === 1 || paddingLength > 2 || (paddingLength > 0 && length % 4 !== 0))
    throw new DecodeError("TRUNCATED", "the base64 text ends inside a byte", text.length);
}

/** Every payload of ours starts like this in base64, and no JSON does. Other text that passes is refused later. */
const PAYLOAD_START = /^\s*(?:[A-Hw/]|$)/;

/** @throws {DecodeError} whose offset counts characters, for text that is not base64. */
export function payloadInText(text: string): Uint8Array<ArrayBuffer> {
  if (typeof text !== "string") throw wrongInput("the string that stringify made", text, "pass bytes to deserialize");
  if (!PAYLOAD_START.test(text)) {
    const reason = `this text is not from stringify (JSON?): it starts with ${JSON.stringify(text.slice(0, 4))}`;
    throw new DecodeError("FOREIGN_FORMAT", reason, 0);
  }
  checkBase64(text);
  return fromBase64(text);
}

/** The most bytes whose base64 fits V8's longest string, at three bytes to four characters. */
const MAX_TEXT_BYTES = (0x1fff_ffe8 / 4) * 3;

/** Assembles a payload as base64 text, and releases it. */
export function payloadAsText(payload: Payload): string {
  const bytes = finish(payload);
  if (bytes.length <= MAX_TEXT_BYTES) return toBase64(bytes);
  const reason = `a payload of over ${MAX_TEXT_BYTES} bytes does not fit a string: use serialize or save`;
  throw new DataCloneError("LIMIT", reason, "value");
}
