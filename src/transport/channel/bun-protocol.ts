// A stock Bun is one that reads the channel with its own native code, without clonewire.

import { Buffer } from "node:buffer";
import type { KeyObject } from "node:crypto";
import { debuglog } from "node:util";
import { finish } from "../../bytes/memory.ts";
import { DataCloneError, DecodeError } from "../../core/errors.ts";
import { type Format, type FormatName, NO_CONTEXT, type Payload, type WriteContext } from "../../core/format.ts";
import { type Codec, type CodecOptions, merged, withMessageLimit } from "../../core/options.ts";
import { formatOf, payloadOf } from "../../formats/codec.ts";
import { CORE } from "../../formats/core.ts";
import { sniff, Version } from "../../formats/table.ts";
import { Kind } from "../../values/kinds.ts";
import { attempt } from "../../values/properties.ts";
import { FrameParser } from "../frame-parser.ts";
import {
  CompactFramer,
  decodeFrame,
  FrameType,
  frameOf,
  helloFrame,
  isMessage,
  slicedFrame,
  type WireFrame,
} from "../frames.ts";
import { ChannelError, type ChannelOptions, type Negotiated } from "./api.ts";
import { commandOf, mayHideCommand, type Protocol, type ProtocolListener } from "./protocol.ts";

/** The 32-bit number in a hello: a protocol number in the low half, and flags in the high half. */
enum Hello {
  OldBun = 1,
  Bun = 2,
  ReadsV15 = 0x1_0000,
  ReadsV16 = 0x2_0000,
  /** The peer reads a whole payload in the compact format inside one of Bun's frames, as a user's own codec may write it. */
  ReadsCompact = 0x4_0000,
  /** The peer reads rich mode's own frames, which send each list of keys only once. */
  ReadsShapes = 0x8_0000,
  Ours = Bun | ReadsV15 | ReadsV16,
}

/** The hello of a channel whose codec reads this format. A foreign codec may wrap rich mode. */
function helloFor(reads: FormatName): number {
  if (reads === "compact") return Hello.Ours | Hello.ReadsCompact | Hello.ReadsShapes;
  return reads === "foreign" ? Hello.Ours | Hello.ReadsCompact : Hello.Ours;
}

/** Whether a hello is clonewire's, and has this flag. */
function announces(hello: number, flag: Hello): boolean {
  return (hello & 0x3_ffff) === Hello.Ours && (hello & flag) === flag;
}

function newestVersion(hello: number): Negotiated["version"] {
  const protocol = hello & 0xffff;
  if (protocol === Hello.OldBun) return Version.Legacy;
  if (protocol === Hello.Bun && hello & Hello.ReadsV15) return Version.CauseMarkers;
  return protocol === Hello.Bun && hello & Hello.ReadsV16 ? Version.CauseTag : Version.Standard;
}

function negotiate(hello: number, { maxVersion = Version.CauseTag, envelope = true }: CodecOptions): Negotiated {
  const newest = newestVersion(hello);
  const version = newest <= maxVersion ? newest : (Math.min(maxVersion, Version.Standard) as 13 | 14);
  return { hello, version, causes: version > Version.Standard, buffers: envelope && version > Version.Legacy };
}

// Bun exits on a message that it cannot read. These are the limits of its reader, found by trying it.

/** Bun's reader nests 40,001 deep, and the envelope takes one level. */
const STOCK_MAX_DEPTH = 40_000;
/** This is the limit of Bun 1.3. Later releases have raised it, but a hello does not say which release sent it. */
const STOCK_MAX_BIGINT_WORDS = 16_384;
const STOCK_MAX_BUFFER_BYTES = 2 ** 32;
const STOCK_KEY_TYPES: readonly string[] = [
  "secret",
  "rsa",
  "dsa",
  "ed25519",
  "x25519",
  "secp224r1",
  "prime256v1",
  "secp384r1",
  "secp521r1",
];

