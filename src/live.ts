export type { LiveReceived as Received, LiveSerializable as Serializable } from "./core/types.ts";
export { type LiveResponseOptions, liveResponse, type NodeResponse, sendLive } from "./transport/live/http.ts";
export { type DeserializeLiveOptions, deserializeLive } from "./transport/live/reader.ts";
export { type SerializeLiveOptions, serializeLive } from "./transport/live/writer.ts";
