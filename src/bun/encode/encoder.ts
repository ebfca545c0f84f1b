import { Writer } from "../../bytes/writer.ts";
import { NO_WRITE_HOOKS, type WriteHooks } from "../../core/hooks.ts";
import { ObjectPool } from "../../values/identity.ts";
import { ROOT, Trail } from "../../values/paths.ts";
import { indexWidth } from "../layout.ts";
import { Tag, Version } from "../tags.ts";
import type { CauseMarkers } from "./causes.ts";
import { ENVELOPE_HEAD_BYTES, Envelope } from "./envelope.ts";
import type { Frame } from "./frame.ts";
import type { Lane } from "./lane.ts";
import { Phantoms } from "./legacy.ts";
import { DEFAULTS, type Settings } from "./settings.ts";
import { StringWriter } from "./strings.ts";

/** The parts that write one payload. It is reused, and keeps no value between payloads. */
export class Encoder {
  readonly out = new Writer();
  readonly strings = new StringWriter(this.out);
  readonly objects = new ObjectPool();
  readonly trail = new Trail<Frame>();
  /** From the first reference or Buffer on. */
  envelope: Envelope | undefined;
  /** From the first Error on. */
  markers: CauseMarkers | undefined;
  /** Only in version 13. */
  phantoms: Phantoms | undefined;
  lane: Lane | undefined;
  /** The value that the lane paused at, for the general walker to write. Its key or index is written. */
  pending: unknown;
  settings: Settings = DEFAULTS;
  hooks: WriteHooks = NO_WRITE_HOOKS;
  /** The version whose Error records are being written. */
  version: Version = Version.Standard;
  hasCause = false;
  /** What the reader will count against its limits. */
  reservedBytes = 0;
  patternChars = 0;

  begin(settings: Settings, hooks: WriteHooks): void {
    // Room is left for the longer of the two heads, as it is not yet known which is needed.
    this.out.begin(ENVELOPE_HEAD_BYTES, settings.maxBytes);
    this.trail.begin(ROOT, settings.maxDepth);
    this.settings = settings;
    this.hooks = hooks;
    this.version = settings.maxVersion;
    if (settings.maxVersion === Version.Legacy) this.phantoms = new Phantoms();
    if (settings.tree) this.objects.allowGaps();
  }

  reset(): void {
    this.out.reset();
    this.strings.reset();
    this.objects.reset();
    this.trail.reset();
    this.settings = DEFAULTS;
    this.hooks = NO_WRITE_HOOKS;
    this.pending = this.envelope = this.markers = this.phantoms = undefined;
    this.hasCause = false;
    this.reservedBytes = this.patternChars = 0;
  }

  /**
   * Pools a new object and returns `true`, or writes a reference to a known one.
   * In a tree, plain data (`isData`) is only counted, so a repeat is written again.
   */
  enter(value: object, isData: boolean): boolean {
    const { tree } = this.settings;
    if (tree && isData && !this.hooks.wants?.(value)) {
      this.objects.skip();
      return true;
    }
    const index = this.objects.intern(value);
    // A reference that closed a cycle would keep it, with the plain data on the way silently doubled.
    if (tree && index >= 0) this.trail.checkForCycle(value);
    if (index >= 0) this.out.offset = this.putReference(index, this.out.reserve(0));
    return index < 0;
  }

  /** Layout: tag, pool index. Returns the offset after it. */
  putReference(index: number, at: number): number {
    const { view } = this.out;
    const { size } = this.objects;
    this.envelope ??= new Envelope();
    const { shift } = this.envelope;
    this.phantoms?.checkReference(index, size);
    this.envelope.noteReference(at + 1, size);
    view.setUint8(at, Tag.Reference);
    view.setUint32(at + 1, index + shift, true);
    return at + 1 + indexWidth(size + shift);
  }

  get keepsCauses(): boolean {
    return this.version >= Version.CauseMarkers;
  }

  isWritten(object: object): boolean {
    return this.objects.indexOf(object) >= 0;
  }
}
