// Keeps the "message" and "disconnect" events of `process` in an emitter of ours, without that showing.
import type { EventEmitter } from "node:events";

export const EVENTS: readonly string[] = ["message", "disconnect"];
const isDiverted = (event: unknown): boolean => EVENTS.includes(event as string);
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

export function emitAsProcess(emitter: EventEmitter, [event, ...args]: unknown[]): boolean {
  const listeners = emitter.rawListeners(event as string);
  for (const listener of listeners) listener.apply(process, args);
  return listeners.length > 0;
}

/** Tells the program's "newListener" and "removeListener" listeners on `process` about those of `emitter`. */
function announceListeners(emitter: EventEmitter): void {
  for (const change of ["newListener", "removeListener"] as const) {
    // Those that the runtime has for a channel of its own would act on that channel.
    const own: unknown[] = process.channel ? (process as EventEmitter).rawListeners(change) : [];
    emitter.on(change, (event: string, listener: unknown) => {
      const watchers = isDiverted(event) ? (process as EventEmitter).rawListeners(change) : [];
      for (const watcher of watchers) if (!own.includes(watcher)) watcher.call(process, event, listener);
    });
  }
}

/** Bun starts its own reader when `process` gets a listener for these events, so they go to another emitter. */
export function divertEvents(emitter: EventEmitter, onChange: () => void): void {
  announceListeners(emitter);
  const eventNames = process.eventNames.bind(process);
  process.eventNames = (): (string | symbol)[] => [...eventNames(), ...emitter.eventNames().filter(isDiverted)];
  for (const name of METHODS) {
    const original = process[name] as (...args: unknown[]) => unknown;
    Reflect.set(process, name, (...args: unknown[]): unknown => {
      const isForAll = name === "removeAllListeners" && args.length === 0;
      if (!isForAll && !isDiverted(args[0])) return original.apply(process, args);
      if (isForAll) {
        for (const event of EVENTS) emitter.removeAllListeners(event);
        onChange();
        return original.call(process);
      }
      const result = name === "emit" ? emitAsProcess(emitter, args) : Reflect.apply(emitter[name], emitter, args);
      onChange();
      return result === emitter ? process : result;
    });
  }
}
