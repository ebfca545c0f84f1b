import { Refusal } from "../../../core/errors.ts";
import type { Limits, SerializeOptions } from "../../../core/options.ts";
import { Shape, Shapes } from "../../../values/shapes.ts";
import { PayloadWriter } from "../../../walk/payload-writer.ts";
import { References } from "../../../walk/references.ts";
import { Reusable } from "../../../walk/reusable.ts";
import { writeSettingsOf } from "../../../walk/settings.ts";
import { Tag } from "../tags.ts";
import { Frame, type Phase } from "./frame.ts";
import { putTagged } from "./scalars.ts";

/** Options for writing V8's format. */
export interface V8SerializeOptions extends Limits, Pick<SerializeOptions, "tree" | "backingStores"> {
  /**
   * How typed arrays are written. `"host"` (the default) is what `v8.serialize` does: Buffers stay Buffers, and each view
   * has its own bytes alone. `"native"` keeps shared stores and offsets, and is what Deno KV and the bare `v8.Serializer`
   * use, but Buffers become Uint8Arrays.
   */
  views?: "host" | "native";
}

/** The state of writing one payload in V8's format. */
export class Encoder extends PayloadWriter<Frame> {
  /** Guesses each key from the one before, which saves converting it again. */
  readonly keys: Shapes<Shape> = new Shapes(Shape);
  /** The Errors whose cause is being written, if the reader may be Node 20. */
  readonly openErrors = new Set<object>();
  views: V8SerializeOptions["views"] = "host";
  /** Whether this is a message of Node's advanced IPC, whose reader may be any Node or Deno and dies of what it cannot read. */
  isMessage = false;

  begin(options: V8SerializeOptions | undefined, isMessage: boolean): void {
    this.start(writeSettingsOf(options), 0);
    this.views = options?.views ?? "host";
    // Only native views can be joined, which changes the ids of later objects.
    if (this.views === "native") this.references = new References();
    this.isMessage = isMessage;
  }

  override release(): void {
    super.release();
    this.keys.tidy();
    if (this.openErrors.size > 0) this.openErrors.clear();
    encoders.giveBack(this);
  }

  open(source: object, phase: Phase): Frame {
    const { trail } = this;
    return trail.push(new Frame(source, phase, trail.depth === 0 ? this.keys.root : trail.top.shape));
  }

  protected writeReference(id: number, object: object): void {
    if (this.openErrors.has(object))
      throw new Refusal("UNSAFE_FOR_VERSION", "Node 20 cannot read an Error inside its own cause");
    const at = this.out.reserve(0);
    this.references?.add(at + 1, id, this.objects.size);
    this.out.offset = putTagged(this.out.view, at, Tag.Reference, id);
  }
}

export const encoders: Reusable<Encoder> = /* @__PURE__ */ new Reusable(() => new Encoder());
