import type { ReadHooks, WriteHooks } from "./hooks.ts";
import type { DeserializeOptions, SerializeOptions } from "./options.ts";

/** A value that has been encoded but not yet assembled. Whoever gets a Payload must `release` it, once. */
export interface Payload {
  /** Whether it opens with Bun's Buffer envelope, for which Bun's frames have a type of their own. */
  readonly hasEnvelope: boolean;
  /** `false` if a codec of the user's made it without regard to the hooks or to `maxVersion`. */
  readonly isObedient: boolean;
  /** Returns the size in bytes. Call it before `copyTo`. */
  measure(): number;
  /** Assembles the bytes in `target`, which must have room. Call it only once. */
  copyTo(target: Uint8Array, offset: number): void;
  release(): void;
}

/** Turns values into bytes and back. Streams, ports, channels and logs each resolve one when they are opened. */
export interface Format {
  encode(value: unknown, options: SerializeOptions, hooks?: WriteHooks): Payload;
  decode(bytes: Uint8Array, options: DeserializeOptions, hooks?: ReadHooks): unknown;
}

/** A value that was read from bytes that may go on after its payload. */
export interface Decoded<T = unknown> {
  value: T;
  /** The offset after the payload's last byte, counted from the start of the input. */
  end: number;
}

/** A run of a payload's bytes and what it means, for the command's listing. */
export interface Row {
  start: number;
  end: number;
  depth: number;
  text: string;
}

/**
 * A `codec` takes only a value and options, so hooks are offered to it on the options, under this key. Our codecs take
 * them up, whether they were loaded by `import` or by `require`. Another codec may drop them, which `bun/format.ts`
 * notices and makes up for. The number changes with the shape of the hooks, so that other releases leave them alone.
 */
export const OFFER: unique symbol = /* @__PURE__ */ Symbol.for("clonewire.hooks.2");

/** The hooks that came with a call's options, if any did. */
export function offeredHooks<Hooks>(options: object | undefined): Hooks | undefined {
  return (options as { [OFFER]?: () => Hooks } | undefined)?.[OFFER]?.();
}
