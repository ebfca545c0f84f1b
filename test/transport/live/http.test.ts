import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { deserializeLive, liveResponse, sendLive, serializeLive } from "../../../src/live.ts";
import { listen } from "../../support/http.mjs";
import { drain } from "../../support/iterables.mjs";
import { each, endless, never, whenStill } from "../../support/live.mjs";
import { ROOT } from "../../support/programs.mjs";

test("both senders set the headers that let parts through, beside the caller's own", async () => {
  const options = { status: 201, headers: { "set-cookie": "b=2", "cache-control": "private" } };
  const sent = await fetch(
    await listen((_, response) => sendLive(response.setHeader("set-cookie", "a=1"), each(1), options)),
  );
  expect(sent.headers.getSetCookie()).toEqual(["a=1", "b=2"]);
  for (const response of [sent, liveResponse(each(1), options)]) {
    const { status, headers } = response;
    expect([status, headers.get("cache-control"), headers.get("x-accel-buffering")]).toEqual([
      201,
      "private, no-transform",
      "no",
    ]);
    expect(await drain(await deserializeLive(response))).toEqual([1]);
  }
});

test("sendLive holds the producer for a stalled client, and stops it when that leaves", async () => {
  const rows = endless(() => new Uint8Array(0x1_0000));
  let sending: Promise<void>;
  const items = await deserializeLive(
    await fetch(await listen((_, response) => (sending = sendLive(response, rows.items)))),
  );
  await items.next();
  expect(await whenStill(rows)).toBeLessThan(1000);
  await items.return();
  expect([await sending, await rows.ended]).toEqual([undefined, true]);
});

test("a HEAD request gets an answer, and a signal breaks the connection", async () => {
  const controller = new AbortController();
  const url = await listen((_, response) => sendLive(response, [never()], { signal: controller.signal }));
  expect((await fetch(url, { method: "HEAD" })).status).toBe(200);
  const [slow] = await deserializeLive(await fetch(url));
  controller.abort();
  await expect(slow).rejects.toThrow("terminated");
});

test("a status that is not OK is reported with the start of the body", async () => {
  await expect(
    deserializeLive(new Response(`Bad gateway\x1b${"x".repeat(9000)}`, { status: 502 })),
  ).rejects.toMatchObject({
    status: 502,
    message: expect.stringMatching(/status 502: "Bad gateway\\u001bx{188}"$/),
  });
});

test("a server can answer a request that it could not read", async () => {
  const url = await listen((request, response) =>
    deserializeLive(request).then(
      (value) => response.end(value),
      ({ code }) => response.writeHead(400).end(code),
    ),
  );
  const post = async (body) => (await fetch(url, { method: "POST", body, duplex: "half" })).text();
  expect([await post("x".repeat(300_000)), await post(serializeLive("fine"))]).toEqual(["FOREIGN_FORMAT", "fine"]);
});

test("empty frames do not keep a process alive", () => {
  const script =
    'import { serializeLive } from "clonewire/live"; serializeLive(new Promise(() => {}), { keepAlive: 20 }).pipeTo(new WritableStream()); console.log("sent")';
  expect(
    String(execFileSync(process.execPath, ["--input-type=module", "-e", script], { cwd: ROOT, timeout: 4000 })),
  ).toBe("sent\n");
});
