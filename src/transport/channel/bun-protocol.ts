import { Buffer } from "node:buffer";
import { debuglog } from "node:util";
import { finish } from "../../bytes/memory.ts";
import { DataCloneError, DecodeError } from "../../core/errors.ts";
import type { Format, Payload } from "../../core/format.ts";
import type { WriteHooks } from "../../core/hooks.ts";
import { type CodecOptions, choiceOption, withMessageLimit } from "../../core/options.ts";
import { Version } from "../../formats/bun/tags.ts";
import { BUN_FORMAT, formatOf, payloadOf } from "../../formats/codec.ts";
import { FrameParser } from "../frame-parser.ts";
import { decodeFrame, FrameType, frameOf, helloFrame, isMessage, type WireFrame } from "../frames.ts";
import { ChannelError } from "./errors.ts";
import { Hello, negotiate } from "./negotiation.ts";
import { commandOf, mayHideCommand, type Protocol, type ProtocolListener } from "./protocol.ts";
import { restate, STOCK_HOOKS, withinStockLimits } from "./stock-limits.ts";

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

/** Bun's advanced IPC, which clonewire's own peers speak too. Any peer but one of ours may be Bun's native reader. */
export class BunProtocol implements Protocol {
  readonly greeting = helloFrame(Hello.Ours);
  readonly #format: Format;
  readonly #options: CodecOptions;
  readonly #parser: FrameParser;
  /** `"presumed"` is a stock Bun until a hello says otherwise. */
  #peer: "unknown" | "presumed" | "stock" | "ours" = "unknown";
  #peerOptions: CodecOptions;

  constructor(options: CodecOptions & { beforeHello?: "wait" | "send" }) {
    const settings = withMessageLimit(options);
    this.#format = formatOf(options.codec);
    this.#options = settings;
    this.#parser = new FrameParser(settings.maxBytes);
    this.#peerOptions = this.#optionsFor(negotiate(Hello.Ours, settings).version);
    if (choiceOption("beforeHello", options.beforeHello, ["wait", "send"]) === "send")
      this.#meet("presumed", Hello.Bun);
  }

  get knowsPeer(): boolean {
    return this.#peer !== "unknown";
  }

  #optionsFor(version: Version): CodecOptions {
    const onOmittedCause = (error: Error): void => {
      debuglog("clonewire")("omitted an Error's cause: the peer reads version %d", version);
      this.#options.onOmittedCause?.(error);
    };
    return { ...this.#options, maxVersion: version, onOmittedCause };
  }

  #meet(peer: "presumed" | "stock" | "ours", hello: number): void {
    const options = this.#optionsFor(negotiate(hello, this.#options).version);
    this.#peer = peer;
    this.#peerOptions = peer === "ours" ? options : withinStockLimits(options);
  }

  /** Refuses a message that the peer would consume instead of delivering it. */
  #encode(value: unknown, hooks?: WriteHooks): Payload {
    checkNotReserved(value);
    if (!mayHideCommand(value)) return this.#format.encode(value, this.#peerOptions, hooks);
    const payload = this.#format.encode(value, this.#peerOptions, hooks);
    const { isObedient } = payload;
    const bytes = finish(payload);
    checkNotReserved(this.#readBack(bytes));
    return payloadOf(bytes, isObedient);
  }

  /** A codec need not be able to read all that it writes, so a failure here is no reason to refuse the message. */
  #readBack(bytes: Uint8Array): unknown {
    try {
      return this.#format.decode(bytes, this.#options);
    } catch {
      return undefined;
    }
  }

  frame(value: unknown): Uint8Array {
    const isOurs = this.#peer === "ours";
    const payload = this.#encode(value, isOurs ? undefined : STOCK_HOOKS);
    return frameOf(isOurs || payload.isObedient ? payload : this.#forStockBun(finish(payload)), allocate);
  }

  /** The message is captured in the form that our own peers read. */
  hold(value: unknown): () => Uint8Array {
    const bytes = finish(this.#encode(value));
    return () => frameOf(this.#peer === "ours" ? payloadOf(bytes) : this.#forStockBun(bytes), allocate);
  }

  /** Makes bytes that were written without regard to the peer fit for a stock Bun. */
  #forStockBun(bytes: Uint8Array): Payload {
    try {
      return restate(bytes, this.#format, this.#peerOptions);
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
        this.#meet(frame.word === Hello.Ours ? "ours" : "stock", frame.word);
        listener.onHello(negotiate(frame.word, this.#options));
      }
    }
  }

  #readMessage(frame: WireFrame, listener: ProtocolListener): void {
    const message = decodeFrame(this.#format, frame, this.#options);
    const command = reservedCommandOf(message);
    if (command === undefined) listener.onMessage(message, frame.payload.length);
    // Tells Bun that its handle was not received. In version 13, which every Bun reads.
    else if (command === "NODE_HANDLE") {
      listener.onReply(
        frameOf(BUN_FORMAT.encode({ cmd: "NODE_HANDLE_NACK" }, { maxVersion: Version.Legacy }), allocate),
      );
    }
  }

  unfinished(): DecodeError | undefined {
    return this.#parser.unfinished();
  }
}
