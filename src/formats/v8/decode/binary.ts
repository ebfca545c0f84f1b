import { copyOf } from "../../../bytes/memory.ts";
import type { Reader } from "../../../bytes/reader.ts";
import { checkedView, immutableCopy, markAsBuffer } from "../../../values/construct.ts";
import { nodeKeyFrom } from "../../../values/keys.ts";
import { ViewType } from "../../../values/views.ts";
import { HOST_VIEW_TYPES, VIEW_KINDS } from "../layout.ts";
import { HostType, Tag, ViewFlag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { readSize, readVarint, takeTag } from "./scalars.ts";

/** What Deno puts where Node has a type. */
const DENO_HOST_TYPE = 0xffff_ffff;

/** `type` is the result of a search in one of the tables of view types. */
function checkedType(input: Reader, type: number, at: number): ViewType {
  return type < 0 ? input.fail("MALFORMED", "invalid type of view", at) : type;
}

export function readArrayBuffer(decoder: Decoder, tag: Tag): ArrayBuffer {
  const { input } = decoder;
  const byteLength = readSize(input);
  if (tag === Tag.ArrayBuffer) return copyOf(input.borrow(byteLength)).buffer;
  if (tag === Tag.ImmutableBuffer) return immutableCopy(input.borrow(byteLength));
  const at = input.offset;
  return decoder.readResizable(byteLength, readSize(input), at);
}

/** A buffer and the view that may follow it are one value. Returns the view, or else `object`. */
export function withView(decoder: Decoder, object: object): object {
  const { input } = decoder;
  if (!(object instanceof ArrayBuffer) || !takeTag(input, Tag.View)) return object;
  const at = input.offset - 1;
  const type = checkedType(input, VIEW_KINDS.indexOf(input.u8()), at);
  const byteOffset = readSize(input);
  const byteLength = readSize(input);
  const flags = decoder.viewsHaveFlags ? readVarint(input) : 0;
  const tracks = (flags & ViewFlag.TracksLength) > 0;
  const isResizable = (flags & ViewFlag.IsResizable) > 0;
  if (isResizable !== (object.resizable === true) || (tracks && !isResizable))
    input.fail("MALFORMED", "a view's flags do not suit its buffer", at);
  // As in V8, the stored length must fit even if the view then follows its buffer's.
  const view = checkedView(type, object, byteOffset, byteLength, at);
  return decoder.objects.add(tracks ? checkedView(type, object, byteOffset, undefined, at) : view);
}

/** Layout: varint count, then a varint length and DER bytes for each. Any after the first are its issuers. */
function readCertificate(input: Reader, at: number): object {
  const chain = new Set<Uint8Array>();
  for (let count = readVarint(input); count > 0; count--) chain.add(input.borrow(readVarint(input)));
  if (chain.size > 1) input.fail("UNSUPPORTED_TYPE", "a certificate cannot be made with its chain of issuers", at);
  return nodeKeyFrom(undefined, [...chain][0], at);
}

/** Layout: varint type, varint byteLength, bytes. */
export function readHostObject(decoder: Decoder, at: number): object {
  const { input, host } = decoder;
  const hostType = readVarint(input);
  if (host === "Chromium" || hostType === DENO_HOST_TYPE) {
    input.fail(
      "UNSUPPORTED_TYPE",
      `only ${host === "Chromium" ? host : "Deno"} can read this object, such as a Blob or CryptoKey`,
      at,
    );
  }
  if (hostType === HostType.X509Certificate) return readCertificate(input, at);
  const type =
    hostType === HostType.Buffer ? ViewType.Uint8Array : checkedType(input, HOST_VIEW_TYPES.indexOf(hostType), at);
  const byteLength = readVarint(input);
  if (type !== ViewType.Uint8Array)
    return checkedView(type, copyOf(input.borrow(byteLength)).buffer, 0, byteLength, at);
  const bytes = decoder.readBytes(byteLength);
  if (hostType === HostType.Buffer) markAsBuffer(bytes);
  return bytes;
}
