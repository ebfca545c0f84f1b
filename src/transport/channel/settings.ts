import { type Codec, limitOf, merged } from "../../core/options.ts";
import { CHANNEL, type Family, LIMITS, READING, resolveOptions, WRITING } from "../../core/resolver.ts";
import { resolveWithCodec } from "../../formats/codec.ts";
import { CORE } from "../../formats/core.ts";
import type { ChannelOptions } from "./api.ts";
import { BunProtocol } from "./bun-protocol.ts";
import { NodeProtocol } from "./node-protocol.ts";
import type { Protocol } from "./protocol.ts";

/** The options of one channel, checked before anything is started. */
export interface ChannelSettings {
  protocol: Protocol;
  helloTimeout: number;
  lingerTimeout: number;
  maxUnreadBytes: number;
}

/** The longest delay that `setTimeout` takes. A longer one would fire at once, so it counts as no limit. */
const MAX_TIMEOUT_MS = 0x7fff_ffff;

const timeoutOf = (milliseconds: number): number => (milliseconds > MAX_TIMEOUT_MS ? Infinity : milliseconds);

/** Checks the options of the function named `taker`, which takes those of every channel and those in `more`. */
export function channelOptionsOf<T extends ChannelOptions>(
  options: T,
  taker: string,
  more: readonly Family[] = [],
): T & { codec: Codec } {
  if (options?.protocol !== "node") return resolveWithCodec(options, taker, CORE, [CHANNEL, ...more]);
  // The peer reads only V8's format, so no codec and no option of Bun's format applies.
  const families = [CHANNEL, LIMITS, WRITING, READING, ...more];
  return merged(resolveOptions(options, `${taker} with protocol "node"`, families), { codec: CORE });
}

/** `options` must have been checked by `resolveOptions`. */
export function settingsOf(options: ChannelOptions & { codec: Codec }, defaultLinger: number = 1000): ChannelSettings {
  return {
    protocol: options.protocol === "node" ? new NodeProtocol(options) : new BunProtocol(options),
    helloTimeout: timeoutOf(options.helloTimeout ?? Infinity),
    lingerTimeout: timeoutOf(options.lingerTimeout ?? defaultLinger),
    maxUnreadBytes: limitOf(options.maxUnreadBytes, 0x800_0000),
  };
}
