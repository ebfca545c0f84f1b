import { Buffer } from "node:buffer";
import { debuglog } from "node:util";
import { finish } from "../../bytes/memory.ts";
import { DataCloneError, DecodeError } from "../../core/errors.ts";
import type { Format, Payload, WriteContext } from "../../core/format.ts";
import { NO_CONTEXT } from "../../core/format.ts";
import type { Codec } from "../../core/options.ts";
import { type CodecOptions, merged, withMessageLimit } from "../../core/options.ts";
import { formatOf, payloadOf } from "../../formats/codec.ts";
import { CORE } from "../../formats/core.ts";
import { sniff, Version } from "../../formats/table.ts";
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
import type { ChannelOptions } from "./api.ts";
import { ChannelError } from "./errors.ts";
import { announces, Hello, helloFor, negotiate } from "./negotiation.ts";
import { commandOf, mayHideCommand, type Protocol, type ProtocolListener } from "./protocol.ts";
import { FOR_STOCK_BUN, withinStockLimits } from "./stock-limits.ts";

const allocate = (byteLength: number): Uint8Array => Buffer.allocUnsafe(byteLength);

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

function notAnnounced(): DataCloneError {
  const advice = "the peer must be clonewire 0.4 or later, and have the same codec";
  return new DataCloneError("UNSAFE_FOR_VERSION", `the peer has not said that it reads rich mode: ${advice}`, "value");
}

/** Bun's advanced IPC, which clonewire's own peers speak too. Any peer but one of ours may be Bun's native reader. */
export class BunProtocol implements Protocol {
  readonly greeting: Uint8Array;
  readonly #options: CodecOptions & { codec: Codec };
  readonly #format: Format;
  readonly #parser: FrameParser;
  readonly #compact: CompactFramer | undefined;
  /** `"presumed"` is a stock Bun until a hello says otherwise. */
  #peer: "unknown" | "presumed" | "stock" | "ours" = "unknown";
  #hello: number = Hello.Ours;
  /** Writes Bun's format in the version, and within the limits, that the peer reads. */
  #coreForPeer: Format;

  /** `options` are resolved. */
  constructor(options: ChannelOptions & { codec: Codec }) {
    const settings = withMessageLimit(options);
    this.#options = settings;
    this.#format = formatOf(settings);
    this.#parser = new FrameParser(settings.maxBytes);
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

  /** Refuses a message that the peer would consume instead of delivering it. */
  #encode(value: unknown, context?: WriteContext): Payload {
    checkNotReserved(value);
    const payload = (this.#format.writes === "bun" ? this.#coreForPeer : this.#format).encode(value, context);
    if (!mayHideCommand(value)) return payload;
    const bytes = finish(payload);
    // A codec need not be able to read all that it writes, so a failure here is no reason to refuse the message.
    checkNotReserved(attempt(() => this.#format.decode(bytes)));
    return payloadOf(bytes);
  }

  frame(value: unknown): Uint8Array {
    if (this.#format.writes === "bun")
      return frameOf(this.#encode(value, this.#peer === "ours" ? NO_CONTEXT : FOR_STOCK_BUN), allocate);
    // Nothing may be framed that is not then sent.
    if (this.#compact !== undefined) this.#checkAnnounced(Hello.ReadsShapes);
    return this.hold(value)();
  }

  /** The message is captured in the form that our own peers read. */
  hold(value: unknown): () => Uint8Array {
    if (this.#compact === undefined) {
      const bytes = finish(this.#encode(value));
      return () => frameOf(this.#forPeer(bytes), allocate);
    }
    const frames = this.#compact.frame(this.#format, value, allocate);
    return () => {
      this.#checkAnnounced(Hello.ReadsShapes);
      return frames;
    };
  }

  #checkAnnounced(flag: Hello): void {
    if (!announces(this.#hello, flag)) throw notAnnounced();
  }

  /** Makes bytes that were written without regard to the peer fit for it. For a stock Bun, they are written again. */
  #forPeer(bytes: Uint8Array): Payload {
    if (sniff(bytes) === "compact") this.#checkAnnounced(Hello.ReadsCompact);
    if (this.#peer === "ours") return payloadOf(bytes);
    try {
      return this.#coreForPeer.encode(CORE.deserialize(bytes, { maxDepth: Infinity }), FOR_STOCK_BUN);
    } catch (cause) {
      if (!(cause instanceof DecodeError)) throw cause;
      // Whoever sends another format before the hello knows that the peer is not Bun.
      if (this.#peer === "presumed") return payloadOf(bytes);
      throw new DataCloneError("UNSAFE_FOR_VERSION", "Bun cannot read what this codec writes", "value", { cause });
    }
  }

  read(chunk: Uint8Array, listener: ProtocolListener): void {
    this.#parser.push(chunk);
    for (let frame = this.#parser.next(); frame !== undefined; frame = this.#parser.next()) {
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
    // Tells Bun that its handle was not received. In version 13, which every Bun reads.
    else if (command === "NODE_HANDLE")
      listener.onReply(
        frameOf(payloadOf(CORE.serialize({ cmd: "NODE_HANDLE_NACK" }, { maxVersion: Version.Legacy })), allocate),
      );
  }

  unfinished(): DecodeError | undefined {
    return this.#parser.unfinished();
  }
}
