// A worker tries parentChannel, and then has to be able to listen and to stop.
import cluster from "node:cluster";
import { createServer } from "node:net";
import { parentChannel } from "../../dist/ipc.js";

if (cluster.isPrimary) {
  cluster.setupPrimary({ serialization: "advanced" });
  const worker = cluster.fork().on("listening", () => worker.disconnect());
} else {
  try {
    parentChannel({ protocol: "node" });
  } catch ({ code, message }) {
    console.log(JSON.stringify(`${code}: ${message}`));
  }
  createServer().listen(0, "127.0.0.1");
}
