// A source is the promise, iterable or stream behind a part. One that will never be sent must be stopped, and one that
// is not sent yet must be guarded, so that its failure does not count as unhandled.

import type { Place } from "../../core/places.ts";
import { isLive } from "../../rich/errors/machinery.ts";
import { hasOwnClass } from "../../rich/types/classes.ts";
import { isError, type TypeFinder } from "../../rich/types/type-finder.ts";
import { forEachChild } from "../../values/children.ts";
import { kindOfAny, typeName } from "../../values/kinds.ts";
import { pathOf } from "../../values/paths.ts";
import { attempt, isObject } from "../../values/properties.ts";
import { LiveFrameType } from "./frames.ts";
import { failingProducer, isRealPromise, type PartSource, type Producer, partKindOf, producerOf } from "./producers.ts";

/** The streams and generators that any call has sent or stopped. Another call would find them empty. */
const usedByAnyCall: WeakSet<object> = /* @__PURE__ */ new WeakSet();

/**
 * The parts inside a value, whatever else it holds. It runs no getter, and so starts no work. It leaves alone what an Error
 * or an emitter holds, and a socket inside an instance, since those are connections that the program goes on using.
 * With `isSent`, it also leaves out the fields of an instance that is written through `encode` or `toJSON`.
 */
function partsIn(value: unknown, types: TypeFinder, isSent: boolean = false): PartSource[] {
  const parts: PartSource[] = [];
  const areInInstance = new Map<object, boolean>(isObject(value) ? [[value, false]] : []);
  function look(object: object, isInInstance: boolean): void {
    const registered = types.registeredOf(object);
    const kind = registered === undefined ? partKindOf(object) : undefined;
    if (kind !== undefined && !(isInInstance && "remoteAddress" in object)) parts.push({ source: object, kind });
    if (kind !== undefined || isError(object) || (registered === undefined && isLive(object))) return;
    const add = (child: unknown): void => {
      if (isObject(child) && !areInInstance.has(child)) areInInstance.set(child, isInInstance || hasOwnClass(object));
    };
    const hasOwnForm =
      registered === undefined ? hasOwnClass(object) && "toJSON" in object : registered.custom !== undefined;
    if (!(isSent && hasOwnForm)) forEachChild(object, kindOfAny(object), add);
    add(registered?.custom?.encode(object));
  }
  // A Map's iterator also reaches the entries that are added on the way.
  for (const [object, isInInstance] of areInInstance) attempt(() => look(object, isInInstance));
  return parts;
}

/** Gives each source of one stream its producer, and looks after the sources that are not open parts. */
export class PartSources {
  readonly #types: TypeFinder;
  readonly #isPart: (source: object) => boolean;
  /** The producers that `guard` has made ahead of their part. */
  readonly #producers = new WeakMap<object, Producer>();
  /** What has become of each source that this stream has used up, in the words of an error message. */
  readonly #fates = new WeakMap<object, string>();

  constructor(types: TypeFinder, isPart: (source: object) => boolean) {
    this.#types = types;
    this.#isPart = isPart;
  }

  /** Why a source is used up, if it is. */
  #fateOf(source: object): string | undefined {
    return this.#fates.get(source) ?? (usedByAnyCall.has(source) ? "went to another call" : undefined);
  }

  /** Hands out a source's producer. A `fate` marks the source as used up, and says why if it is met again. */
  #use(part: PartSource, fate: string | undefined): Producer {
    const { source } = part;
    const producer = this.#producers.get(source) ?? producerOf(part);
    this.#producers.delete(source);
    if (fate !== undefined) this.#fates.set(source, fate);
    // Other iterables, such as an emitter, may serve several calls.
    if ("getReader" in source || "pipe" in source || typeName(source) === "AsyncGenerator") usedByAnyCall.add(source);
    return producer;
  }

  /** The producer for a source that becomes a part. A promise can give its value again, as can an iterable that starts anew. */
  take(part: PartSource, place: Place): Producer {
    const { source, kind } = part;
    if (kind === LiveFrameType.Promise) return this.#use(part, undefined);
    const fate = this.#fateOf(source);
    if (fate !== undefined) return failingProducer(`the part at ${pathOf(place)} ${fate}`);
    const givesItemsOnce = "next" in source || "on" in source || "getReader" in source;
    const producer = this.#use(part, givesItemsOnce ? "was sent with an earlier item" : undefined);
    producer.take?.();
    return producer;
  }

  /** Keeps failures of these parts, or of parts in their values, from being unhandled. `willBeSent` also takes them. */
  guard(parts: readonly PartSource[], willBeSent: boolean): void {
    for (const part of parts) {
      const { source } = part;
      if (this.#isPart(source) || this.#fateOf(source) !== undefined) continue;
      const known = this.#producers.get(source);
      const producer = known ?? producerOf(part);
      this.#producers.set(source, producer);
      if (willBeSent) producer.take?.();
      if (known === undefined && isRealPromise(source))
        source.then(
          (value) => this.guardWithin(value, willBeSent),
          () => {},
        );
    }
  }

  guardWithin(value: unknown, willBeSent: boolean): void {
    this.guard(partsIn(value, this.#types, willBeSent), willBeSent);
  }

  /** Cancels parts that will never be sent, and those that their promises still bring. */
  stop(parts: readonly PartSource[], reason: unknown): void {
    for (const part of parts) {
      if (this.#isPart(part.source) || this.#fateOf(part.source) !== undefined) continue;
      this.cancel(this.#use(part, "was stopped when another item that held it could not be written"), reason);
    }
  }

  stopWithin(value: unknown, reason: unknown): void {
    this.stop(partsIn(value, this.#types), reason);
  }

  cancel(producer: Producer, reason: unknown): void {
    producer.cancel(reason, (value) => this.stopWithin(value, reason));
  }
}
