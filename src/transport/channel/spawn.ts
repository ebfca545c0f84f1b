import { type ChildProcess, type IOType, type SpawnOptions, spawn } from "node:child_process";
import { basename } from "node:path";
import type { Duplex } from "node:stream";
import { type Channel, type ChannelOptions, type Inquest, StreamChannel } from "./channel.ts";
import { ChannelError } from "./errors.ts";
import { CHANNEL_FD_VARIABLE } from "./parent.ts";

/** The options of `child_process.spawn` and of a channel. `stdio` defaults to `"inherit"`; the channel is added to it. */
export interface SpawnChannelOptions extends Omit<SpawnOptions, "serialization">, ChannelOptions {}

/** A child whose channel has ended is taken to be still running if it has not exited this long after. */
const EXIT_GRACE_MS = 500;

function inquestOf(child: ChildProcess, command: string): Inquest {
  const verdict = new Promise<ChannelError | undefined>((resolve) => {
    child.on("error", (error) => {
      if (child.pid === undefined)
        resolve(new ChannelError("SPAWN_FAILED", `could not start ${command}: ${error.message}`, error));
    });
    child.on("exit", (code, signal) => {
      const how = signal === null ? `exited with code ${code}` : `was killed by ${signal}`;
      resolve(code === 0 ? undefined : new ChannelError("PEER_DIED", `the child ${how}`));
    });
  });
  return () =>
    new Promise((resolve) => {
      const timer = setTimeout(() => resolve(undefined), EXIT_GRACE_MS);
      verdict.then(resolve).then(() => clearTimeout(timer));
    });
}

function channelVariables(command: string, fd: number): NodeJS.ProcessEnv {
  const ours = { [CHANNEL_FD_VARIABLE]: `${fd}` };
  // Stock Node cannot use the channel, but would seize it if it were named the usual way.
  if (/^node(\.exe)?$/.test(basename(command))) return ours;
  return { ...ours, NODE_CHANNEL_FD: `${fd}`, NODE_CHANNEL_SERIALIZATION_MODE: "advanced" };
}

/**
 * Starts a child with a channel. The child is a stock Bun that uses `process.send`, or a program that calls
 * `parentChannel`. If it fails to start or dies, the reader and waiting sends get a `ChannelError` that says how.
 */
export function spawnChannel(
  command: string,
  args: readonly string[] = [],
  options: SpawnChannelOptions = {},
): { child: ChildProcess; channel: Channel } {
  if (!Array.isArray(args)) throw new TypeError("args must be an array: call spawnChannel(command, [], options)");
  const given = options.stdio ?? "inherit";
  const stdio = Array.isArray(given) ? [...given] : [given, given, given];
  if (stdio.includes("ipc")) throw new TypeError('stdio must not include "ipc": spawnChannel adds its own channel');
  while (stdio.length < 3) stdio.push("pipe");
  const fd = stdio.push("pipe" satisfies IOType) - 1;
  const env = { ...(options.env ?? process.env), ...channelVariables(command, fd) };
  const child = spawn(command, args, { ...options, stdio, env });
  try {
    return { child, channel: new StreamChannel(child.stdio[fd] as Duplex, options, inquestOf(child, command)) };
  } catch (error) {
    child.kill();
    throw error;
  }
}
