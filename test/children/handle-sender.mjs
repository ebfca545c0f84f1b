import { connect, createServer } from "node:net";

function offer(handle) {
  process.send("with a handle", handle);
  process.send("after");
}

const server = createServer(offer).listen(0, "127.0.0.1", () =>
  process.argv[2] === "server" ? offer(server) : connect(server.address().port, "127.0.0.1"),
);
