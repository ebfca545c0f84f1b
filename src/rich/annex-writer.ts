import { ABSENT, type EncodePlugin, type Encoder } from "../bun/encode/encoder.ts";
import { type Frame, pathOf } from "../bun/encode/frame.ts";
import { walk } from "../bun/encode/walker.ts";
import { ANNEX_MAGIC, isIndex } from "../bun/layout.ts";
import { Version } from "../bun/tags.ts";
import { Refusal } from "../core/errors.ts";
import { Kind, kindOf } from "../values/kinds.ts";
import { ANNEX_VERSION, type Box, Fact } from "./annex.ts";
import { addInherited, compositeName, isInRecord, ownProperties, type Properties } from "./error-facts.ts";
import type { CustomType, Registered, Registry } from "./registry.ts";

/** Returns what to write in place of a value that cannot be cloned, or `undefined` to leave it out. */
export type OnUncloneable = (value: unknown, path: string) => unknown;

/** Kinds that the synchronous walker refuses, unless a foreign writer claims them. */
const REFUSED_KINDS: readonly Kind[] = [Kind.Uncloneable, Kind.Blob, Kind.CryptoKey];
/** Kinds whose own properties are written already. A registered class of any other kind needs them in the annex. */
const KEYED_KINDS: readonly Kind[] = [Kind.Object, Kind.Map, Kind.Set, Kind.Error, Kind.DOMException];

/** Collects what the standard view leaves out while the root is walked, and writes it after the root. */
export class AnnexWriter implements EncodePlugin {
  readonly #encoder: Encoder;
  readonly #registry: Registry;
  readonly #onUncloneable: OnUncloneable | undefined;
  readonly #properties: (Properties & { target: object; place: Frame | undefined })[] = [];
  readonly #names = new Map<object, [Fact, string]>();
  readonly #boxes = new Map<object, { box: Box; depth: number }>();
  /** By depth: a frozen copy of each open frame. The walker's own move on, and properties are written much later. */
  readonly #trail: Frame[] = [];
  /** In the annex, the trail down to this depth serves only for paths: those containers are complete. */
  #closedDepth = 0;
  #bodyStart = 0;

  constructor(encoder: Encoder, registry: Registry, onUncloneable: OnUncloneable | undefined) {
    this.#encoder = encoder;
    this.#registry = registry;
    this.#onUncloneable = onUncloneable;
  }

  visit(original: unknown, frame: Frame | undefined): unknown {
    const value =
      this.#onUncloneable !== undefined && this.#isRefused(original) ? this.#replace(original, frame) : original;
    if (typeof value !== "object" || value === null) return value;
    if (frame !== undefined) this.#trail[frame.depth] = { ...frame, parent: this.#trail[frame.depth - 1] };
    const registered = this.#registry.of(value);
    if (registered === undefined) return value;
    if (registered.custom !== undefined) return this.#box(value, registered.name, registered.custom, frame?.depth ?? 0);
    if (!this.#names.has(value)) this.#noteInstance(value, registered, frame);
    return value;
  }

  #isRefused(value: unknown): boolean {
    if (typeof value !== "object") return typeof value === "function" || typeof value === "symbol";
    if (value === null || Array.isArray(value) || this.#registry.of(value)?.custom) return false;
    const kind = kindOf(value);
    return REFUSED_KINDS.includes(kind) && !this.#encoder.foreign?.claims(value, kind);
  }

  #beforeUserCode(): void {
    this.#encoder.out.settle();
    // Bun's scan cannot find a Buffer in what that code returns.
    this.#encoder.listsEveryBuffer = true;
  }

