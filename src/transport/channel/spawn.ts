import { type ChildProcess, type IOType, type SpawnOptions, spawn } from "node:child_process";
import { basename } from "node:path";
import { Duplex } from "node:stream";
import { clearTimeout, setTimeout } from "node:timers";
import { SIGNAL, SPAWNING } from "../../core/resolver.ts";
import { type Channel, ChannelError, type ChannelOptions } from "./api.ts";
import { type Peer, StreamChannel } from "./channel.ts";
import { CHANNEL_COMMAND_VARIABLE, CHANNEL_FD_VARIABLE } from "./parent.ts";
import { channelOptionsOf, settingsOf } from "./settings.ts";

/** The options of `child_process.spawn` and of a channel. `stdio` defaults to `"inherit"`; the channel is added to it. */
export interface SpawnChannelOptions extends Omit<SpawnOptions, "serialization">, ChannelOptions {}

/** A child whose channel has ended is taken to be still running if it has not exited this long after. */
const EXIT_GRACE_MS = 500;

function peerOf(child: ChildProcess, command: string): Peer {
  const verdict = new Promise<ChannelError | undefined>((resolve) => {
    child.on("error", (error) => {
      if (child.pid === undefined)
        resolve(new ChannelError("SPAWN_FAILED", `could not start ${command}: ${error.message}`, error));
    });
    child.on("exit", (exitCode, signal) => {
      const how = signal === null ? `exited with code ${exitCode}` : `was killed by ${signal}`;
      resolve(
        exitCode === 0 ? undefined : new ChannelError("PEER_DIED", `the child ${how}`, undefined, { exitCode, signal }),
      );
    });
  });
  const findDeath: Peer["findDeath"] = () =>
    new Promise((resolve) => {
      const timer = setTimeout(() => resolve(undefined), EXIT_GRACE_MS);
      verdict.then(resolve).then(() => clearTimeout(timer));
    });
  return { isRelative: true, findDeath };
}

function channelVariables(command: string, fd: number, protocol: ChannelOptions["protocol"]): NodeJS.ProcessEnv {
  const ours = { [CHANNEL_FD_VARIABLE]: `${fd}`, [CHANNEL_COMMAND_VARIABLE]: basename(command) };
  // Node takes over any descriptor that NODE_CHANNEL_FD names, but cannot speak Bun's protocol, so it is not told.
  if (protocol !== "node" && /^node(\.exe)?$/.test(basename(command))) return ours;
  return { ...ours, NODE_CHANNEL_FD: `${fd}`, NODE_CHANNEL_SERIALIZATION_MODE: "advanced" };
}

/** Stands in for the socket of a child that could not be started, which may have none. */
function endedStream(child: ChildProcess): Duplex {
  const stream = new Duplex({ read(): void {}, write(): void {} });
  child.once("error", () => stream.destroy());
  return stream;
}

/**
 * Starts a child with a channel. The child is a stock Bun that uses `process.send`, a program that calls
 * `parentChannel`, or with `protocol: "node"` a stock Node or Deno. If it fails to start or dies, the reader and waiting sends get a `ChannelError` that says how.
 */
export function spawnChannel<In = unknown, Out = unknown>(
  command: string,
  args: readonly string[] = [],
  options: SpawnChannelOptions = {},
): { child: ChildProcess; channel: Channel<In, Out> } {
  if (!Array.isArray(args)) throw new TypeError("args must be an array: call spawnChannel(command, [], options)");
  const settings = settingsOf(channelOptionsOf(options, "spawnChannel", [SPAWNING, SIGNAL]));
  if (options.protocol === "node" && process.platform === "win32") {
    const reason = 'protocol: "node" cannot start a child on Windows, where Node frames its own channel in another way';
    throw new ChannelError(
      "SPAWN_FAILED",
      `${reason}: leave protocol out, and preload clonewire/register into the child`,
    );
  }
  const given = options.stdio ?? "inherit";
  const stdio = Array.isArray(given) ? [...given] : [given, given, given];
  if (stdio.includes("ipc")) throw new TypeError('stdio must not include "ipc": spawnChannel adds its own channel');
  while (stdio.length < 3) stdio.push("pipe");
  const fd = stdio.push("pipe" satisfies IOType) - 1;
  const env = { ...(options.env ?? process.env), ...channelVariables(command, fd, options.protocol) };
  const child = spawn(command, args, { ...options, stdio, env });
  // Node 20 would signal pid 0 for a child that never started, and that is the caller's whole process group.
  if (child.pid === undefined) child.kill = (): boolean => false;
  const stream = child.pid === undefined ? endedStream(child) : (child.stdio[fd] as Duplex);
  return { child, channel: new StreamChannel(stream, settings, peerOf(child, command)) as Channel<In, Out> };
}
