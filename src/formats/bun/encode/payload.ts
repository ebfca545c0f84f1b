// Writes a payload: the walk, and then what depends on all of the value, such as the version and the envelope.

import { NO_CONTEXT, type Payload, type WriteContext } from "../../../core/format.ts";
import type { SerializeOptions } from "../../../core/options.ts";
import { type Renumbering, replaceStore } from "../../../walk/partial-views.ts";
import { indexWidth } from "../layout.ts";
import { Tag, Version } from "../tags.ts";
import { rewriterOf } from "./binary.ts";
import { type Encoder, encoders } from "./encoder.ts";
import { ENVELOPE_HEAD_BYTES, wrap } from "./envelope.ts";
import { walk } from "./walker.ts";

function indexBytes(index: number, objectCount: number): Uint8Array {
  return new Uint8Array(Uint32Array.of(index).buffer, 0, indexWidth(objectCount));
}

/** Patches each reference after objects are renumbered. `shift` is 1 if the envelope's array precedes the root. */
function renumber({ out, references, extraEntries }: Encoder, joined: Renumbering | undefined, shift: number): void {
  const renumbered = (oldIndex: number, oldCount: number): [index: number, objectCount: number] => {
    if (joined === undefined) return [oldIndex + shift, oldCount + shift];
    const [index, count] = [joined.indexOf(oldIndex), joined.countOf(oldCount)];
    extraEntries?.checkReference(joined.firstOf(oldIndex), count);
    return [index + shift, count + shift];
  };
  references?.forEach((at, oldIndex, oldCount) => {
    const [index, count] = renumbered(oldIndex, oldCount);
    const width = indexWidth(oldCount);
    if (indexWidth(count) !== width) out.replace(at, width, indexBytes(index, count));
    else for (let i = 0; i < width; i++) out.bytes[at + i] = index >>> (8 * i);
  });
  for (const excerpt of joined?.dropped ?? [])
    replaceStore(
      out,
      excerpt,
      Uint8Array.of(Tag.Reference, ...indexBytes(...renumbered(excerpt.index, excerpt.index))),
    );
}

/** Puts the version before the value that was just written, and the envelope around both if there are Buffers to list. */
function writeHead(encoder: Encoder, root: unknown): void {
  const { out, envelope, format, objects } = encoder;
  const version = encoder.hasCause ? format.maxVersion : Math.min(format.maxVersion, Version.Standard);
  const buffers = format.envelope ? envelope?.list(root as object, encoder, encoder.hasCause) : undefined;
  const joined = encoder.partialViews?.join(out, rewriterOf(out));
  encoder.hasEnvelope = buffers !== undefined && buffers.length > 0;
  // The envelope's outer array takes the pool's first entry.
  if (encoder.hasEnvelope || joined !== undefined) renumber(encoder, joined, encoder.hasEnvelope ? 1 : 0);
  out.start = encoder.hasEnvelope ? 0 : ENVELOPE_HEAD_BYTES - 4;
  if (buffers === undefined || !encoder.hasEnvelope) return void out.view.setUint32(out.start, version, true);
  const indices = buffers.map((index) => (joined?.indexOf(index) ?? index) + 1);
  wrap(out, version, indices, (joined?.countOf(objects.size) ?? objects.size) + 1);
}

/** Walks a value, under options that are resolved. `prepare` sees the encoder first, and tests turn its lane off there. */
export function encode(
  value: unknown,
  options: SerializeOptions | undefined,
  context: WriteContext = NO_CONTEXT,
  prepare?: (encoder: Encoder) => void,
): Payload {
  const encoder = encoders.take();
  try {
    encoder.begin(options, context);
    prepare?.(encoder);
    walk(encoder, value);
    writeHead(encoder, value);
    return encoder;
  } catch (error) {
    throw encoder.abandon(error);
  }
}