function stockObjection(value: object, kind: Kind): string | undefined {
  if (kind === Kind.KeyObject) {
    const key = value as KeyObject;
    const type = key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? key.type;
    return STOCK_KEY_TYPES.includes(type) ? undefined : `Bun cannot read a KeyObject of type ${type}`;
  }
  const isStore = kind === Kind.ArrayBuffer || kind === Kind.SharedArrayBuffer;
  return isStore && (value as ArrayBuffer).maxByteLength > STOCK_MAX_BUFFER_BYTES
    ? "Bun cannot read a buffer that can grow past 4 GiB"
    : undefined;
}

/** With this context and `withinStockLimits`, a value that would kill a stock Bun is refused instead. */
const FOR_STOCK_BUN: WriteContext = { ...NO_CONTEXT, objection: stockObjection };

function withinStockLimits<T extends CodecOptions>(options: T): T {
  return merged(options, {
    maxDepth: Math.min(options.maxDepth ?? Infinity, STOCK_MAX_DEPTH),
    maxBigIntWords: Math.min(options.maxBigIntWords ?? Infinity, STOCK_MAX_BIGINT_WORDS),
  });
}

/** The `cmd` of a message about passing a handle, which Bun consumes itself. Runs no getter. */
function reservedCommandOf(message: unknown): string | undefined {
  const command = commandOf(message);
  return command !== undefined && /^NODE_HANDLE(_N?ACK)?$/.test(command) ? command : undefined;
}

function checkNotReserved(message: unknown): void {
  const command = reservedCommandOf(message);
  if (command !== undefined)
    throw new ChannelError("RESERVED_MESSAGE", `cmd "${command}" is reserved for passing handles`);
}

/** Bun's advanced IPC, which clonewire's own peers speak too. Any peer but one of ours may be Bun's native reader. */
export class BunProtocol implements Protocol {
  readonly greeting: Uint8Array;
  readonly #options: CodecOptions & { codec: Codec };
  readonly #format: Format;
  readonly parser: FrameParser;
  readonly #compact: CompactFramer | undefined;
  /** With `beforeHello: "send"` the peer is `"presumed"`, and treated as a stock Bun until its hello arrives. */
  #peer: "unknown" | "presumed" | "stock" | "ours" = "unknown";
  #hello: number = Hello.Ours;
  /** Writes Bun's format in the version, and within the limits, that the peer reads. */
  #coreForPeer: Format;

