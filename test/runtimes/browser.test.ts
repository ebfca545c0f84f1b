import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../scripts/chromium.ts";
import { SerializeStream } from "../../src/stream.ts";
import { golden, goldenFingerprints } from "../support/bytes.mjs";
import { PORTS_OK } from "../support/port-checks.mjs";
import { bundled, ROOT } from "../support/programs.mjs";

const HEADERS = {
  "content-security-policy": "default-src 'self'",
  // A page has SharedArrayBuffer only with these two.
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};

// This entry point has a dependency, which a page can only find with the help of a bundler.
const FINGERPRINTS = `
  import { fingerprint } from "clonewire/fingerprint";
  import { wrongFingerprints } from "./test/support/fingerprint-cases.mjs";
  export const wrong = wrongFingerprints(fingerprint, ${JSON.stringify(goldenFingerprints())});`;

async function respond({ url }, response) {
  const head = (type) => response.writeHead(200, { ...HEADERS, "content-type": type });
  if (url === "/") head("text/html").end('<script type="module" src="/test/children/page.mjs"></script>');
  else if (url.startsWith("/golden/")) head("application/octet-stream").end(golden(url.slice("/golden/".length)));
  else if (/^\/(dist|test)\/[\w/-]+\.m?js$/.test(url) && existsSync(ROOT + url))
    head("text/javascript").end(readFileSync(ROOT + url));
  else if (url === "/fingerprints.js") head("text/javascript").end(bundled(FINGERPRINTS));
  else if (url === "/stream") {
    head("application/octet-stream");
    const values = [null, Buffer.of(1, 2), new Error("m", { cause: "é€".repeat(1e6) })];
    for await (const frame of ReadableStream.from(values).pipeThrough(new SerializeStream())) response.write(frame);
    response.end();
  } else response.writeHead(204).end();
}

test("Chromium, under a policy without unsafe-eval", async () => {
  const server = createServer(respond).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const complaints = [];
  page
    .on("console", (message) => complaints.push(message.text()))
    .on("pageerror", (error) => complaints.push(error.message));
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const result = await page.evaluate("globalThis.result");
  expect(complaints).toEqual([]);
  expect(result).toMatchObject({
    golden: { failed: [] },
    missing: [],
    fingerprints: [],
    ports: PORTS_OK,
    streamed: [null, "Uint8Array 1,2", 2e6],
    hasBuffer: false,
  });
  expect(result.golden.count).toBeGreaterThan(800);
});
