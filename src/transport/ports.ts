import type { CodecOptions } from "../core/options.ts";
import { resolveWithCodec } from "../formats/codec.ts";
import { CORE } from "../formats/core.ts";
import { Packer, type Parcel } from "../formats/parcel.ts";
import { Inbox, type InboxResult } from "./inbox.ts";

/** A Worker, MessagePort, BroadcastChannel or worker scope, from Node or the web. */
export interface PortLike {
  postMessage(message: unknown, transfer?: never): void;
}

/** A function that takes the event, whose `data` is the message, or an object with such a method. */
export type PortListener = Handler["handleEvent"] | Handler;
interface Handler {
  handleEvent(event: PortEvent): void;
}
type PortEvent = Event & { readonly data?: unknown; readonly error?: unknown; readonly message?: string };
type ListenerOptions = Parameters<EventTarget["addEventListener"]>[2];

/** A port that carries whole cause graphs. Read it with listeners or with `for await`, which throws what a Worker throws, but not both. */
export interface WrappedPort extends AsyncIterable<unknown>, Disposable {
  /**
   * Sends a copy of `value`. Listed ArrayBuffers and ports are moved, and shared memory stays shared.
   *
   * @throws {DataCloneError} for a value that cannot be cloned. Nothing is sent or transferred then.
   */
  postMessage(value: unknown, transfer?: readonly object[] | { transfer?: readonly object[] } | null): void;
  /**
   * Listens as on a MessagePort. A message that cannot be decoded is a `messageerror`, whose `data` is the error.
   * What a Worker throws is an `error`, with `error` and `message` as on the web.
   */
  addEventListener(type: string, listener: PortListener, options?: ListenerOptions): void;
  removeEventListener(type: string, listener: PortListener): void;
  /** Stops listening, which ends loops over the port. The underlying port stays open. */
  close(): void;
}

/** Where the runtime lacks `Symbol.dispose`, compilers that translate `using` look for this registered symbol. */
const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? /* @__PURE__ */ Symbol.for("Symbol.dispose");

interface Emitter {
  on(type: string, listener: (data: unknown) => void): void;
  off(type: string, listener: (data: unknown) => void): void;
}

/**
 * Listens on a port, and returns a function that stops that. Node's Worker is an EventEmitter, so its events are given the web's
 * form.
 */
function listen(port: PortLike, type: string, listener: (event: PortEvent) => void): () => void {
  const target = port as unknown as EventTarget & Emitter;
  if (typeof target.addEventListener === "function") {
    target.addEventListener(type, listener);
    return () => target.removeEventListener(type, listener);
  }
  const onData = (data: unknown): void => listener({ data } as PortEvent);
  const onError = (error: unknown): void =>
    listener(Object.assign(new Event("error"), { error, message: String((error as Error | null)?.message ?? error) }));
  const handler = type === "error" ? onError : onData;
  target.on(type, handler);
  return () => target.off(type, handler);
}

/**
 * Hears what a Worker throws. In Node, a listener for `error` would keep that from ending the process, and one for `errorMonitor`
 * does not.
 */
function watchErrors(port: PortLike, listener: (error: unknown) => void): () => void {
  if (!("terminate" in port)) return () => {};
  const monitor = (port.constructor as { errorMonitor?: string } | undefined)?.errorMonitor;
  if (monitor !== undefined) return listen(port, monitor, ({ data }) => listener(data));
  return listen(port, "error", ({ error, message }) =>
    listener(error ?? new Error(message || "the worker could not start")),
  );
}

function isParcel(message: unknown): message is Parcel {
  return ArrayBuffer.isView((message as Parcel | undefined)?.clonewire) && Array.isArray((message as Parcel).carried);
}

