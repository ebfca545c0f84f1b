export { type PortLike, type WrappedPort, wrapPort } from "./transport/ports.ts";
