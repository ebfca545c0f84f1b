import { formatOf } from "../bun/format.ts";
import { type Parcel, pack, unpack } from "../bun/parcel.ts";
import type { CodecOptions } from "../core/options.ts";
import { Inbox } from "./inbox.ts";

/** A Worker, MessagePort, BroadcastChannel or worker scope, from Node or the web. */
export interface PortLike {
  postMessage(message: unknown, transfer?: never): void;
}

/** A port that carries whole cause graphs. Read it with `for await`. */
export interface WrappedPort extends AsyncIterable<unknown>, Disposable {
  /**
   * Sends a copy of `value`. Listed ArrayBuffers and ports are moved, and shared memory stays shared.
   *
   * @throws {DataCloneError} for a value that cannot be cloned. Nothing is sent or transferred then.
   */
  postMessage(value: unknown, transfer?: readonly object[] | { transfer?: readonly object[] }): void;
  /** Stops listening, which ends loops over the port. The underlying port stays open. */
  close(): void;
}

/** Compilers that lower `using` fall back on the registered symbol. */
const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? /* @__PURE__ */ Symbol.for("Symbol.dispose");

interface Emitter {
  on(type: string, listener: (data: unknown) => void): void;
  off(type: string, listener: (data: unknown) => void): void;
}

/** Node's Worker is an EventEmitter; all the others are EventTargets. Returns a function that stops listening. */
function listen(port: PortLike, type: string, listener: (data: unknown) => void): () => void {
  const target = port as unknown as EventTarget & Emitter;
  if (typeof target.addEventListener !== "function") {
    target.on(type, listener);
    return () => target.off(type, listener);
  }
  const onEvent = (event: Event): void => listener((event as MessageEvent).data);
  target.addEventListener(type, onEvent);
  return () => target.removeEventListener(type, onEvent);
}

function isParcel(message: unknown): message is Parcel {
  return ArrayBuffer.isView((message as Parcel | undefined)?.clonewire) && Array.isArray((message as Parcel).carried);
}

/** Wraps one end of a port and starts listening. Wrap both ends; a message from an unwrapped end arrives as it is. */
export function wrapPort(port: PortLike, options: CodecOptions = {}): WrappedPort {
  const format = formatOf(options.codec);
  const inbox = new Inbox();
  const canTransfer = !(typeof BroadcastChannel === "function" && port instanceof BroadcastChannel);
  const stops = [
    listen(port, "message", (message) =>
      inbox.push(() => (isParcel(message) ? unpack(format, message, options) : message)),
    ),
    listen(port, "messageerror", (cause) =>
      inbox.push(() => {
        throw new Error("the platform could not deliver a message", { cause });
      }),
    ),
    listen(port, "close", close),
    listen(port, "exit", close),
  ];
  (port as { start?(): void }).start?.();

  function close(): void {
    for (const stop of stops) stop();
    inbox.end();
  }

  return {
    postMessage(value: unknown, listed: Parameters<WrappedPort["postMessage"]>[1] = []): void {
      const transfer: readonly object[] = Symbol.iterator in listed ? listed : (listed.transfer ?? []);
      if (!canTransfer && transfer.length > 0) throw new TypeError("a BroadcastChannel cannot transfer objects");
      const parcel = pack(format, value, transfer, options);
      if (canTransfer) port.postMessage(parcel, [parcel.clonewire.buffer, ...transfer] as never);
      else port.postMessage(parcel);
    },
    close,
    [DISPOSE]: close,
    [Symbol.asyncIterator]: () => inbox,
  };
}
