// Puts `process.send` and the "message" and "disconnect" events of an unmodified child on our channel.
import { EventEmitter } from "node:events";
import { readFileSync, readlinkSync } from "node:fs";
import { isMainThread } from "node:worker_threads";
import { Queue } from "../../core/queue.ts";
import { isObject } from "../../values/properties.ts";
import { ChannelError } from "./api.ts";
import type { StreamChannel } from "./channel.ts";
import { CHANNEL_FD_VARIABLE, eagerParentChannel } from "./parent.ts";

type Callback = (error: Error | null) => void;

/** Node's `process.send` returns `false` from this many unwritten bytes on. */
const FULL_UNWRITTEN_BYTES = 0x2_0000;

const DIVERTED_EVENTS: readonly string[] = ["message", "disconnect"];
const isDiverted = (event: unknown): boolean => DIVERTED_EVENTS.includes(event as string);
const EMITTER_METHODS = [
  "on",
  "addListener",
  "once",
  "prependListener",
  "prependOnceListener",
  "off",
  "removeListener",
  "removeAllListeners",
  "listeners",
  "rawListeners",
  "listenerCount",
  "emit",
] as const;

function emitAsProcess(emitter: EventEmitter, [event, ...args]: unknown[]): boolean {
  const listeners = emitter.rawListeners(event as string);
  for (const listener of listeners) listener.apply(process, args);
  return listeners.length > 0;
}

/** Tells the program's "newListener" and "removeListener" listeners on `process` about those of `emitter`. */
function announceListeners(emitter: EventEmitter): void {
  for (const change of ["newListener", "removeListener"] as const) {
    // The listeners that are there already belong to the runtime, and would start or stop its own channel. They are skipped.
    const own: unknown[] = process.channel ? (process as EventEmitter).rawListeners(change) : [];
    emitter.on(change, (event: string, listener: unknown) => {
      const watchers = isDiverted(event) ? (process as EventEmitter).rawListeners(change) : [];
      for (const watcher of watchers) if (!own.includes(watcher)) watcher.call(process, event, listener);
    });
  }
}

/**
 * Bun starts reading the channel itself when `process` gets a listener for "message" or "disconnect". So the methods of `process`
 * are patched to keep those listeners in `emitter`, in a way that the program does not notice.
 */
function divertEvents(emitter: EventEmitter, onChange: () => void): void {
  announceListeners(emitter);
  const eventNames = process.eventNames.bind(process);
  process.eventNames = (): (string | symbol)[] => [...eventNames(), ...emitter.eventNames().filter(isDiverted)];
  for (const name of EMITTER_METHODS) {
    const original = process[name] as (...args: unknown[]) => unknown;
    Reflect.set(process, name, (...args: unknown[]): unknown => {
      const isForAll = name === "removeAllListeners" && args.length === 0;
      if (!isForAll && !isDiverted(args[0])) return original.apply(process, args);
      if (isForAll) {
        for (const event of DIVERTED_EVENTS) emitter.removeAllListeners(event);
        onChange();
        return original.call(process);
      }
      const result = name === "emit" ? emitAsProcess(emitter, args) : Reflect.apply(emitter[name], emitter, args);
      onChange();
      return result === emitter ? process : result;
    });
  }
}

function nodeError(Type: ErrorConstructor, code: string, message: string): Error {
  return Object.assign(new Type(message), { code });
}

/** Behaves as Node's own IPC does: messages wait for a listener, and listeners keep the process alive. */
class ProcessAdapter {
  readonly #channel: StreamChannel;
  readonly #emitter = new EventEmitter();
  #isConnected = true;
  /** Set by `process.channel.ref` and `unref`. */
  #isReferenced: boolean | undefined;
  /** Changed by `process.channel.refCounted` and `unrefCounted`. Each listener counts as one more. */
  #referenceCount = 0;
  /** Messages that wait for a listener. */
  readonly #pending = new Queue<{ message: unknown }>();

  constructor(channel: StreamChannel) {
    this.#channel = channel;
  }

