// Serves live values with this runtime's own HTTP server, and reads them with its own fetch.
import * as live from "../../dist/live.js";
import { checkLive, liveHandler } from "../support/live-checks.mjs";

async function listen(fetch) {
  const hostname = "127.0.0.1";
  if (globalThis.Bun) return Bun.serve({ hostname, port: 0, fetch }).port;
  if (globalThis.Deno) return Deno.serve({ hostname, port: 0, onListen() {} }, fetch).addr.port;
  const { serve } = await import("@hono/node-server");
  return new Promise((resolve) => serve({ hostname, port: 0, fetch }, ({ port }) => resolve(port)));
}

const port = await listen(liveHandler(live));
console.log(JSON.stringify(await checkLive(live, (path) => fetch(`http://127.0.0.1:${port}${path}`))));
process.exit();
