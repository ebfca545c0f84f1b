import { foreignBytes, WRITTEN_BY_RICH } from "../../../bytes/diagnosis.ts";
import type { Reader } from "../../../bytes/reader.ts";
import type { Decoded } from "../../../core/format.ts";
import type { DeserializeOptions } from "../../../core/options.ts";
import { markAsBuffer } from "../../../values/construct.ts";
import { Reusable } from "../../../walk/reusable.ts";
import { type ReadSettings, readSettingsOf } from "../../../walk/settings.ts";
import { ANNEX_MAGIC, ENVELOPE_MAGIC, hasMagic, LANE_DEPTH, NEWEST_POSSIBLE_VERSION } from "../layout.ts";
import { Tag, Version } from "../tags.ts";
import { Decoder, STORE_IS_SHARED } from "./decoder.ts";
import { type AnnexInput, type Extras, NO_EXTRAS } from "./extras.ts";
import { Lane } from "./lane.ts";
import { readValue, walk } from "./walker.ts";

/** Gives each value to the fast lane, which returns it whole, unless it is too deep for that. */
class LaneDecoder extends Decoder {
  readonly lane: Lane = new Lane(this);

  readChild(): unknown {
    const { depth, lane } = this;
    if (depth >= lane.depthLimit) return readValue(this);
    const value = lane.read(depth);
    this.depth = depth;
    return value;
  }

  override reset(): void {
    super.reset();
    this.lane.reset();
  }
}

const decoders: Reusable<LaneDecoder> = /* @__PURE__ */ new Reusable(() => new LaneDecoder());

export function readVersion(input: Reader): number {
  const at = input.offset;
  const { bytes, end } = input;
  if (bytes[at] === ENVELOPE_MAGIC[0] && bytes[at + 1] === ENVELOPE_MAGIC[1] && at + 1 < end)
    input.fail("UNSUPPORTED_VERSION", "expected version 1 of the Buffer envelope, and only one of those", at);
  // A version is a small `u32`. Even truncated input starts like one, so anything else is foreign.
  if (end === 1 && (bytes[0] < Version.Legacy || bytes[0] > Version.CauseTag))
    throw foreignBytes(bytes.subarray(0, 1), 0);
  for (let i = at; i < at + 4 && i < end; i++)
    if (bytes[i] > (i === at ? NEWEST_POSSIBLE_VERSION : 0)) throw foreignBytes(bytes.subarray(at, end), at);
  const version = input.u32();
  if (version < Version.Legacy || version > Version.CauseTag) {
    input.fail("UNSUPPORTED_VERSION", `expected format version 13 to 16, found ${version}`, at);
  }
  return version;
}

/** Extra budget for an annex, since a string is written only once however many URLs are built from it. */
const POOLED_TEXT_BYTES = 0x800_0000;

const FORMS = { Reference: Tag.Reference, Object: Tag.Object, Array: Tag.Array };

function annexInput(decoder: Decoder): AnnexInput {
  const { input } = decoder;
  decoder.extendBudget(POOLED_TEXT_BYTES);
  return {
    budget: decoder,
    offset: () => input.offset,
    isAtEnd: () => input.peek() === undefined,
    choice: (what, max) => input.choice(what, max),
    text: () => decoder.strings.read(),
    value: () => walk(decoder),
    valueIf: (form) => ((input.peek() ?? FORMS[form]) === FORMS[form] ? (walk(decoder) as object) : undefined),
  };
}

/** Steps over an annex's magic, if it comes next. If other bytes may follow the payload, a partial match is ignored. */
function takeAnnexMagic({ input, isWhole }: Decoder): boolean {
  const { bytes, offset, end } = input;
  if (!isWhole && !(offset + ANNEX_MAGIC.length <= end && hasMagic(bytes, offset, ANNEX_MAGIC))) return false;
  return input.takeMagic(ANNEX_MAGIC);
}

function readAnnex(decoder: Decoder, root: unknown): Decoded {
  const { input } = decoder;
  const read =
    decoder.extras.readAnnex ?? input.fail("FOREIGN_FORMAT", WRITTEN_BY_RICH, input.offset - ANNEX_MAGIC.length);
  const version = input.u8();
  const body = input.take(input.u32());
  decoder.checkEnd();
  const end = input.offset;
  input.offset = body;
  input.end = end;
  decoder.version = Version.CauseTag;
  return { value: read(version, annexInput(decoder))(root), end };
}

function readPayload(decoder: Decoder): Decoded {
  const { input } = decoder;
  const isEnveloped = input.takeMagic(ENVELOPE_MAGIC);
  decoder.version = readVersion(input);
  const value = isEnveloped ? readEnvelope(decoder) : walk(decoder);
  if (input.offset < input.end && takeAnnexMagic(decoder)) return readAnnex(decoder, value);
  decoder.checkEnd();
  return { value, end: input.offset };
}

function read(bytes: Uint8Array, settings: ReadSettings, isWhole: boolean, extras: Extras, usesLane: boolean): Decoded {
  const decoder = decoders.take();
  try {
    decoder.extras = extras;
    decoder.lane.depthLimit = usesLane ? Math.min(LANE_DEPTH, settings.maxDepth) : 0;
    return decoder.read(bytes, settings, isWhole, readPayload);
  } catch (error) {
    if (error !== STORE_IS_SHARED) throw error;
    return read(bytes, { ...settings, binary: "copy" }, isWhole, extras, usesLane);
  } finally {
    decoders.giveBack(decoder);
  }
}

/** Reads a whole payload. Tests turn `usesLane` off, to compare the fast lane with the general walker. */
export function decode(
  bytes: Uint8Array,
  options: DeserializeOptions | undefined,
  extras: Extras = NO_EXTRAS,
  usesLane: boolean = true,
): unknown {
  return read(bytes, readSettingsOf(options), true, extras, usesLane).value;
}

/** Reads the payload at the start of `bytes`, which other bytes may follow. */
export function decodeFirst(bytes: Uint8Array, settings: ReadSettings, extras: Extras = NO_EXTRAS): Decoded {
  return read(bytes, settings, false, extras, true);
}

/** Reads `[value, buffers]`, makes Buffers of the listed views and returns the value. */
function readEnvelope(decoder: Decoder): unknown {
  const at = decoder.input.offset;
  // The outer array is not the user's nesting.
  decoder.maxDepth++;
  const pair = walk(decoder);
  decoder.maxDepth--;
  const malformed = (): never => decoder.input.fail("MALFORMED", "invalid Buffer envelope", at);
  if (!Array.isArray(pair) || pair.length !== 2 || !Array.isArray(pair[1])) return malformed();
  const list: unknown[] = pair[1];
  for (let i = 0; i < list.length; i++) {
    const view = list[i];
    markAsBuffer(view instanceof Uint8Array ? view : malformed());
  }
  return pair[0];
}
