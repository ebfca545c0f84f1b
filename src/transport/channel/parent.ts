import { Buffer } from "node:buffer";
import cluster from "node:cluster";
import { fstatSync, readSync } from "node:fs";
import { connect, type NetConnectOpts, Socket, type SocketConstructorOpts } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { CORE } from "../../formats/core.ts";
import { attempt, OMIT } from "../../values/properties.ts";
import { FrameType, HEADER_BYTES } from "../frames.ts";
import { type Channel, ChannelError, type ChannelOptions } from "./api.ts";
import { StreamChannel, UNKNOWN_PEER } from "./channel.ts";
import { LENGTH_BYTES, V8_HEADER } from "./node-protocol.ts";
import { type ChannelSettings, channelOptionsOf, settingsOf } from "./settings.ts";

/** Names the channel's descriptor in a way that neither Node nor Bun acts on. */
export const CHANNEL_FD_VARIABLE = "CLONEWIRE_CHANNEL_FD";

/** The command that `spawnChannel` ran, for the message if that turns out to be a wrapper. */
export const CHANNEL_COMMAND_VARIABLE = "CLONEWIRE_CHANNEL_COMMAND";

/** Bun hides `NODE_CHANNEL_FD` from its own programs. This is where `Bun.spawn`, and `fork` by default, put the channel. */
const BUN_DEFAULT_FD = 3;

/** Node's native handle for the channel that `NODE_CHANNEL_FD` named. */
interface NodeHandle {
  [state: symbol]: unknown;
  fd: number;
  reading: boolean;
  readStop(): void;
}

let opened: StreamChannel | undefined;
/** The options of the call that opened the channel. */
let openedWith: ChannelOptions = {};

function symbolOn(owner: object, description: string): symbol {
  return Object.getOwnPropertySymbols(owner).find((symbol) => symbol.description === description) ?? Symbol();
}

/** With a `descriptor`, sends are written to that at once. `hasBeenRead` says that Node has taken the socket's first bytes. */
function channelOn(
  socket: Socket,
  settings: ChannelSettings,
  descriptor: number | undefined,
  hasBeenRead: boolean,
): StreamChannel {
  const channel = new StreamChannel(socket, settings, { ...UNKNOWN_PEER, isRelative: true, descriptor });
  if (descriptor === undefined || hasBeenRead || settings.protocol.greeting === undefined) return channel;
  // Sends are held until the parent's hello, and would be lost if the program exited first. The parent wrote the hello as it
  // started this process, so it is read now. If that fails, the socket later delivers the hello or the error.
  const hello = Buffer.alloc(HEADER_BYTES);
  attempt(() => channel.receive(hello.subarray(0, readSync(descriptor, hello))));
  return channel;
}

const noChannel = (reason: string, advice: string): ChannelError =>
  new ChannelError("NO_CHANNEL", `${reason}: ${advice}`);

function lostInWrapper(command: string): ChannelError {
  const advice =
    'have spawnChannel start the runtime itself, as in spawnChannel("node", ["--import", "tsx", "child.ts"])';
  return noChannel(`${JSON.stringify(command)} started this process without passing on its channel`, advice);
}

/** Reads up to `byteLength` bytes that have come, and leaves them where Node keeps unparsed bytes. */
function readAhead(handle: NodeHandle, unparsed: Uint8Array[], byteLength: number): void {
  const chunk = Buffer.alloc(byteLength);
  try {
    const count = readSync(handle.fd, chunk);
    if (count > 0) unparsed.push(chunk.subarray(0, count));
    (handle[symbolOn(handle, "kMessageBufferSize")] as number) += count;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
  }
}

/** Tells a Bun parent, which sends a hello as it starts its child, from a Node parent, which never does. */
function parentSaidHello(handle: NodeHandle, unparsed: Uint8Array[]): boolean {
  // If the parent is Node after all, Node must be able to go on with what we read, so that is only a frame's length field. Some
  // releases never get past a shorter chunk. A longer one could hold a whole message, which Node would not look at until more
  // came.
  if (unparsed.length === 0) readAhead(handle, unparsed, LENGTH_BYTES);
  if (unparsed[0]?.[0] !== FrameType.Hello) return false;
  // A length of 16 to 32 MiB starts as a hello does. Only the byte after it tells them apart.
  if (unparsed.length === 1 && unparsed[0].length === LENGTH_BYTES) readAhead(handle, unparsed, 1);
  return Buffer.concat(unparsed, HEADER_BYTES)[LENGTH_BYTES] !== V8_HEADER;
}

/** Node puts a socket or server that the parent sends in `pendingHandle`, even if we refuse it. Nothing else would close it. */
function closeArrivingHandles(handle: NodeHandle): void {
  Object.defineProperty(handle, "pendingHandle", { set: (arrived: { close(): void } | null) => arrived?.close() });
}

/**
 * Node opens its channel before any user code runs, and no public API gives it back. It misreads a hello as the start
 * of a 16 MB message, so what it has read so far still waits, unparsed, on the handle.
 */
