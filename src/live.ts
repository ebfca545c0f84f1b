export { type DeserializeLiveOptions, deserializeLive } from "./transport/live/reader.ts";
export { type SerializeLiveOptions, serializeLive } from "./transport/live/writer.ts";
