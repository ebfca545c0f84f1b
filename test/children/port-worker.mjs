import { parentPort } from "node:worker_threads";
import { wrapPort } from "clonewire/port";
import { serve } from "../support/port-checks.mjs";

// Not awaited: Bun 1.3 gives a worker no message until its module has finished.
serve(wrapPort, parentPort);
