// A default Bun.serve closes a connection after ten seconds of silence.
import { deserializeLive, liveResponse } from "../../dist/live.js";

const start = performance.now();
const { port } = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  fetch: () => liveResponse({ slow: Bun.sleep(15_000).then(() => "late") }),
});
const { slow } = await deserializeLive(await fetch(`http://127.0.0.1:${port}`));
const isRootEarly = performance.now() - start < 15_000;
console.log(JSON.stringify({ isRootEarly, slow: await slow }));
process.exit();
