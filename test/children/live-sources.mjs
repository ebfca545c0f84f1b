// Real sources as parts of a value whose reader comes late, after collections. It prints how much of each has arrived.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, statSync } from "node:fs";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { PassThrough } from "node:stream";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { deserializeLive, serializeLive } from "../../dist/live.js";
import { sleep } from "../support/live.mjs";

function collect() {
  if (globalThis.Bun) return globalThis.Bun.gc(true);
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
}

async function portOf(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}
const httpPort = await portOf(createServer((_, response) => response.end("12345")));
const tcpPort = await portOf(createTcpServer((socket) => socket.end("123456")));
const bodyOf = async () => (await fetch(`http://127.0.0.1:${httpPort}`)).body;
const file = fileURLToPath(import.meta.url);
const flowing = new PassThrough().on("data", () => {});

const body = await bodyOf();
const running = spawn("head", ["-c", "300000", "/dev/zero"]);
const connected = connect(tcpPort, "127.0.0.1");
await once(connected, "connect");
const child = spawn("echo", ["hi"]);
const closing = once(child, "exit");
const stream = serializeLive({
  // So much is unread that the value of the promise has to wait for its turn.
  big: new Uint8Array(5e6),
  body,
  later: bodyOf().then((inner) => ({ inner })),
  output: child.stdout,
  file: createReadStream(file),
  socket: connect(tcpPort, "127.0.0.1"),
  flowing,
  connected,
  running: running.stdout,
});
await closing;
for (let turn = 0; turn < 20; turn++) {
  flowing.write("x");
  await sleep(5);
  if (turn % 5 === 4) collect();
}
flowing.end();

const { big, later, ...parts } = await deserializeLive(stream);
const lengths = {};
for (const [name, part] of Object.entries({ ...parts, ...(await later) })) {
  lengths[name] = 0;
  for await (const chunk of part) lengths[name] += chunk.length;
}
console.log(JSON.stringify({ ...lengths, file: lengths.file === statSync(file).size }));
process.exit();
