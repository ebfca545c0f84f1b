import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/** Two ends of a TCP connection on loopback, destroyed when the test ends. */
export async function socketPair() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const near = connect(server.address().port, "127.0.0.1");
  const [far] = await once(server, "connection");
  server.close();
  onTestFinished(() => {
    for (const socket of [near, far]) socket.destroy();
  });
  return [near, far];
}
