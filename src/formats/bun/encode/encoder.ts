import { Refusal } from "../../../core/errors.ts";
import { NO_WRITE_HOOKS, type Place, type Step, type Walk, type WriteHooks } from "../../../core/hooks.ts";
import type { SerializeOptions } from "../../../core/options.ts";
import { PayloadWriter } from "../../../walk/payload-writer.ts";
import { References } from "../../../walk/references.ts";
import { Reusable } from "../../../walk/reusable.ts";
import { indexWidth, maxPatternChars, TOO_MANY_PATTERNS } from "../layout.ts";
import { Tag, Version } from "../tags.ts";
import type { CauseMarkers } from "./causes.ts";
import { ENVELOPE_HEAD_BYTES, type Envelope } from "./envelope.ts";
import type { Frame } from "./frame.ts";
import { Lane } from "./lane.ts";
import { type FormatSettings, formatSettingsOf } from "./settings.ts";
import { StringWriter } from "./strings.ts";
import { ExtraPoolEntries } from "./version-13.ts";

/** The state of writing one payload in Bun's format. */
export class Encoder extends PayloadWriter<Frame> implements Walk {
  readonly strings: StringWriter = new StringWriter(this.out);
  readonly lane: Lane = new Lane(this);
  usesLane = true;
  format: FormatSettings = formatSettingsOf();
  hooks: WriteHooks = NO_WRITE_HOOKS;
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
  /** Where the body of the annex starts in the scratch buffer, or 0 if there is no annex. */
  annexStart = 0;
  entriesBeforeRoot = 0;

  begin(options: SerializeOptions | undefined, hooks: WriteHooks, usesLane: boolean): void {
    this.format = formatSettingsOf(options);
    // Room is left for the longer of the two heads, as it is not yet known which is needed.
    this.start(options, ENVELOPE_HEAD_BYTES);
    this.hooks = hooks;
    this.version = this.format.maxVersion;
    const isLegacy = this.version === Version.Legacy;
    // The lane does not know version 13's rules for Dates, BigInts and references.
    this.usesLane = usesLane && !isLegacy;
    if (isLegacy) this.extraEntries = new ExtraPoolEntries();
  }

  override release(): void {
    super.release();
    this.strings.reset();
    this.lane.reset();
    this.format = formatSettingsOf();
    this.hooks = NO_WRITE_HOOKS;
    this.envelope = this.causeMarkers = this.extraEntries = undefined;
    this.hasCause = false;
    this.patternChars = this.annexStart = this.entriesBeforeRoot = 0;
    encoders.giveBack(this);
  }

  protected override complete(): number {
    const { out, annexStart } = this;
    if (annexStart > 0) out.view.setUint32(annexStart - 4, out.bytesAfter(annexStart), true);
    const byteLength = super.complete();
    if (this.patternChars > maxPatternChars(byteLength)) throw new Refusal("LIMIT", TOO_MANY_PATTERNS);
    return byteLength;
  }

  /** An object that the hooks want is pooled even in a tree, since the annex may refer to it. */
  override enter(object: object, mayRepeat: boolean): boolean {
    return super.enter(object, mayRepeat && this.settings.tree && this.hooks.wants?.(object) !== true);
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
    view.setUint32(at + 1, index + this.entriesBeforeRoot, true);
    return at + 1 + indexWidth(size + this.entriesBeforeRoot);
  }

  get depth(): number {
    return this.trail.depth;
  }

  get step(): Step | undefined {
    return this.trail.depth > 0 ? this.trail.top.step : undefined;
  }

  containerAt(depth: number): object | undefined {
    return depth >= 0 && depth < this.trail.depth ? this.trail.levels[depth].source : undefined;
  }

  place(depth?: number): Place {
    return this.trail.place(depth);
  }

  get keepsCauses(): boolean {
    return this.version >= Version.CauseMarkers;
  }
}

export const encoders: Reusable<Encoder> = /* @__PURE__ */ new Reusable(() => new Encoder());
