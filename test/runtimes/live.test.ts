import { once } from "node:events";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../scripts/chromium.ts";
import { serveWithWorkerd } from "../../scripts/workerd.ts";
import * as live from "../../src/live.ts";
import { tempPaths } from "../support/files.mjs";
import { checkLive, LIVE_OK, liveHandler } from "../support/live-checks.mjs";
import { bundled, RUNTIMES, report } from "../support/programs.mjs";

const newPath = tempPaths();
const IMPORTS = `
  import * as live from "clonewire/live";
  import { checkLive, liveHandler } from "./test/support/live-checks.mjs";`;

test.each(RUNTIMES)("live values over the HTTP server and client of $name", async ({ name, path }) => {
  // The server of Bun 1.3 reads any stream as fast as it can, and does not cancel it when the client does.
  const flow = name.startsWith("bun@1.3") ? { isHeld: false, hasEnded: false } : {};
  expect(await report(path, "live-http")).toEqual({ ...LIVE_OK, ...flow });
});

test("live values from Hono to Chromium", async () => {
  const handler = liveHandler(live);
  const script = bundled(`${IMPORTS} globalThis.result = checkLive(live, (path) => fetch(path));`);
  const app = new Hono()
    .get("/live/*", (context) => handler(context.req.raw))
    .get("/", (context) => context.html(`<script type="module">${script}</script>`));
  const server = serve({ hostname: "127.0.0.1", port: 0, fetch: app.fetch, overrideGlobalObjects: false });
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  expect(await page.evaluate("globalThis.result")).toEqual(LIVE_OK);
});

test("live values from workerd, and within it", async () => {
  const worker = `${IMPORTS}
    const handler = liveHandler(live);
    const within = () => checkLive(live, ((own) => (path) => own({ url: "http://self" + path }))(liveHandler(live)));
    export default { fetch: async (request) => (request.url.endsWith("/within") ? Response.json(await within()) : handler(request)) };`;
  const { url, stop } = await serveWithWorkerd(newPath(), worker, "2025-01-01");
  onTestFinished(stop);
  expect(await (await fetch(`${url}/within`)).json()).toEqual(LIVE_OK);
  expect(await checkLive(live, (path) => fetch(url + path))).toEqual(LIVE_OK);
});

test("memory stays flat over a gigabyte of items", async () => {
  const { bytes, held } = await report(process.execPath, "live-memory");
  expect([bytes, held.length]).toEqual([1e9, 4]);
  expect(Math.max(...held)).toBeLessThan(16);
  expect(held[3] - held[0]).toBeLessThan(1);
});

test.each(RUNTIMES)("real sources reach a late reader whole on $name", async ({ path }) => {
  const lengths = { body: 5, inner: 5, output: 3, file: true, socket: 6, flowing: 20, connected: 6, running: 300_000 };
  expect(await report(path, "live-sources")).toEqual(lengths);
});

test.each(["rows", "tokens", "promises", "streams", "shapes"])(
  "unread %s hold about maxBufferedBytes",
  async (kind) => {
    const share = await report(process.execPath, "live-backlog", kind);
    expect(share).toBeGreaterThan(0.3);
    expect(share).toBeLessThan(1.6);
  },
);
