// A part that is not being sent, or not yet, must neither be left running nor fail unhandled.
import { isLive } from "../../rich/errors/machinery.ts";
import { hasOwnClass } from "../../rich/types/classes.ts";
import type { Registry } from "../../rich/types/registry.ts";
import { isError } from "../../rich/types/type-finder.ts";
import { forEachChild } from "../../values/children.ts";
import { kindOfAny } from "../../values/kinds.ts";
import { attempt, isObject } from "../../values/properties.ts";
import { LiveFrameType, type PartKind } from "./frames.ts";
import { failing, isRealPromise, type Producer, partKindOf, producerOf, spend } from "./producers.ts";

export interface Source {
  readonly source: object;
  readonly kind: PartKind;
}

const STOPPED: Producer = /* @__PURE__ */ failing(
  "this part was stopped when another item that held it could not be written",
);

/**
 * The parts inside a value, whatever else it holds. It runs no getter, and so starts no work. It leaves alone what an Error
 * or an emitter holds, and a socket inside an instance, since those are connections that the program goes on using.
 * With `isSent`, it also leaves out the fields of an instance that is written in a form of its own.
 */
function partsIn(value: unknown, registry: Registry, isSent: boolean = false): Source[] {
  const parts: Source[] = [];
  const areInInstance = new Map<object, boolean>(isObject(value) ? [[value, false]] : []);
  function look(object: object, isInInstance: boolean): void {
    const registered = registry.of(object);
    const kind = registered === undefined ? partKindOf(object) : undefined;
    if (kind !== undefined)
      return void ((isInInstance && "remoteAddress" in object) || parts.push({ source: object, kind }));
    if (isError(object) || (registered === undefined && isLive(object))) return;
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

/** Looks after the sources of one stream that are not open parts. */
export class Strays {
  readonly #registry: Registry;
  readonly #isOpen: (source: object) => boolean;
  /** The producers that were made ahead of their part, and stand-ins for those that were stopped. */
  readonly #producers = new WeakMap<object, Producer>();
  readonly #followed = new WeakSet<object>();

  constructor(registry: Registry, isOpen: (source: object) => boolean) {
    this.#registry = registry;
    this.#isOpen = isOpen;
  }

  /** The producer for a source that becomes a part, or is to be stopped. */
  producerFor({ source, kind }: Source): Producer {
    const producer = this.#producers.get(source) ?? producerOf(source, kind);
    if (producer !== STOPPED) this.#producers.delete(source);
    return producer;
  }

  wasStopped(source: object): boolean {
    return this.#followed.has(source);
  }

  /** Keeps a failure of these parts, or of those in their values, from being an unhandled one. If they `willBeSent`, it takes them. */
  guard(parts: readonly Source[], willBeSent: boolean): void {
    for (const { source, kind } of parts) {
      if (this.#isOpen(source)) continue;
      const known = this.#producers.get(source);
      const producer = known ?? producerOf(source, kind);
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
    this.guard(partsIn(value, this.#registry, willBeSent), willBeSent);
  }

  /** Cancels parts that will never be sent, and those that their promises still bring. */
  stop(parts: readonly Source[], reason: unknown): void {
    for (const part of parts) {
      const { source, kind } = part;
      if (this.#isOpen(source) || this.#followed.has(source)) continue;
      this.#followed.add(source);
      spend(source);
      this.cancel(this.producerFor(part), reason);
      if (kind !== LiveFrameType.Promise) this.#producers.set(source, STOPPED);
    }
  }

  stopWithin(value: unknown, reason: unknown): void {
    this.stop(partsIn(value, this.#registry), reason);
  }

  cancel(producer: Producer, reason: unknown): void {
    producer.cancel(reason, (value) => this.stopWithin(value, reason));
  }
}
