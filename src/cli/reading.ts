// Reads a payload of any format, without the classes that its writer had.

import type { Buffer } from "node:buffer";
import { Chunks } from "../bytes/chunks.ts";
import { DecodeError, shifted } from "../core/errors.ts";
import { type KnownShapes, NO_CONTEXT, type ReceivedShapes } from "../core/format.ts";
import { decode, decodeAsync, decodeChunks, type Revivers, sniff } from "../formats/table.ts";
import { reviversOf } from "../rich/reading.ts";
import { type Registered, Registry } from "../rich/types/registry.ts";
import { reviverOf } from "../rich/types/resolver.ts";
import type { Stored } from "../walk/policy.ts";
import { readSettingsOf } from "../walk/settings.ts";
import { withProgress } from "./terminal.ts";

const PROGRESS_STEP_BYTES = 0x10_0000;

function addStandIn(registry: Registry, { name, isEncoded, version, base }: Stored): Registered {
  class StandIn {
    declare value: unknown;
  }
  Object.defineProperty(StandIn, "name", { value: name });
  Object.setPrototypeOf(StandIn.prototype, base);
  if (!isEncoded) return registry.add(name, { class: StandIn, version });
  return registry.add(name, {
    class: StandIn,
    version,
    create: () => new StandIn(),
    encode: ({ value }: StandIn) => value,
    decode: (value: unknown, created: StandIn) => Object.assign(created, { value }),
  });
}

/**
 * Makes up an empty class for each registered type that a payload names, since the command lacks the real ones. Read with
 * `revivers`, and pass `types` to write or fingerprint the result under the same names.
 */
export class StandIns {
  readonly types = new Registry();
  readonly #made = new Map<string, Registered>();
  readonly revivers: Revivers = reviversOf(reviverOf((stored) => this.#find(stored), false));

  #find(stored: Stored): Registered {
    const key = `${stored.isEncoded} ${stored.version} ${stored.base.constructor.name} ${stored.name}`;
    const registered = this.#made.get(key) ?? addStandIn(this.types, stored);
    this.#made.set(key, registered);
    return registered;
  }
}

/** A payload of the input, with what reading and listing it need. */
export interface FoundPayload {
  bytes: Buffer;
  /** Where it starts in the input. Default 0. */
  offset?: number;
  /** For a compact message of a stream, the shapes that it may use. */
  shapes?: ReceivedShapes;
  /** The lists of `--shapes`. */
  knownShapes?: KnownShapes;
  /** In a log, the record around it and the log's version. */
  record?: Buffer;
  logVersion?: number;
}

/** Decodes a payload. The offset of an error counts from the start of the whole input. */
export async function valueIn(
  { bytes, offset = 0, shapes, knownShapes }: FoundPayload,
  revivers: Revivers = new StandIns().revivers,
): Promise<unknown> {
  const settings = { ...readSettingsOf(), knownShapes };
  try {
    if (shapes !== undefined) return decode(bytes, settings, revivers, { ...NO_CONTEXT, shapes });
    if (sniff(bytes) !== "compact" || bytes.length <= PROGRESS_STEP_BYTES)
      return await decodeAsync(bytes, settings, revivers);
    return await withProgress("decoding", bytes.length, (report) => {
      let at = 0;
      const chunks = new Chunks(async () => {
        report(at);
        const piece = bytes.subarray(at, at + PROGRESS_STEP_BYTES);
        at += piece.length;
        return piece.length > 0 ? piece : undefined;
      }, Infinity);
      return decodeChunks(chunks, settings, revivers, undefined);
    });
  } catch (error) {
    throw shifted(error, offset);
  }
}

/** Makes up the keys `#1`, `#2` and so on for each list that `known` lacks, so that a payload can be listed without `--shapes`. */
export function withMadeUpKeys(known: KnownShapes | undefined): KnownShapes {
  return { find: (hash, length) => known?.find(hash, length) ?? Array.from({ length }, (_, i) => `#${i + 1}`) };
}

/** What the real reader finds wrong with a payload. It checks more than the tokenizer does. */
export async function decodeErrorIn(payload: FoundPayload): Promise<DecodeError | undefined> {
  try {
    await valueIn({ ...payload, knownShapes: withMadeUpKeys(payload.knownShapes) });
    return undefined;
  } catch (error) {
    if (error instanceof DecodeError) return error;
    throw error;
  }
}
