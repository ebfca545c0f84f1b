import { copyOf } from "../../../bytes/memory.ts";
import type { Reader } from "../../../bytes/reader.ts";
import { builtin, globals } from "../../../core/platform.ts";
import { immutableCopy, markAsBuffer, trackingView, type ViewConstructor } from "../../../values/construct.ts";
import { ELEMENT_BYTES, VIEW_NAMES, ViewType } from "../../../values/views.ts";
import { HOST_VIEW_TYPES, VIEW_KINDS } from "../layout.ts";
import { HostType, Tag, ViewFlag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { readSize, readVarint, takeTag } from "./scalars.ts";

/** What Deno puts where Node has a type. */
const DENO_HOST_TYPE = 0xffff_ffff;

function viewConstructor(input: Reader, type: ViewType, at: number): ViewConstructor {
  const name = VIEW_NAMES[type] ?? input.fail("MALFORMED", "invalid type of view", at);
  return (globals[name] as ViewConstructor) ?? input.fail("UNSUPPORTED_TYPE", `this runtime has no ${name}`, at);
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
  const type = VIEW_KINDS.indexOf(input.u8());
  const View = viewConstructor(input, type, at);
  const byteOffset = readSize(input);
  const byteLength = readSize(input);
  const flags = decoder.viewsHaveFlags ? readVarint(input) : 0;
  const step = ELEMENT_BYTES[type];
  const tracks = (flags & ViewFlag.TracksLength) > 0;
  const isResizable = (flags & ViewFlag.IsResizable) > 0;
  if (isResizable !== (object.resizable === true) || (tracks && !isResizable))
    input.fail("MALFORMED", "a view's flags do not suit its buffer", at);
  if (byteOffset % step !== 0 || byteLength % step !== 0 || byteOffset + byteLength > object.byteLength) {
    input.fail("MALFORMED", "a view is misaligned or outside its buffer", at);
  }
  return decoder.objects.add(
    tracks ? trackingView(View, object, byteOffset, step) : new View(object, byteOffset, byteLength / step),
  );
}

/** Layout: varint count, then a varint length and DER bytes for each. Any after the first are its issuers. */
function readCertificate(input: Reader, at: number): object {
  const chain = new Set<Uint8Array>();
  for (let count = readVarint(input); count > 0; count--) chain.add(input.borrow(readVarint(input)));
  const crypto = builtin("node:crypto") ?? input.fail("UNSUPPORTED_TYPE", "this runtime has no X509Certificate", at);
  if (chain.size > 1) input.fail("UNSUPPORTED_TYPE", "a certificate cannot be made with its chain of issuers", at);
  try {
    return new crypto.X509Certificate([...chain][0]);
  } catch (cause) {
    return input.fail("MALFORMED", "invalid X509Certificate", at, cause);
  }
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
  const type = hostType === HostType.Buffer ? ViewType.Uint8Array : HOST_VIEW_TYPES.indexOf(hostType);
  const View = viewConstructor(input, type, at);
  const byteLength = readVarint(input);
  if (byteLength % ELEMENT_BYTES[type] !== 0) input.fail("MALFORMED", "a view ends inside an element", at);
  if (type !== ViewType.Uint8Array) return new View(copyOf(input.borrow(byteLength)).buffer, 0);
  const bytes = decoder.readBytes(byteLength);
  if (hostType === HostType.Buffer) markAsBuffer(bytes);
  return bytes;
}
