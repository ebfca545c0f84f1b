export { type Channel, type ChannelOptions, openChannel } from "./transport/ipc/channel.ts";
export { ChannelError, type ChannelErrorCode } from "./transport/ipc/errors.ts";
export type { Negotiated } from "./transport/ipc/negotiation.ts";
export { parentChannel } from "./transport/ipc/parent.ts";
export { type SpawnChannelOptions, spawnChannel } from "./transport/ipc/spawn.ts";
