import { Refusal } from "../../core/errors.ts";
import type { Place, RecordOutput, Walk } from "../../core/hooks.ts";
import { Fact, Tag } from "../../formats/bun/tags.ts";
import type { Box } from "../../rich/annex.ts";
import { AnnexWriter } from "../../rich/annex-writer.ts";
import { Zone } from "../../rich/error-scope.ts";
import type { Writing } from "../../rich/writing.ts";
import { Kind, kindOfAny, typeName } from "../../values/kinds.ts";
import { isObject } from "../../values/properties.ts";
import { FORM_DATA, type PartKind } from "./frames.ts";
import { mayBePart, partKindOf } from "./producers.ts";

/** A part that a payload holds. */
export interface FoundPart {
  readonly source: object;
  readonly kind: PartKind;
  readonly place: Place;
}

/** Rich mode's hooks for one item, which also pick out its parts. The payload refers to each by its index in `parts`. */
export class ItemHooks extends AnnexWriter {
  readonly parts: FoundPart[] = [];
  readonly #writing: Writing;
  /** What is written for each part and FormData, and the index that each part's token stands for. Most items need neither. */
  #standIns: Map<object, object> | undefined;
  #indices: Map<object, number> | undefined;

  constructor(writing: Writing) {
    super(writing);
    this.#writing = writing;
  }

  override get wants(): (object: object) => boolean {
    const richWants = super.wants;
    const { found } = this.#writing;
    return (object) => richWants(object) || mayBePart(object) || found?.isAbout(object) === true;
  }

  override replace(value: unknown, walk: Walk): unknown {
    const standIn = this.#standInFor(value, walk);
    if (standIn !== undefined) return standIn;
    // A `toJSON` or `onUncloneable` may return a part too.
    const replaced = super.replace(value, walk);
    return replaced === value ? value : (this.#standInFor(replaced, walk) ?? replaced);
  }

  override claims(object: object, kind: Kind): boolean {
    return this.#indices?.has(object) === true || super.claims(object, kind);
  }

  override writeClaimed(object: object, kind: Kind, output: RecordOutput, walk: Walk): void {
    const index = this.#indices?.get(object);
    if (index === undefined) super.writeClaimed(object, kind, output, walk);
    else output.tagged(Tag.CarriedObject, index);
  }

  #standInFor(value: unknown, walk: Walk): object | undefined {
    const { scope, types } = this.#writing;
    // A stream inside an Error is the socket or response that failed, and must not be drained.
    if (!isObject(value) || scope.visit(walk) !== Zone.Outside) return undefined;
    if (!mayBePart(value) && !("getAll" in value || "getReader" in value || "extractable" in value)) return undefined;
    if (types.registry.of(value) !== undefined) return undefined;
    if ("extractable" in value && kindOfAny(value) === Kind.CryptoKey)
      throw new Refusal("UNCLONEABLE", "a live stream does not carry a CryptoKey: export the key first");
    const standIn = this.#standIns?.get(value) ?? this.#tokenFor(value, walk) ?? this.#boxFor(value);
    this.#standIns ??= new Map();
    if (standIn !== undefined) this.#standIns.set(value, standIn);
    return standIn;
  }

  #tokenFor(source: object, walk: Walk): object | undefined {
    const kind = partKindOf(source);
    if (kind === undefined) return undefined;
    // The walker offers `claims` only objects that are not plain data, as an async iterable may be and a WeakSet never is.
    const token = new WeakSet();
    this.#indices ??= new Map();
    this.#indices.set(token, this.parts.push({ source, kind, place: walk.place() }) - 1);
    return token;
  }

  #boxFor(value: object): Box | undefined {
    if (typeName(value) !== FORM_DATA) return undefined;
    const box = { $type: FORM_DATA, value: [...(value as Iterable<unknown>)] };
    this.#writing.facts.addType(box, Fact.Encoded, { name: FORM_DATA, version: 1 });
    return box;
  }
}
