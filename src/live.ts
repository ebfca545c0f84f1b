export type { LiveReceived as Received, LiveSerializable as Serializable } from "./core/types.ts";
export { type LiveResponseOptions, liveResponse, type NodeResponse, sendLive } from "./transport/live/http.ts";
export { type DeserializeLiveOptions, deserializeLive } from "./transport/live/reader.ts";
export { serializeLive } from "./transport/live/stream.ts";
export type { SerializeLiveOptions } from "./transport/live/writer.ts";
