export { type PortLike, type PortListener, type WrappedPort, wrapPort } from "./transport/ports.ts";
