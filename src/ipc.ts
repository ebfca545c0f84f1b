export {
  type Channel,
  ChannelError,
  type ChannelErrorCode,
  type ChannelOptions,
  type Negotiated,
} from "./transport/channel/api.ts";
export { openChannel } from "./transport/channel/channel.ts";
export { parentChannel } from "./transport/channel/parent.ts";
export { type SpawnChannelOptions, spawnChannel } from "./transport/channel/spawn.ts";
