import { types } from "node:util";
import type { Decoded } from "../../core/format.ts";
import { ABSENT, isObject, ownData } from "../../values/properties.ts";
import type { FrameCutter } from "../frame-cutter.ts";
import type { Negotiated } from "./api.ts";

/** Hears what a protocol finds in the peer's bytes. */
export interface ProtocolListener {
  onHello(peer: Negotiated): void;
  onMessage(message: unknown, byteLength: number): void;
  /** Hears of a large message, which is still being decoded in slices. */
  onLargeMessage(reading: Promise<Decoded>, byteLength: number): void;
  /** Asks for a frame of the protocol's own to be sent, which the peer is waiting for. */
  onReply(frame: Uint8Array): void;
}

/** How a channel greets one kind of peer, and frames messages for it. It does no I/O. */
export interface Protocol {
  /** The frame that goes first, if any does. */
  readonly greeting: Uint8Array | undefined;
  /** What the peer is assumed to read, in a protocol that has no hello. */
  readonly ungreetedPeer?: Negotiated;
  /** Whether it is known what the peer reads. Until then, messages are held. */
  readonly knowsPeer: boolean;
  readonly parser: FrameCutter<unknown>;
  /**
   * Encodes a message for the peer, or refuses one that the peer could not take. Until the peer is known, it captures the
   * message and returns a function that makes its frame afterwards.
   */
  frame(value: unknown): Uint8Array | (() => Uint8Array);
  /** Tells `listener` of all the whole frames in `parser`. */
  read(listener: ProtocolListener): void;
}

/** A message's `cmd`, by which runtimes tell their own messages from the program's. Runs no getter. */
export function commandOf(message: unknown): string | undefined {
  const command = isObject(message) && ownData(message, "cmd");
  return typeof command === "string" ? command : undefined;
}

/** Whether a getter or a Proxy supplies the message's `cmd`, so that only decoding the encoded message shows what was sent. */
export function mayHideCommand(message: unknown): boolean {
  if (!isObject(message) || !Object.hasOwn(message, "cmd")) return false;
  return types.isProxy(message) || ownData(message, "cmd") === ABSENT;
}