/** Turns each message of `inbox` into an event, from now until it ends. */
function eventsOf(inbox: Inbox): EventTarget {
  const target = new EventTarget();
  const emit = (type: string, data: unknown): void => {
    // A MessageEvent would turn `undefined` into `null`.
    target.dispatchEvent(Object.assign(new Event(type), { data }));
    pump();
  };
  const pump = (): void =>
    void inbox.next().then(
      ({ done, value }) => (done ? target.dispatchEvent(new Event("close")) : emit("message", value)),
      (error: unknown) => emit("messageerror", error),
    );
  pump();
  return target;
}

/** Wraps one end of a port and starts listening. Wrap both ends; a message from an unwrapped end arrives as it is. */
export function wrapPort(port: PortLike, options: CodecOptions = {}): WrappedPort {
  const packer = new Packer(resolveWithCodec(options, "wrapPort", CORE));
  const inbox = new Inbox();
  const canTransfer = !(typeof BroadcastChannel === "function" && port instanceof BroadcastChannel);
  const fail = (error: unknown): void =>
    inbox.push(() => {
      throw error;
    });
  const stops = [
    listen(port, "message", ({ data }) =>
      inbox.push(() => ({ done: false, value: isParcel(data) ? packer.unpack(data) : data })),
    ),
    listen(port, "messageerror", ({ data: cause }) =>
      fail(new Error("the platform could not deliver a message", { cause })),
    ),
    // Only a loop gets a Worker's error through the inbox. Listeners get it from `addErrorListener`.
    watchErrors(port, (error) => events ?? fail(error)),
    listen(port, "close", close),
    listen(port, "exit", close),
  ];
  (port as { start?(): void }).start?.();

  let events: EventTarget | undefined;

  /** While a loop reads the port, it handles a Worker's error, which Node would otherwise end the process for. */
  let stopHandling: (() => void) | undefined;

  function leaveLoop(): void {
    stopHandling?.();
    stopHandling = undefined;
  }

  function enterLoop(): AsyncIterator<unknown, undefined> {
    stopHandling ??= listen(port, "error", () => {});
    return {
      next: () => inbox.next(),
      return(): Promise<InboxResult> {
        leaveLoop();
        return inbox.return();
      },
    };
  }

  /** Each listener for `error` is put on the port itself, so that it counts as a handler for as long as it is there. */
  const errorListeners = new Map<PortListener, () => void>();

  function addErrorListener(listener: PortListener, listenerOptions: ListenerOptions): void {
    const { once, signal } = Object(listenerOptions) as { once?: boolean; signal?: AbortSignal };
    if (errorListeners.has(listener) || signal?.aborted) return;
    const stop = listen(port, "error", (event) => {
      if (once) remove();
      if (typeof listener === "function") listener(event);
      else listener.handleEvent(event);
    });
    function remove(): void {
      stop();
      signal?.removeEventListener("abort", remove);
      errorListeners.delete(listener);
    }
    signal?.addEventListener("abort", remove);
    errorListeners.set(listener, remove);
  }

  function close(): void {
    leaveLoop();
    for (const stop of [...stops, ...errorListeners.values()]) stop();
    inbox.end();
  }

  return {
    postMessage(value: unknown, listed: Parameters<WrappedPort["postMessage"]>[1]): void {
      const transfer: readonly object[] =
        listed != null && Symbol.iterator in listed ? listed : (listed?.transfer ?? []);
      if (!canTransfer && transfer.length > 0) throw new TypeError("a BroadcastChannel cannot transfer objects");
      const parcel = packer.pack(value, transfer);
      if (canTransfer) port.postMessage(parcel, [parcel.clonewire.buffer, ...transfer] as never);
      else port.postMessage(parcel);
    },
    addEventListener(type: string, listener: PortListener, listenerOptions?: ListenerOptions): void {
      if (type === "error") return void addErrorListener(listener, listenerOptions);
      events ??= eventsOf(inbox);
      events.addEventListener(type, listener, listenerOptions);
    },
    removeEventListener: (type, listener) =>
      type === "error" ? errorListeners.get(listener)?.() : events?.removeEventListener(type, listener),
    close,
    [DISPOSE]: close,
    [Symbol.asyncIterator]: enterLoop,
  };
}