function takeFromNode(
  handle: NodeHandle,
  command: string | undefined,
  settings: ChannelSettings,
  isEager: boolean,
): StreamChannel {
  const unparsed = handle[symbolOn(handle, "kMessageBuffer")] as Uint8Array[] | undefined;
  const expectsHello = settings.protocol.greeting !== undefined;
  if (unparsed === undefined || (expectsHello && command === undefined && !parentSaidHello(handle, unparsed))) {
    if (command !== undefined) throw lostInWrapper(command);
    const advice =
      'start it with spawnChannel, or with serialization: "advanced", for which a Node parent needs protocol: "node" here';
    throw noChannel("the parent of this process speaks JSON or Node's own format", advice);
  }
  // Node keeps the messages that it has read while nobody listened.
  const control = (process as { channel?: object }).channel ?? {};
  const pending = (Reflect.get(control, symbolOn(control, "kPendingMessages")) ?? []) as [string, unknown][];
  handle.readStop();
  handle.reading = false;
  closeArrivingHandles(handle);
  // Node's `process.send` would write Node's own frames.
  process.send = undefined;
  const socket = new Socket({
    handle,
    readable: true,
    writable: true,
    allowHalfOpen: true,
  } as SocketConstructorOpts).ref();
  const channel = channelOn(socket, settings, isEager ? handle.fd : undefined, unparsed.length > 0);
  const catchUp = (): void => {
    for (const [event, message] of pending.splice(0)) if (event === "message") channel.adopt(message);
    for (const chunk of unparsed.splice(0)) channel.receive(chunk);
  };
  // Node emits each message that it has parsed in a tick of its own. If we were called from one of those, the later messages have
  // yet to reach `pending`, so we wait for a tick too. No new bytes can be read before then.
  if (expectsHello) catchUp();
  else process.nextTick(catchUp);
  return channel;
}

function isSocket(fd: number): boolean {
  const stats = attempt(() => fstatSync(fd));
  // On Windows the channel is a named pipe.
  return stats !== OMIT && (stats.isSocket() || (process.platform === "win32" && stats.isFIFO()));
}

/** Refuses where the runtime needs the channel for itself, or does not hand it over. */
function checkAvailable(): void {
  if (process.versions.deno) {
    const advice = 'use process.send here, and protocol: "node" in the parent';
    throw noChannel("Deno does not let a program take over the channel to its parent", advice);
  }
  if (cluster.isWorker) {
    const advice = "use process.send, or open a socket and pass it to openChannel";
    throw noChannel("node:cluster needs this worker's channel to listen and to stop", advice);
  }
}

function open(settings: ChannelSettings, isEager: boolean): StreamChannel {
  checkAvailable();
  const command = process.env[CHANNEL_FD_VARIABLE] && (process.env[CHANNEL_COMMAND_VARIABLE] ?? "a wrapper");
  const fd = Number(process.env[CHANNEL_FD_VARIABLE] ?? (process.versions.bun && process.send && BUN_DEFAULT_FD));
  // Grandchildren must not mistake a descriptor of theirs for a channel.
  delete process.env[CHANNEL_FD_VARIABLE];
  delete process.env[CHANNEL_COMMAND_VARIABLE];
  const handle = process.versions.bun ? undefined : Reflect.get(process, symbolOn(process, "kChannelHandle"));
  if (handle) return takeFromNode(handle, command, settings, isEager);
  // Node has closed the descriptor, whose number may be another socket's by now.
  if (!process.versions.bun && process.send !== undefined && process.connected === false) {
    const reason = "the channel was closed before parentChannel was called, and Node has dropped any messages on it";
    throw noChannel(reason, "have the parent wait for a first message before it closes");
  }
  if (!isSocket(fd)) {
    if (command !== undefined) throw lostInWrapper(command);
    const advice =
      "start it with spawnChannel, or from Bun with ipc, and call parentChannel before the parent disconnects";
    throw noChannel("this process has no channel to its parent", advice);
  }
  // The descriptor is ours now, so Bun's own `process.send` would silently drop each message.
  if (process.versions.bun) process.send = undefined;
  // Bun reads a descriptor only through `connect`.
  const socket = process.versions.bun
    ? connect({ fd, allowHalfOpen: true } as unknown as NetConnectOpts)
    : new Socket({ fd, readable: true, writable: true, allowHalfOpen: true });
  return channelOn(socket, settings, isEager ? fd : undefined, false);
}

/**
 * The channel to the process that started this one: through `spawnChannel`, a stock Bun with `ipc`, or with
 * `protocol: "node"` a stock Node with `serialization: "advanced"`.
 * Call it at start-up. Later calls return the same channel, and may only repeat its options.
 *
 * @throws {ChannelError} `NO_CHANNEL` where there is none.
 */
export function parentChannel<In = unknown, Out = unknown>(options: ChannelOptions = {}): Channel<In, Out> {
  const resolved = channelOptionsOf(options, "parentChannel");
  if (opened === undefined) {
    opened = open(settingsOf(resolved, Infinity), false);
    openedWith = resolved;
  }
  const given = Object.entries(resolved).filter(([name]) => name !== "codec" || resolved.codec !== CORE);
  const changed = given.find(([name, value]) => !isDeepStrictEqual(value, Reflect.get(openedWith, name)));
  if (changed !== undefined)
    throw new TypeError(
      `the channel to the parent is open already, with another ${changed[0]}: pass that to the first call`,
    );
  return opened as Channel<In, Out>;
}

/** The same channel, set up so that a send has left the process when it returns, as with Node's `process.send`. */
export function eagerParentChannel(protocol: ChannelOptions["protocol"]): StreamChannel {
  opened ??= open(settingsOf(channelOptionsOf({ protocol }, "register"), Infinity), true);
  return opened;
}
