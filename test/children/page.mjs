// Runs in Chromium, in the page and in its Worker.
import * as core from "../../dist/index.js";
import { wrapPort } from "../../dist/port.js";
import * as rich from "../../dist/rich.js";
import { DeserializeStream } from "../../dist/stream.js";
import { checkFeatures } from "../support/feature-checks.mjs";
import { checkGolden } from "../support/golden-checks.mjs";
import { drain } from "../support/iterables.mjs";
import { checkPorts, serve } from "../support/port-checks.mjs";

const load = async (name) => new Uint8Array(await (await fetch(`/golden/${name}`)).arrayBuffer());

async function run() {
  const streamed = await drain((await fetch("/stream")).body.pipeThrough(new DeserializeStream()));
  return {
    golden: await checkGolden(core, load),
    missing: await checkFeatures(core, rich),
    fingerprints: (await import("/fingerprints.js")).wrong,
    ports: await checkPorts({ clone: core.clone, wrapPort }, new Worker(import.meta.url, { type: "module" })),
    streamed: [streamed[0], `${streamed[1].constructor.name} ${streamed[1]}`, streamed[2].cause.length],
    hasBuffer: "Buffer" in globalThis,
  };
}

if ("document" in globalThis) globalThis.result = run();
else serve(wrapPort, self);
