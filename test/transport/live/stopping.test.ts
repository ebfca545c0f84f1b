// What reaches the work when a client leaves, and which statuses a live value can have.
import { once } from "node:events";
import { createServer } from "node:http";
import http2 from "node:http2";
import { connect } from "node:net";
import { PassThrough, Readable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { deserializeLive, liveResponse, sendLive, serializeLive } from "../../../src/live.ts";
import { failure } from "../../support/files.mjs";
import { listen } from "../../support/http.mjs";
import { drain } from "../../support/iterables.mjs";
import { each, never, outcome } from "../../support/live.mjs";

/** A value whose generator waits for work that only the signal ends. */
function working() {
  const work = { signal: undefined };
  work.value = (signal) => {
    work.signal = signal;
    work.stopped = once(signal, "abort");
    return (async function* () {
      yield 1;
      await work.stopped;
      throw signal.reason;
    })();
  };
  return work;
}

async function portOf(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

test.each([
  ["serializeLive", async (value) => serializeLive(value)],
  ["liveResponse", async (value) => liveResponse(value)],
  ["sendLive", async (value) => fetch(await listen((_, response) => sendLive(response, value)))],
])("%s fires the signal when the reader leaves, and reports nothing", async (_, send) => {
  const [work, printed] = [working(), vi.spyOn(console, "error")];
  onTestFinished(() => printed.mockRestore());
  const items = await deserializeLive(await send(work.value));
  expect([await items.next(), work.signal.aborted]).toEqual([{ done: false, value: 1 }, false]);
  items.next();
  await items.return();
  await work.stopped;
  await new Promise(setImmediate);
  expect(printed).not.toHaveBeenCalled();
});

test("it fires when the stream fails, and not when it ends well", async () => {
  const signals = [];
  const giving = (make) => (signal) => signals.push(signal) && make();
  expect(await deserializeLive(serializeLive(giving(async () => 1)))).toBe(1);
  expect(() => serializeLive(giving(() => Symbol()))).toThrow("symbol");
  expect(() => serializeLive(giving(() => JSON.parse("")))).toThrow(SyntaxError);
  serializeLive(giving(never), { signal: AbortSignal.abort("early") });
  expect(signals.map(({ reason }) => reason?.name ?? reason)).toEqual([
    undefined,
    "DataCloneError",
    "SyntaxError",
    "early",
  ]);
});

test.each([true, false])(
  "sendLive resolves for a client of HTTP/2 that leaves (before the call: %s)",
  async (isEarly) => {
    const server = http2.createServer();
    const client = http2.connect(`http://127.0.0.1:${await portOf(server)}`);
    onTestFinished(() => client.destroy());
    const asked = client.request({ ":path": "/" });
    const [, response] = await once(server, "request");
    const work = working();
    const sending = isEarly
      ? once(response, "close").then(() => sendLive(response, work.value))
      : sendLive(response, work.value);
    asked.close(http2.constants.NGHTTP2_CANCEL);
    await sending;
    expect(work.signal.aborted).toBe(true);
  },
);

test.each([true, false])(
  "and for requests that were sent ahead on one socket (before the call: %s)",
  async (isEarly) => {
    const works = Array.from({ length: 15 }, working);
    const sendings = [];
    const server = createServer(async ({ socket }, response) => {
      const { value } = works[sendings.length];
      const left = isEarly
        ? new Promise((resolve) => socket.setMaxListeners(0).on("close", resolve))
        : Promise.resolve();
      if (sendings.push(left.then(() => sendLive(response, value))) === works.length) server.emit("all");
    });
    const client = connect(await portOf(server), "127.0.0.1");
    client.write("GET / HTTP/1.1\r\nHost: a\r\n\r\n".repeat(works.length));
    await once(server, "all");
    client.destroy();
    await Promise.all(sendings);
    expect(works.map(({ signal }) => signal.aborted)).toEqual(works.map(() => true));
  },
);

test.each([101, 204, 205, 304, 600])("the status %i is refused, and the response is untouched", async (status) => {
  const work = working();
  expect(() => liveResponse(work.value, { status })).toThrow(RangeError);
  expect(work.signal.aborted).toBe(true);
  const url = await listen(async (_, response) => {
    const { name } = await failure(sendLive(response, never(), { status }));
    response.end(name);
  });
  const answer = await fetch(url);
  expect([answer.status, answer.headers.get("cache-control"), await answer.text()]).toEqual([200, null, "RangeError"]);
});

test("a failed status gives the value, with its parts", async () => {
  const url = await listen((_, response) => sendLive(response, { why: "expired", hints: each(1, 2) }, { status: 401 }));
  const { status, value, message } = await failure(deserializeLive(await fetch(url)));
  expect([status, value.why, await drain(value.hints)]).toEqual([401, "expired", [1, 2]]);
  expect(message).toBe("the server answered with status 401: see this error's value");
  const cut = await failure(deserializeLive(new Response("CWLV\x02", { status: 500 })));
  expect([cut.status, cut.cause.code, "value" in cut]).toEqual([500, "TRUNCATED", false]);
});

test("a part is taken at the call, and nothing is read from it until its turn", async () => {
  const [read, pull] = [vi.fn(), vi.fn()];
  const web = new ReadableStream({ pull }, { highWaterMark: 0 });
  const stream = serializeLive([new Readable({ read }), web]);
  await new Promise(setImmediate);
  expect([web.locked, read.mock.calls, pull.mock.calls]).toEqual([true, [], []]);
  await stream.cancel();
});

test("a stream that something else has read or locked fails, rather than seem empty", async () => {
  const [used, locked] = [Readable.from(["a"]), new Blob(["a"]).stream()];
  await drain(used);
  locked.getReader();
  const copies = await deserializeLive(serializeLive([used, locked], { onError: ({ message }) => message }));
  expect(await Promise.all(copies.map(outcome))).toEqual([
    { items: [], error: "this part had ended before it could be sent" },
    { items: [], error: expect.stringContaining("locked") },
  ]);
});

test("so does one that another call has taken or stopped", async () => {
  const [taken, stopped] = [Readable.from([1]), each(1)];
  const first = serializeLive(taken);
  expect(() => serializeLive([stopped, Symbol()])).toThrow("symbol");
  const copies = await deserializeLive(serializeLive([taken, stopped], { onError: ({ message }) => message }));
  for (const copy of copies) expect((await outcome(copy)).error).toContain("went to another call");
  expect(await drain(await deserializeLive(first))).toEqual([1]);
});

test("a failed status stops the work, and a cancel does not wait for onError", async () => {
  const work = working();
  const { value } = await failure(deserializeLive(liveResponse(work.value, { status: 500 })));
  expect([work.signal.aborted, await outcome(value)]).toMatchObject([
    true,
    { items: [1], error: { code: "TRUNCATED" } },
  ]);
  const cancel = vi.fn();
  await serializeLive([new Error(), new ReadableStream({ cancel })], { onError: never }).cancel();
  expect(cancel).toHaveBeenCalledOnce();
});

test("a value that cannot be written leaves alone a stream that another call is sending", async () => {
  const shared = Readable.from([1]);
  const first = serializeLive(shared);
  expect(() => serializeLive([shared, Symbol()])).toThrow("symbol");
  expect(await drain(await deserializeLive(first))).toEqual([1]);
});

test.each(["before", "after"])("a Node stream that is made to flow %s the call loses nothing", async (when) => {
  const source = new PassThrough({ encoding: "utf8" });
  if (when === "before") source.resume();
  const stream = serializeLive(source);
  source.resume();
  await new Promise(setImmediate);
  source.end("a");
  await new Promise(setImmediate);
  expect(await drain(await deserializeLive(stream))).toEqual(["a"]);
});

test("while much is unread, a promise's value waits its turn, but its streams are taken", async () => {
  const [web, get] = [new ReadableStream(), vi.fn()];
  const value = Object.defineProperty({ web }, "costly", { enumerable: true, get });
  const stream = serializeLive(["x".repeat(1e6), Promise.resolve(value)]);
  await new Promise(setImmediate);
  expect([web.locked, get.mock.calls.length]).toEqual([true, 0]);
  await (await deserializeLive(stream))[1];
  expect(get).toHaveBeenCalledOnce();
});

test("a value that cannot be written stops the streams inside an instance, but not its socket", () => {
  const [file, socket] = [new PassThrough(), Object.assign(new PassThrough(), { remoteAddress: "127.0.0.1" })];
  expect(() => serializeLive(Object.assign(new (class Client {})(), { file, socket }))).toThrow("Client");
  expect([file.destroyed, socket.destroyed]).toEqual([true, false]);
});