  /** `options` must have been checked by `resolveOptions`. */
  constructor(options: ChannelOptions & { codec: Codec }) {
    const settings = withMessageLimit(options);
    this.#options = settings;
    this.#format = formatOf(settings);
    this.parser = new FrameParser(settings.maxBytes);
    this.#compact = this.#format.writes === "compact" ? new CompactFramer() : undefined;
    this.greeting = helloFrame(helloFor(this.#format.reads));
    this.#coreForPeer = this.#coreFor(false);
    // Rich mode's frames would kill a stock Bun, so they always wait for the hello.
    if (options.beforeHello === "send" && this.#compact === undefined) this.#meet("presumed", Hello.Bun);
  }

  get knowsPeer(): boolean {
    return this.#peer !== "unknown";
  }

  #coreFor(isStock: boolean): Format {
    const { version } = negotiate(this.#hello, this.#options);
    const onOmittedCause = (error: Error): void => {
      debuglog("clonewire")("omitted an Error's cause: the peer reads version %d", version);
      this.#options.onOmittedCause?.(error);
    };
    const options = merged(this.#options, { codec: CORE, maxVersion: version, onOmittedCause });
    return formatOf(isStock ? withinStockLimits(options) : options);
  }

  #meet(peer: "presumed" | "stock" | "ours", hello: number): void {
    this.#peer = peer;
    this.#hello = hello;
    this.#coreForPeer = this.#coreFor(peer !== "ours");
  }

  /** Encodes a message, but refuses one that Bun would take for its own and not deliver. */
  #encode(value: unknown, context?: WriteContext): Payload {
    checkNotReserved(value);
    const payload = (this.#format.writes === "bun" ? this.#coreForPeer : this.#format).encode(value, context);
    if (!mayHideCommand(value)) return payload;
    const bytes = finish(payload);
    // A codec need not be able to read all that it writes, so a failure here is no reason to refuse the message.
    checkNotReserved(attempt(() => this.#format.decode(bytes)));
    return payloadOf(bytes);
  }

  frame(value: unknown): Uint8Array | (() => Uint8Array) {
    if (!this.knowsPeer) return this.#hold(value);
    if (this.#format.writes === "bun")
      return frameOf(this.#encode(value, this.#peer === "ours" ? NO_CONTEXT : FOR_STOCK_BUN), Buffer.allocUnsafe);
    // Framing marks a message's shapes as sent, so a refusal must come before it.
    if (this.#compact !== undefined) this.#checkAnnounced(Hello.ReadsShapes);
    return this.#hold(value)();
  }

  /** Captures a message in the form that our own peers read. The result makes its frame for the actual peer. */
  #hold(value: unknown): () => Uint8Array {
    if (this.#compact === undefined) {
      const bytes = finish(this.#encode(value));
      return () => frameOf(this.#forPeer(bytes), Buffer.allocUnsafe);
    }
    const frames = this.#compact.frame(this.#format, value, Buffer.allocUnsafe);
    return () => {
      this.#checkAnnounced(Hello.ReadsShapes);
      return frames;
    };
  }

  #checkAnnounced(flag: Hello): void {
    if (announces(this.#hello, flag)) return;
    const advice = "the peer must be clonewire 0.4 or later, and have the same codec";
    throw new DataCloneError("UNSAFE_FOR_VERSION", `the peer has not said that it reads rich mode: ${advice}`, "value");
  }

  /**
   * Adapts a payload that was encoded without knowing the peer. For a stock Bun it is decoded and written again within Bun's
   * limits.
   */
  #forPeer(bytes: Uint8Array): Payload {
    if (sniff(bytes) === "compact") this.#checkAnnounced(Hello.ReadsCompact);
    if (this.#peer === "ours") return payloadOf(bytes);
    try {
      return this.#coreForPeer.encode(CORE.deserialize(bytes, { maxDepth: Infinity }), FOR_STOCK_BUN);
    } catch (cause) {
      if (!(cause instanceof DecodeError)) throw cause;
      // A caller who sends a format other than Bun's without waiting for the hello must know that the peer is not Bun.
      if (this.#peer === "presumed") return payloadOf(bytes);
      throw new DataCloneError("UNSAFE_FOR_VERSION", "Bun cannot read what this codec writes", "value", { cause });
    }
  }

  read(listener: ProtocolListener): void {
    for (let frame = this.parser.next(); frame !== undefined; frame = this.parser.next()) {
      if (isMessage(frame)) this.#readMessage(frame, listener);
      else if (frame.type === FrameType.Hello) {
        this.#meet(announces(frame.word, Hello.Ours) ? "ours" : "stock", frame.word);
        listener.onHello(negotiate(frame.word, this.#options));
      }
    }
  }

  #readMessage(frame: WireFrame, listener: ProtocolListener): void {
    const reading = slicedFrame(this.#format, frame);
    if (reading !== undefined) return void listener.onLargeMessage(reading, frame.payload.length);
    const message = decodeFrame(this.#format, frame);
    // Bun's own messages never come in rich mode's frames.
    const command = frame.shapes === undefined ? reservedCommandOf(message) : undefined;
    if (command === undefined) listener.onMessage(message, frame.payload.length);
    if (command !== "NODE_HANDLE") return;
    // Bun holds back its later messages until it hears that the handle was refused. Every Bun reads version 13.
    const refusal = CORE.serialize({ cmd: "NODE_HANDLE_NACK" }, { maxVersion: Version.Legacy });
    listener.onReply(frameOf(payloadOf(refusal), Buffer.allocUnsafe));
  }
}