  install(): void {
    divertEvents(this.#emitter, () => this.#review());
    const members = {
      send: (message: unknown, handle: unknown, options: unknown, callback: unknown): boolean =>
        this.#send(message, [handle, options, callback]),
      disconnect: (): void => this.#disconnectOnRequest(),
      channel: this.#control(),
    };
    const shown = { enumerable: true, configurable: true };
    for (const [key, value] of Object.entries(members))
      Object.defineProperty(process, key, { ...shown, value, writable: true });
    Object.defineProperty(process, "connected", { ...shown, get: () => this.#isConnected, set(): void {} });
    this.#review();
    this.#receive();
  }

  /** What `process.channel` holds. */
  #control(): EventEmitter {
    const reviewed = (change: () => unknown) => (): void => {
      change();
      this.#review();
    };
    return Object.assign(new EventEmitter(), {
      fd: this.#channel.descriptor,
      ref: reviewed(() => (this.#isReferenced = true)),
      unref: reviewed(() => (this.#isReferenced = false)),
      refCounted: reviewed(() => this.#referenceCount++),
      unrefCounted: reviewed(() => this.#referenceCount--),
    });
  }

  /** Call it after any change. It decides whether the channel keeps the process alive, and schedules the next delivery. */
  #review(): void {
    const count = DIVERTED_EVENTS.reduce(
      (sum, event) => sum + this.#emitter.listenerCount(event),
      this.#referenceCount,
    );
    this.#channel.setListening(this.#isConnected && (this.#isReferenced ?? count > 0));
    if (this.#canDeliver) process.nextTick(() => this.#deliverOne());
  }

  get #canDeliver(): boolean {
    return this.#pending.length > 0 && this.#emitter.listenerCount("message") > 0;
  }

  /** Delivers one message. It runs in a tick of its own, so that a listener's exception is an uncaught one, as it is in Node. */
  #deliverOne(): void {
    try {
      if (this.#canDeliver) emitAsProcess(this.#emitter, ["message", this.#pending.shift()?.message, undefined]);
    } finally {
      this.#review();
    }
  }

  #send(message: unknown, rest: unknown[]): boolean {
    if (message === undefined && this.#isConnected)
      throw nodeError(TypeError, "ERR_MISSING_ARGS", 'The "message" argument must be specified');
    const callback = rest.find((each): each is Callback => typeof each === "function");
    const [handle, options] = typeof rest[0] === "function" ? [] : rest;
    if (handle) throw nodeError(TypeError, "ERR_INVALID_HANDLE_TYPE", "clonewire's channel cannot pass a handle");
    if (options !== undefined && options !== callback && !isObject(options))
      throw nodeError(TypeError, "ERR_INVALID_ARG_TYPE", 'The "options" argument must be of type object');
    const closed = (): Error => nodeError(Error, "ERR_IPC_CHANNEL_CLOSED", "Channel closed");
    const sent = this.#isConnected ? this.#channel.sendOrThrow(message) : Promise.reject(closed());
    // A message that is held for the hello keeps the process alive.
    this.#review();
    sent.then(
      () => callback && process.nextTick(callback, null),
      (error: Error) =>
        process.nextTick(callback ?? ((): void => void process.emit("error" as never, error as never)), error),
    );
    return this.#isConnected && this.#channel.unwrittenBytes < FULL_UNWRITTEN_BYTES;
  }

  #disconnectOnRequest(): void {
    if (this.#isConnected) return void this.#disconnect();
    const error = nodeError(Error, "ERR_IPC_DISCONNECTED", "IPC channel is already disconnected");
    (process as EventEmitter).emit("error", error);
  }

  #disconnect(): void {
    if (!this.#isConnected) return;
    this.#isConnected = false;
    Reflect.set(process, "channel", null);
    this.#channel.close().catch(() => {});
    this.#review();
    process.nextTick(() => emitAsProcess(this.#emitter, ["disconnect"]));
  }

  async #receive(): Promise<void> {
    try {
      for await (const message of this.#channel) {
        if (this.#isConnected) this.#pending.push({ message });
        this.#review();
        // Lets the listener run before the next message or the disconnect.
        await new Promise((resolve) => process.nextTick(resolve));
      }
    } catch (error) {
      // As in Node, the parent's death is only a disconnect. A message that cannot be decoded is an uncaught error.
      if (!(error instanceof ChannelError)) throw error;
    }
    this.#disconnect();
  }
}

/**
 * Whether Node or Deno forked this Bun with `serialization: "advanced"`. Bun removes the variables that say so from
 * `process.env`, so this works only on Linux, which keeps the original environment.
 */
function isAdvancedChildOfNode(): boolean {
  try {
    const variables = readFileSync("/proc/self/environ", "latin1").split("\0");
    const isAdvanced = ["NODE_CHANNEL_FD=3", "NODE_CHANNEL_SERIALIZATION_MODE=advanced"].every((each) =>
      variables.includes(each),
    );
    return isAdvanced && /\/(node|nodejs|deno)$/.test(readlinkSync(`/proc/${process.ppid}/exe`));
  } catch {
    return false;
  }
}

/** Does nothing in a process without a channel of ours, such as one that only inherited the flag. */
export function register(): void {
  if (!isMainThread) return;
  const wasPromised = process.env[CHANNEL_FD_VARIABLE] !== undefined;
  // A Bun that `spawnChannel` did not start needs us only if its parent speaks Node's format, which Bun cannot read.
  const isStock = process.versions.bun !== undefined && !wasPromised;
  if (isStock && !isAdvancedChildOfNode()) return;
  try {
    new ProcessAdapter(eagerParentChannel(isStock ? "node" : "bun")).install();
  } catch (error) {
    if (wasPromised || !(error instanceof ChannelError)) throw error;
  }
}
