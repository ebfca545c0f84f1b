// Puts `process.send` and the "message" and "disconnect" events of an unmodified child on our channel.
import { EventEmitter } from "node:events";
import { isMainThread } from "node:worker_threads";
import { Queue } from "../queue.ts";
import type { StreamChannel } from "./channel.ts";
import { ChannelError } from "./errors.ts";
import { CHANNEL_FD_VARIABLE, eagerParentChannel } from "./parent.ts";

const EVENTS: readonly unknown[] = ["message", "disconnect"];
const METHODS = [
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

type Callback = (error: Error | null) => void;

function emitAsProcess(emitter: EventEmitter, [event, ...args]: unknown[]): boolean {
  const listeners = emitter.rawListeners(event as string);
  for (const listener of listeners) listener.apply(process, args);
  return listeners.length > 0;
}

/** Bun starts its own reader when `process` gets a listener for these events, so they go to another emitter. */
function divertEvents(emitter: EventEmitter, onChange: () => void): void {
  for (const name of METHODS) {
    const original = process[name] as (...args: unknown[]) => unknown;
    Reflect.set(process, name, (...args: unknown[]): unknown => {
      const isForAll = name === "removeAllListeners" && args.length === 0;
      if (!isForAll && !EVENTS.includes(args[0])) return original.apply(process, args);
      if (isForAll) original.call(process);
      const result = name === "emit" ? emitAsProcess(emitter, args) : Reflect.apply(emitter[name], emitter, args);
      onChange();
      return result === emitter ? process : result;
    });
  }
}

/** Behaves as Node's own IPC does: messages wait for a listener, and listeners keep the process alive. */
class ProcessAdapter {
  readonly #channel: StreamChannel;
  readonly #emitter = new EventEmitter();
  #isConnected = true;
  /** Set by `process.channel.ref` and `unref`. */
  #isReferenced: boolean | undefined;
  /** Messages that wait for a listener. */
  readonly #pending = new Queue<{ message: unknown }>();

  constructor(channel: StreamChannel) {
    this.#channel = channel;
  }

  install(): void {
    const reference = (isReferenced: boolean) => (): void => {
      this.#isReferenced = isReferenced;
      this.#review();
    };
    const members = {
      send: (message: unknown, ...rest: unknown[]): boolean => this.#send(message, rest),
      disconnect: (): void => this.#disconnect(),
      channel: { ref: reference(true), unref: reference(false) },
    };
    for (const [key, value] of Object.entries(members))
      Object.defineProperty(process, key, { value, writable: true, configurable: true });
    Object.defineProperty(process, "connected", { get: () => this.#isConnected, set(): void {}, configurable: true });
    divertEvents(this.#emitter, () => this.#review());
    this.#review();
    this.#receive();
  }

  #review(): void {
    const hasListener = this.#emitter.eventNames().length > 0;
    this.#channel.setListening(this.#isConnected && (this.#isReferenced ?? hasListener));
    if (this.#canDeliver) process.nextTick(() => this.#deliverOne());
  }

  get #canDeliver(): boolean {
    return this.#pending.length > 0 && this.#emitter.listenerCount("message") > 0;
  }

  /** In a tick of its own, so that a listener's exception is an uncaught one, as it is in Node. */
  #deliverOne(): void {
    try {
      if (this.#canDeliver) emitAsProcess(this.#emitter, ["message", this.#pending.shift()?.message]);
    } finally {
      this.#review();
    }
  }

  #send(message: unknown, rest: unknown[]): boolean {
    if (message === undefined && this.#isConnected)
      throw Object.assign(new TypeError('The "message" argument must be specified'), { code: "ERR_MISSING_ARGS" });
    const callback = rest.find((each): each is Callback => typeof each === "function");
    if (rest[0] !== undefined && rest[0] !== null && rest[0] !== callback)
      throw new TypeError("clonewire's channel cannot pass a handle");
    const closed = (): Error => Object.assign(new Error("Channel closed"), { code: "ERR_IPC_CHANNEL_CLOSED" });
    const sent = this.#isConnected ? this.#channel.sendOrThrow(message) : Promise.reject(closed());
    // A message that is held for the hello keeps the process alive.
    this.#review();
    sent.then(
      () => callback && process.nextTick(callback, null),
      (error: Error) =>
        process.nextTick(callback ?? ((): void => void process.emit("error" as never, error as never)), error),
    );
    return this.#isConnected;
  }

  #disconnect(): void {
    if (!this.#isConnected) return;
    this.#isConnected = false;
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
      // The parent's death is a disconnect. Bytes that cannot be read are not.
      if (!(error instanceof ChannelError)) throw error;
    }
    this.#disconnect();
  }
}

/** Does nothing in a process without a channel of ours, such as one that only inherited the flag. */
export function register(): void {
  if (!isMainThread) return;
  const wasPromised = process.env[CHANNEL_FD_VARIABLE] !== undefined;
  // Without the variable, a Bun's parent is another Bun, and its channel may well be in JSON.
  if (process.versions.bun && !wasPromised) return;
  try {
    new ProcessAdapter(eagerParentChannel()).install();
  } catch (error) {
    if (wasPromised || !(error instanceof ChannelError)) throw error;
  }
}
