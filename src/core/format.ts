import { Build } from "./build.ts";
import type { ReadHooks, WriteHooks } from "./hooks.ts";
import type { DeserializeOptions, SerializeOptions } from "./options.ts";

/** A value that has been encoded but not yet assembled. Whoever gets one must `release` it, once. */
export interface Payload {
  /** Whether it opens with Bun's Buffer envelope, for which Bun's frames have a type of their own. */
  readonly hasEnvelope: boolean;
  /** `false` if a codec of the user's made it without regard to the hooks or to `maxVersion`. */
  readonly isObedient: boolean;
  /** The size in bytes. Must come before `copyTo`. */
  measure(): number;
  /** Assembles it in `target`, which must have room. Works once. */
  copyTo(target: Uint8Array, offset: number): void;
  /** Measures it and assembles it in an ArrayBuffer of its own, in place of those two. */
  toBytes(): Uint8Array<ArrayBuffer>;
  release(): void;
}

/** Turns values into bytes and back. Streams, ports, channels and logs each resolve one when they are opened. */
export interface Format {
  encode(value: unknown, options: SerializeOptions, hooks?: WriteHooks): Payload;
  decode(bytes: Uint8Array, options: DeserializeOptions, hooks?: ReadHooks): unknown;
}

/**
 * A `codec` takes only a value and options, so hooks are offered to it on the options, under this key. Ours take them
 * up, from either build of the package. Another codec may drop them, which `bun/format.ts` notices and makes up for.
 * The build for browsers shortens the hooks' names, so it shares them with no other.
 */
export const OFFER: unique symbol = (
  Build.NodeCode > 0 ? /* @__PURE__ */ Symbol.for("clonewire.hooks.1") : /* @__PURE__ */ Symbol()
) as never;

/** The hooks that came with a call's options, if any did. */
export function offeredHooks<Hooks>(options: object | undefined): Hooks | undefined {
  return (options as { [OFFER]?: () => Hooks } | undefined)?.[OFFER]?.();
}
