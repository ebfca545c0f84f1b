export { DeserializeStream, SerializeStream } from "./transport/streams.ts";
