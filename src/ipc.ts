export type { Channel, ChannelOptions } from "./transport/channel/api.ts";
export { openChannel } from "./transport/channel/channel.ts";
export { ChannelError, type ChannelErrorCode } from "./transport/channel/errors.ts";
export type { Negotiated } from "./transport/channel/negotiation.ts";
export { parentChannel } from "./transport/channel/parent.ts";
export { type SpawnChannelOptions, spawnChannel } from "./transport/channel/spawn.ts";
