import { Refusal } from "../../../core/errors.ts";
import type { WriteContext } from "../../../core/format.ts";
import type { SerializeOptions } from "../../../core/options.ts";
import type { Kind } from "../../../values/kinds.ts";
import { StoreWriter } from "../../../walk/partial-views.ts";
import { References } from "../../../walk/references.ts";
import { Reusable } from "../../../walk/reusable.ts";
import { writeSettingsOf } from "../../../walk/settings.ts";
import { indexWidth, maxPatternChars, TOO_MANY_PATTERNS } from "../layout.ts";
import { Tag, Version } from "../tags.ts";
import { ENVELOPE_HEAD_BYTES, type Envelope } from "./envelope.ts";
import { Lane } from "./lane.ts";
import type { WriteLevel } from "./level.ts";
import { StringWriter } from "./strings.ts";
import { type CauseMarkers, ExtraPoolEntries, type FormatSettings, formatSettingsOf } from "./versions.ts";

export type HostWriter = (encoder: Encoder, object: object, kind: Kind) => void;

/** The state of writing one payload in Bun's format. */
export class Encoder extends StoreWriter<WriteLevel> {
  readonly strings: StringWriter = new StringWriter(this.out);
  readonly lane: Lane = new Lane(this);
  usesLane = true;
  format: FormatSettings = formatSettingsOf();
  /** Writes a Blob or CryptoKey, if the caller can wait for its bytes. */
  writeHost: HostWriter | undefined;
  /** The version whose Error records are being written. */
  version: Version = Version.Standard;
  hasCause = false;
  /** The total length of the RegExp patterns, which a reader limits. */
  patternChars = 0;
  /** Made at the first Buffer. */
  envelope: Envelope | undefined;
  /** Made at the first Error. */
  causeMarkers: CauseMarkers | undefined;
  /** Made only for version 13. */
  extraEntries: ExtraPoolEntries | undefined;

  begin(options: SerializeOptions | undefined, context: WriteContext): void {
    this.format = formatSettingsOf(options);
    // Room is left for the longer of the two heads, as it is not yet known which is needed.
    this.start(writeSettingsOf(options), ENVELOPE_HEAD_BYTES);
    this.context = context;
    this.version = this.format.maxVersion;
    const isLegacy = this.version === Version.Legacy;
    // The lane does not know version 13's rules for Dates, BigInts and references.
    this.usesLane = !isLegacy;
    if (isLegacy) this.extraEntries = new ExtraPoolEntries();
  }

  override release(): void {
    super.release();
    this.strings.reset();
    this.lane.reset();
    this.format = formatSettingsOf();
    this.envelope = this.causeMarkers = this.extraEntries = this.writeHost = undefined;
    this.hasCause = false;
    this.patternChars = 0;
    encoders.giveBack(this);
  }

  protected override complete(): number {
    const byteLength = super.complete();
    if (this.patternChars > maxPatternChars(byteLength)) throw new Refusal("LIMIT", TOO_MANY_PATTERNS);
    return byteLength;
  }

  protected writeReference(index: number): void {
    this.out.offset = this.putReference(index, this.out.reserve(0));
  }

  /** Layout: tag, pool index. Returns the offset after the reference. */
  putReference(index: number, at: number): number {
    const { view } = this.out;
    const { size } = this.objects;
    this.extraEntries?.checkReference(index, size);
    this.references ??= new References();
    this.references.add(at + 1, index, size);
    view.setUint8(at, Tag.Reference);
    view.setUint32(at + 1, index, true);
    return at + 1 + indexWidth(size);
  }

  get keepsCauses(): boolean {
    return this.version >= Version.CauseMarkers;
  }
}

export const encoders: Reusable<Encoder> = /* @__PURE__ */ new Reusable(() => new Encoder());