  #replace(value: unknown, frame: Frame | undefined): unknown {
    this.#beforeUserCode();
    const replacement = this.#onUncloneable?.(value, pathOf(frame));
    return replacement === undefined ? ABSENT : replacement;
  }

  #box(value: object, name: string, custom: CustomType<object>, depth: number): Box {
    const known = this.#boxes.get(value);
    if (known !== undefined && this.#encoder.objects.indexOf(known.box) >= 0) {
      const isInsideItself =
        known.depth >= this.#closedDepth && known.depth < depth && this.#trail[known.depth + 1].source === known.box;
      if (isInsideItself && custom.create === undefined) {
        throw new Refusal(
          "UNCLONEABLE",
          `the data of a "${name}" leads back to it, so its type needs a create function`,
        );
      }
      return known.box;
    }
    this.#beforeUserCode();
    const box = known?.box ?? { $type: name, value: custom.encode(value) };
    this.#boxes.set(value, { box, depth });
    this.#names.set(box, [Fact.Encoded, name]);
    return box;
  }

  #noteInstance(value: object, { name }: Registered, frame: Frame | undefined): void {
    this.#names.set(value, [Fact.Instance, name]);
    if (Array.isArray(value) || KEYED_KINDS.includes(kindOf(value))) return;
    this.#noteProperties(
      value,
      ownProperties(value, (key, { enumerable }) => enumerable === true && !isIndex(key)),
      frame,
    );
  }

  error(error: Error, name: unknown, frame: Frame | undefined): void {
    const isDOMException = kindOf(error) === Kind.DOMException;
    const keepsCause = this.#encoder.maxVersion >= Version.CauseMarkers;
    const isMissing = (key: string, descriptor: PropertyDescriptor): boolean => {
      if (descriptor.get !== undefined && key !== "stack") this.#encoder.out.settle();
      return isDOMException || !isInRecord(key, descriptor, keepsCause);
    };
    const properties = ownProperties(error, isMissing, isDOMException ? {} : { name });
    const registered = this.#registry.of(error);
    if (!isDOMException && registered?.prototype !== Object.getPrototypeOf(error)) {
      const composite = registered === undefined ? compositeName(error) : undefined;
      if (composite !== undefined) this.#names.set(error, [Fact.Builtin, composite]);
      addInherited(properties, error, name, (registered?.prototype as Error | undefined)?.name ?? composite);
    }
    this.#noteProperties(error, properties, frame);
  }

  #noteProperties(target: object, properties: Properties, frame: Frame | undefined): void {
    if (Object.keys(properties.values).length === 0) return;
    this.#properties.push({ ...properties, target, place: frame && this.#trail[frame.depth] });
  }

  afterRoot(): void {
    const encoder = this.#encoder;
    const { out } = encoder;
    // Version 13 gives Errors no pool index for a fact to name.
    if (this.#properties.length + this.#names.size === 0 || encoder.maxVersion === Version.Legacy) return;
    for (const byte of ANNEX_MAGIC) out.u8(byte);
    out.tagged(ANNEX_VERSION, 0);
    this.#bodyStart = out.offset;
    encoder.maxVersion = Version.CauseTag;
    const rootBuffers = encoder.buffers.length;
    // The list grows as its own values are walked.
    for (const { target, values, hidden, place } of this.#properties) {
      if (!this.#startFact(Fact.Properties, target)) continue;
      if (place !== undefined) this.#trail[place.depth] = place;
      this.#closedDepth = place?.depth ?? 0;
      walk(encoder, values, place);
      walk(encoder, hidden);
    }
    for (const buffer of encoder.envelope ? encoder.buffers.slice(rootBuffers) : []) {
      if (!this.#names.has(buffer)) this.#names.set(buffer, [Fact.Builtin, "Buffer"]);
    }
    for (const [target, [fact, name]] of this.#names) if (this.#startFact(fact, target)) encoder.strings.write(name);
  }

  /** Returns `false` for an object that was visited but then skipped with its Map entry. */
  #startFact(fact: Fact, target: object): boolean {
    const index = this.#encoder.objects.indexOf(target);
    if (index < 0) return false;
    this.#encoder.out.u8(fact);
    this.#encoder.writeReference(index);
    return true;
  }

  seal(): void {
    const { out } = this.#encoder;
    if (this.#bodyStart > 0) out.view.setUint32(this.#bodyStart - 4, out.lengthFrom(this.#bodyStart), true);
  }
}
