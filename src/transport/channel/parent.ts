import { Buffer } from "node:buffer";
import { fstatSync, readSync } from "node:fs";
import { connect, type NetConnectOpts, Socket, type SocketConstructorOpts } from "node:net";
import { FrameType } from "../frames.ts";
import { type Channel, type ChannelOptions, StreamChannel } from "./channel.ts";
import { ChannelError } from "./errors.ts";

/** Names the channel's descriptor in a way that neither Node nor Bun acts on. */
export const CHANNEL_FD_VARIABLE = "CLONEWIRE_CHANNEL_FD";

/** Bun hides `NODE_CHANNEL_FD` from its own programs. This is where `Bun.spawn`, and `fork` by default, put the channel. */
const BUN_DEFAULT_FD = 3;

/** Node's native handle for the channel that `NODE_CHANNEL_FD` named. */
interface NodeHandle {
  [state: symbol]: unknown;
  fd: number;
  reading: boolean;
  readStop(): void;
}

let opened: Channel | undefined;

function symbolOn(owner: object, description: string): symbol {
  return Object.getOwnPropertySymbols(owner).find((symbol) => symbol.description === description) ?? Symbol();
}

/** Bun says hello as it spawns, and Node never does. A byte that is read to find out is left where Node keeps them. */
function parentSaidHello(handle: NodeHandle, unparsed: Uint8Array[]): boolean {
  const byte = Buffer.alloc(1);
  try {
    if (unparsed.length === 0 && readSync(handle.fd, byte) === 1) {
      unparsed.push(byte);
      (handle[symbolOn(handle, "kMessageBufferSize")] as number)++;
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
  }
  return unparsed[0]?.[0] === FrameType.Hello;
}

/**
 * Node opens its channel before any user code runs, and no public API gives it back. It misreads a hello as the start
 * of a 16 MB message, so what it has read so far still waits, unparsed, on the handle.
 */
function takeFromNode(handle: NodeHandle, isOurParent: boolean, options: ChannelOptions): Channel {
  const unparsed = handle[symbolOn(handle, "kMessageBuffer")] as Uint8Array[] | undefined;
  if (unparsed === undefined || !(isOurParent || parentSaidHello(handle, unparsed))) {
    const advice = 'start it with spawnChannel, or from Bun with serialization: "advanced"';
    throw new ChannelError("NO_CHANNEL", `the parent of this process speaks JSON or Node's own format: ${advice}`);
  }
  handle.readStop();
  handle.reading = false;
  // It would write Node's own frames.
  process.send = undefined;
  const socket = new Socket({ handle, readable: true, writable: true } as SocketConstructorOpts).ref();
  const channel = new StreamChannel(socket, options);
  for (const chunk of unparsed.splice(0)) channel.receive(chunk);
  return channel;
}

function isSocket(fd: number): boolean {
  try {
    return fstatSync(fd).isSocket();
  } catch {
    return false;
  }
}

function open(options: ChannelOptions): Channel {
  const fd = Number(process.env[CHANNEL_FD_VARIABLE] ?? (process.versions.bun && process.send && BUN_DEFAULT_FD));
  // Grandchildren must not mistake a descriptor of theirs for a channel.
  delete process.env[CHANNEL_FD_VARIABLE];
  const handle = process.versions.bun ? undefined : Reflect.get(process, symbolOn(process, "kChannelHandle"));
  if (handle) return takeFromNode(handle, fd > 0, options);
  if (!isSocket(fd)) {
    const advice =
      "start it with spawnChannel, or from Bun with ipc, and call parentChannel before the parent disconnects";
    throw new ChannelError("NO_CHANNEL", `this process has no channel to its parent: ${advice}`);
  }
  // Bun reads a descriptor only through `connect`.
  const socket = process.versions.bun
    ? connect({ fd } as unknown as NetConnectOpts)
    : new Socket({ fd, readable: true, writable: true });
  return new StreamChannel(socket, options);
}

/**
 * The channel to the process that started this one: through `spawnChannel`, or a stock Bun with `ipc`.
 * Call it at start-up. Later calls return the same channel, and ignore `options`.
 *
 * @throws {ChannelError} `NO_CHANNEL` where there is none.
 */
export function parentChannel(options: ChannelOptions = {}): Channel {
  opened ??= open(options);
  return opened;
}
