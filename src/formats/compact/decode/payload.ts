import { explained, foreignBytes } from "../../../bytes/diagnosis.ts";
import { DecodeError } from "../../../core/errors.ts";
import { type Decoded, NO_CONTEXT, type ReadContext } from "../../../core/format.ts";
import { cryptoKeyFrom } from "../../../values/keys.ts";
import { Pacer } from "../../../walk/pacer.ts";
import { KEY_NEEDS_ASYNC } from "../../../walk/payload-reader.ts";
import type { Box, Revive } from "../../../walk/policy.ts";
import { Reusable } from "../../../walk/reusable.ts";
import type { ReadSettings } from "../../../walk/settings.ts";
import { KNOWN_SHAPES_VERSION, looksCompact, MAGIC, VERSION } from "../layout.ts";
import { placeNext } from "./containers.ts";
import { Decoder } from "./decoder.ts";
import type { Special } from "./level.ts";
import { Data, settleStores, VIEW_IS_SHARED } from "./ranges.ts";
import { endParts } from "./special.ts";
import { walk } from "./walker.ts";

/** Reads the head, unless this is a message of a connection. */
export function readHead(decoder: Decoder): void {
  const { input } = decoder;
  if (decoder.context.shapes === undefined) {
    if (input.u8() !== MAGIC) throw foreignBytes(input.bytes.subarray(0, input.end), 0);
    const version = input.u8();
    decoder.version = version;
    if (version !== VERSION && version !== KNOWN_SHAPES_VERSION)
      input.fail("UNSUPPORTED_VERSION", `expected compact format 1 or 2, found ${version}: upgrade clonewire`, 1);
  }
  decoder.blockEnd = input.end = input.offset;
}

/** Enters the next block, or reads the data that the last one has announced. */
export function readNext(decoder: Decoder): void {
  if (decoder.wantsData) endData(decoder, decoder.readBytes(decoder.input.varint()));
  else decoder.enterBlock();
}

/** Hands over the data that a block has announced, which ends where the input now is. */
export function endData(decoder: Decoder, bytes: Uint8Array): void {
  const { input } = decoder;
  decoder.wantsData = false;
  decoder.blockEnd = input.end = input.offset;
  placeNext(decoder, new Data(bytes));
}

/** Like `walk`, but reports TRUNCATED as MALFORMED: the whole block is there, so more input would not help. */
export function walkBlock(decoder: Decoder, stop: number = decoder.input.end): unknown {
  try {
    return walk(decoder, stop);
  } catch (error) {
    const isOverrun = error instanceof DecodeError && error.code === "TRUNCATED";
    throw isOverrun ? new DecodeError("MALFORMED", "a token runs past the end of its block", error.offset) : error;
  }
}

/** Reads the next block of an input that holds all of the payload. It stops early at a key that must be imported. */
function readBlock(decoder: Decoder): void {
  decoder.leaveBlock();
  readNext(decoder);
  walkBlock(decoder);
}

const startOfKey = (decoder: Decoder): number => decoder.startOf(decoder.top.special as Special);

/** Imports each key that the walk waits for, and reads on to the end of the block. */
export async function importKeys(decoder: Decoder): Promise<void> {
  for (; decoder.awaitedKey !== undefined; walkBlock(decoder))
    endParts(decoder, await cryptoKeyFrom(decoder.awaitedKey, startOfKey(decoder)));
}

/** The value of a payload that is finished. */
export function rootOf(decoder: Decoder): unknown {
  if (decoder.members !== undefined) settleStores(decoder, decoder.members);
  return decoder.replacements.apply((decoder.top.target as Box).value, decoder.objects);
}

function resultOf(decoder: Decoder): Decoded {
  decoder.leaveBlock();
  decoder.checkEnd();
  return { value: rootOf(decoder), end: decoder.input.offset };
}

const decoders: Reusable<Decoder> = /* @__PURE__ */ new Reusable(() => new Decoder());

/** Reads the payload at the start of `bytes`. `isWhole` says that no other bytes follow it. */
export function decode(
  bytes: Uint8Array,
  settings: ReadSettings,
  isWhole: boolean,
  revive: Revive,
  context: ReadContext = NO_CONTEXT,
): Decoded {
  const decoder = decoders.take();
  try {
    decoder.begin(bytes, settings, isWhole);
    decoder.start(revive, context);
    readHead(decoder);
    while (!decoder.isFinished) {
      readBlock(decoder);
      if (decoder.awaitedKey !== undefined) decoder.input.fail("NEEDS_ASYNC", KEY_NEEDS_ASYNC, startOfKey(decoder));
    }
    return resultOf(decoder);
  } catch (error) {
    if (error === VIEW_IS_SHARED) return decode(bytes, { ...settings, binary: "copy" }, isWhole, revive, context);
    throw explained(error, decoder.input.offset);
  } finally {
    decoder.reset();
    decoders.giveBack(decoder);
  }
}

/** A payload of this size takes some milliseconds to read. */
export const LARGE_BYTES = 0x4_0000;

/** Whether to pause for the event loop while reading. Not with `binary: "view"`, which asks for the least work. */
function isLarge(bytes: Uint8Array, { binary }: ReadSettings): boolean {
  return bytes.length > LARGE_BYTES && binary === "copy";
}

/**
 * Like `decode` for a whole payload, but it imports CryptoKeys and reads a large payload in slices. `isBorrowed` says that
 * the caller may reuse `bytes` as soon as this returns, so they are copied before the first wait.
 */
export async function decodeAsync(
  bytes: Uint8Array,
  settings: ReadSettings,
  revive: Revive,
  context: ReadContext,
  isBorrowed: boolean,
): Promise<Decoded> {
  const decoder = new Decoder();
  const pacer = isLarge(bytes, settings) ? new Pacer() : undefined;
  const { input } = decoder;
  try {
    decoder.begin(bytes, settings, true);
    decoder.start(revive, context);
    readHead(decoder);
    let mustCopy = isBorrowed;
    while (!decoder.isFinished) {
      if (pacer !== undefined && decoder.wantsData) {
        decoder.leaveBlock();
        endData(decoder, await pacer.copy(input.borrow(input.varint())));
        walkBlock(decoder);
      } else readBlock(decoder);
      if (mustCopy && (pacer !== undefined || decoder.awaitedKey !== undefined)) {
        decoder.keepInput();
        mustCopy = false;
      }
      if (decoder.awaitedKey !== undefined) await importKeys(decoder);
      if (pacer?.isDue) await pacer.rest();
    }
    return resultOf(decoder);
  } catch (error) {
    if (error === VIEW_IS_SHARED)
      return decodeAsync(bytes, { ...settings, binary: "copy" }, revive, context, isBorrowed);
    throw explained(error, decoder.input.offset);
  }
}

/** Implements `Format.decodeInSlices`: reads a large compact payload, and returns `undefined` for any other. */
export function decodeIfLarge(
  bytes: Uint8Array,
  settings: ReadSettings,
  revive: Revive,
  context: ReadContext = NO_CONTEXT,
): Promise<Decoded> | undefined {
  const isCompact = context.shapes !== undefined || looksCompact(bytes);
  return isCompact && isLarge(bytes, settings) ? decodeAsync(bytes, settings, revive, context, false) : undefined;
}
