import { Worker } from "node:worker_threads";
import { clone } from "clonewire";
import { wrapPort } from "clonewire/port";
import { checkPorts } from "../support/port-checks.mjs";

const worker = new Worker(new URL("port-worker.mjs", import.meta.url));
console.log(JSON.stringify(await checkPorts({ clone, wrapPort }, worker)));
await worker.terminate();
