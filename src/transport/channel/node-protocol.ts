import { Buffer } from "node:buffer";
import { DecodeError, shifted } from "../../core/errors.ts";
import { type CodecOptions, merged, NO_OPTIONS, withMessageLimit } from "../../core/options.ts";
import { decodeNodeMessage, encodeNodeMessage } from "../../formats/table.ts";
import { afterHeader, checkFrameSize, FrameCutter } from "../frame-cutter.ts";
import { ChannelError, type Negotiated } from "./api.ts";
import { commandOf, mayHideCommand, type Protocol, type ProtocolListener } from "./protocol.ts";

/** A frame is a big-endian `u32` length and a payload in V8's format. */
export const LENGTH_BYTES = 4;
/** The byte that opens every such payload. */
export const V8_HEADER = 0xff;
/** Node reads by recursion, and dies when its stack ends: Node 22 at about 1,600 objects. */
const NODE_MAX_DEPTH = 1000;

interface NodeFrame {
  payload: Uint8Array;
  offset: number;
}

class NodeFrameParser extends FrameCutter<NodeFrame> {
  protected sizeOf(bytes: Uint8Array, at: number, end: number, offset: number): number {
    if (end - at <= LENGTH_BYTES) return LENGTH_BYTES + 1;
    const length = ((bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8) | bytes[at + 3]) >>> 0;
    if (length === 0 || bytes[at + LENGTH_BYTES] !== V8_HEADER) {
      if (offset > 0) throw new DecodeError("MALFORMED", "a frame holds no payload", offset);
      const guess = 'a Node peer needs serialization: "advanced", and a Bun or clonewire peer protocol: "bun"';
      throw new DecodeError("FOREIGN_FORMAT", `not Node's advanced IPC (${guess})`, 0);
    }
    checkFrameSize(length, this.maxBytes, offset);
    return LENGTH_BYTES + length;
  }

  protected frameOf(bytes: Uint8Array, offset: number): NodeFrame {
    return { payload: bytes.subarray(LENGTH_BYTES), offset: offset + LENGTH_BYTES };
  }
}

/** Node takes a message with such a `cmd` for its own: it does not deliver it, and crashes on some. */
const isInternal = (command: string | undefined): boolean => command?.startsWith("NODE_") === true;

/**
 * The answer to a message that offers a socket or server. The peer holds back its later messages until it has one. Node accepts a
 * refusal, and warns that it has dropped the message. Deno, known by the field `nativeKind`, goes on only after an
 * acknowledgement, so there we give the warning.
 */
function declining(offer: object): object {
  if (!Object.hasOwn(offer, "nativeKind")) return { cmd: "NODE_HANDLE_NACK" };
  process.emitWarning("a channel cannot take a socket or server, so the message that came with one was dropped");
  return { cmd: "NODE_HANDLE_ACK" };
}

/** Node's `serialization: "advanced"`, which Deno speaks too. It has no hello, so any peer may be the oldest Node. */
export class NodeProtocol implements Protocol {
  readonly greeting = undefined;
  readonly knowsPeer = true;
  readonly ungreetedPeer: Negotiated = { hello: 0, version: 15, causes: true, buffers: true };
  readonly #options: CodecOptions;
  readonly #sendOptions: CodecOptions;
  readonly parser: NodeFrameParser;

  constructor(options: CodecOptions) {
    const { maxBytes, maxDepth = Infinity } = withMessageLimit(options);
    this.#options = merged(options, { maxBytes });
    this.#sendOptions = merged(this.#options, { maxDepth: Math.min(maxDepth, NODE_MAX_DEPTH) });
    this.parser = new NodeFrameParser(maxBytes);
  }

  #frameOf(value: unknown): Buffer {
    const frame = afterHeader(encodeNodeMessage(value, this.#sendOptions), LENGTH_BYTES, Buffer.allocUnsafe);
    frame.writeUInt32BE(frame.length - LENGTH_BYTES);
    return frame;
  }

  frame(value: unknown): Uint8Array {
    const frame = this.#frameOf(value);
    // Only what the peer will read counts: V8's format drops an Error's `cmd`, such as that of a failed `exec`.
    const isInDoubt = mayHideCommand(value) || isInternal(commandOf(value));
    const command = isInDoubt ? commandOf(decodeNodeMessage(frame.subarray(LENGTH_BYTES), NO_OPTIONS)) : undefined;
    if (isInternal(command))
      throw new ChannelError("RESERVED_MESSAGE", `cmd ${JSON.stringify(command)} is reserved for Node's own use`);
    return frame;
  }

  read(listener: ProtocolListener): void {
    for (let frame = this.parser.next(); frame !== undefined; frame = this.parser.next()) {
      const message = this.#decode(frame);
      const command = commandOf(message);
      if (command === "NODE_HANDLE") listener.onReply(this.#frameOf(declining(message as object)));
      else if (!isInternal(command) || command === "NODE_") listener.onMessage(message, frame.payload.length);
    }
  }

  #decode({ payload, offset }: NodeFrame): unknown {
    try {
      return decodeNodeMessage(payload, this.#options);
    } catch (error) {
      throw shifted(error, offset);
    }
  }
}
