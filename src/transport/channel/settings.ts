import { badOption, choiceOption, limitOption } from "../../core/options.ts";
import { checkOptions } from "../../formats/codec.ts";
import type { ChannelOptions } from "./api.ts";
import { BunProtocol } from "./bun-protocol.ts";
import { NodeProtocol } from "./node-protocol.ts";
import type { Protocol } from "./protocol.ts";

/** The options of one channel, checked before anything is started. */
export interface Settings {
  protocol: Protocol;
  helloTimeout: number;
  lingerTimeout: number;
  maxUnreadBytes: number;
}

/** A timer can wait no longer. */
const MAX_TIMEOUT_MS = 0x7fff_ffff;

function timeoutOption(name: string, value: number | undefined, fallback: number): number {
  if (value === undefined) return fallback;
  if (typeof value !== "number" || !(value >= 0)) badOption(name, value, "a number of milliseconds");
  return value > MAX_TIMEOUT_MS ? Infinity : value;
}

export function settingsOf(options: ChannelOptions, defaultLinger: number = 1000): Settings {
  checkOptions(options);
  return {
    protocol:
      choiceOption("protocol", options.protocol, ["bun", "node"]) === "node"
        ? new NodeProtocol(options)
        : new BunProtocol(options),
    helloTimeout: timeoutOption("helloTimeout", options.helloTimeout, Infinity),
    lingerTimeout: timeoutOption("lingerTimeout", options.lingerTimeout, defaultLinger),
    maxUnreadBytes: limitOption("maxUnreadBytes", options.maxUnreadBytes, 0x800_0000),
  };
}
