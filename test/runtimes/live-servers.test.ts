import { spawn } from "node:child_process";
import { once } from "node:events";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { compress } from "hono/compress";
import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../scripts/chromium.ts";
import { liveResponse, sendLive } from "../../src/live.ts";
import { EXPRESS, requireFrom } from "../support/extras.mjs";
import { listen } from "../support/http.mjs";
import { endless, sleep } from "../support/live.mjs";
import { BUN, bundled, ROOT, report } from "../support/programs.mjs";
import { startNginx } from "../support/servers.mjs";

const PAGE = `<script type="module">${bundled('import * as live from "clonewire/live"; globalThis.live = live;')}</script>`;

function withExpress(value) {
  const [express, compression] = ["express", "compression"].map((name) => requireFrom(EXPRESS)(name));
  return listen(
    express()
      .use(compression({ threshold: 0, filter: () => true }))
      .get("/", (_, response) => response.send(PAGE))
      .get("/live", (_, response) => sendLive(response, value)),
  );
}

function withHono(value) {
  const app = new Hono()
    .use(compress())
    .get("/", (context) => context.html(PAGE))
    .get("/live", () => liveResponse(value));
  return listen(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
}

async function behindNginx(value) {
  const { url, stop } = await startNginx(await withExpress(value));
  onTestFinished(stop);
  return url;
}

async function pageAt(url) {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  return page;
}

test.each([withExpress, withHono, behindNginx])(
  "%o sends Chromium the root first, and stops when that leaves",
  async (serve) => {
    let release: (value: string) => void;
    const rows = endless((index) => sleep(5).then(() => index));
    const page = await pageAt(
      await serve({ user: "ada", slow: new Promise((resolve) => (release = resolve)), rows: rows.items }),
    );
    expect(
      await page.evaluate('(async () => (globalThis.root = await live.deserializeLive(await fetch("/live"))).user)()'),
    ).toBe("ada");
    release("late");
    expect(await page.evaluate("Promise.all([root.slow, root.rows.next()])")).toEqual([
      "late",
      { done: false, value: 0 },
    ]);
    await page.close();
    expect(await rows.ended).toBe(true);
  },
);

test("a default Bun.serve delivers after 15 seconds of silence", async () => {
  expect(await report(BUN, "live-quiet")).toEqual({ isRootEarly: true, slow: "late" });
});

test("the Stop button of the example stops the request behind the answer", async () => {
  const child = spawn(process.execPath, ["--import", "tsx", "examples/answer/server.ts"], {
    cwd: ROOT,
    env: { ...process.env, PORT: "0" },
  });
  onTestFinished(() => void child.kill());
  const page = await pageAt(/http\S+/.exec(await once(child.stdout, "data"))[0]);
  await page.click("#ask");
  await page.waitForFunction('document.querySelector("#answer").textContent.length > 10');
  const printed = once(child.stdout, "data");
  await page.click("#stop");
  expect(String(await printed)).toMatch(/The model was stopped after \d+ words/);
});
