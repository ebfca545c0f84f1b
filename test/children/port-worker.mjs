import { parentPort } from "node:worker_threads";
import { wrapPort } from "clonewire/port";
import { serve } from "../support/port-checks.mjs";

await serve(wrapPort, parentPort);
