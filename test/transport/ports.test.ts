import { Worker } from "node:worker_threads";
import { expect, test, vi } from "vitest";
import { CORE } from "../../src/formats/core.ts";
import { Packer } from "../../src/formats/parcel.ts";
import { clone, deserialize } from "../../src/index.ts";
import { wrapPort } from "../../src/port.ts";
import * as rich from "../../src/rich.ts";
import { thrown } from "../support/bytes.mjs";
import { drain, first } from "../support/iterables.mjs";

test("clone keeps Buffers and causes, and takes Blobs without waiting", async () => {
  const copy = clone(new Error("m", { cause: [Buffer.from("a"), new Blob(["b"])] }));
  expect(copy.cause[0]).toEqual(Buffer.from("a"));
  expect(await copy.cause[1].text()).toBe("b");
});

test("a Buffer on part of shared memory stays shared", () => {
  const data = Buffer.from(new SharedArrayBuffer(8), 2, 2);
  clone({ data }).data[0] = 9;
  expect(data[0]).toBe(9);
});

test("a failed clone transfers nothing, and an unlisted port is refused", () => {
  const store = new ArrayBuffer(4);
  const { port1 } = new MessageChannel();
  expect(thrown(() => clone({ store, port1 }, { transfer: [store] })).path).toBe("value.port1");
  expect(store.byteLength).toBe(4);
  clone(1, { transfer: [store] });
  expect(store.byteLength).toBe(0);
});

test("what travels beside the bytes is refused in stored ones", () => {
  const store = new ArrayBuffer(1);
  for (const value of [new SharedArrayBuffer(1), new Uint8Array(store), new Blob([])]) {
    expect(thrown(() => deserialize(new Packer({ codec: CORE }).pack(value, [store]).clonewire)).code).toBe(
      "MALFORMED",
    );
  }
});

test("a port delivers in order, passes plain messages through, and ends when closed", async () => {
  const { port1, port2 } = new MessageChannel();
  const [sender, receiver] = [wrapPort(port1), wrapPort(port2)];
  sender.postMessage(undefined);
  expect(thrown(() => sender.postMessage(() => {})).code).toBe("UNCLONEABLE");
  port1.postMessage("plain");
  sender.postMessage(Buffer.from("a"));
  port1.close();
  expect(await drain(receiver)).toEqual([undefined, "plain", Buffer.from("a")]);
});

test("a BroadcastChannel refuses a transfer list", () => {
  const channel = new BroadcastChannel("test");
  expect(() => wrapPort(channel).postMessage(1, [new ArrayBuffer(1)])).toThrow("cannot transfer");
  channel.close();
});

test("clone keeps a File's name and date", async () => {
  const [copy, again] = clone(Array(2).fill(new File(["b"], "name", { type: "a/b", lastModified: 5 })));
  expect(copy.name).toBe("name");
  expect(copy.type).toBe("a/b");
  expect(copy.lastModified).toBe(5);
  expect(await copy.text()).toBe("b");
  expect(again).toBe(copy);
});

test.each([13, 14])("references after carried objects stay right in version %i", (maxVersion) => {
  const [a, b, moved] = [["a"], ["b"], new ArrayBuffer(1)];
  const copy = clone([new SharedArrayBuffer(1), moved, new Blob([]), a, b, a], { maxVersion, transfer: [moved] });
  expect(copy[5]).toBe(copy[3]);
});

test("clone takes null for its options, as structuredClone does", () => {
  expect(clone([1], null)).toEqual([1]);
});

test.each([undefined, {}, { codec: rich }])("what only the platform can clone is handed to it, with %#", (options) => {
  const module = new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0));
  const [first, second, error] = clone([module, module, new Error("m", { cause: module })], options);
  expect([first instanceof WebAssembly.Module, first === second, first === error.cause]).toEqual([true, true, true]);
  for (const value of [new WeakMap(), new EventTarget(), new TextEncoder(), Promise.resolve()])
    expect(thrown(() => clone({ a: [value] }, options))).toMatchObject({ code: "UNCLONEABLE", path: "value.a[0]" });
});

test.each([undefined, {}])("no getter is run to find out whether the platform clones an object, with %#", (options) => {
  let count = 0;
  const target = Object.defineProperty(new EventTarget(), "a", { enumerable: true, get: () => count++ });
  expect([thrown(() => clone(target, options)).code, count]).toEqual(["UNCLONEABLE", 0]);
});

test("rich mode shares memory and transfers, inside an Error too", () => {
  const { port1 } = new MessageChannel();
  const [shared, moved] = [new SharedArrayBuffer(8), new ArrayBuffer(8)];
  const value = [
    new Int32Array(shared, 4),
    new Uint8Array(moved, 2),
    new Error("m", { cause: [port1, moved, shared] }),
  ];
  const [view, movedView, { cause }] = clone(value, { codec: rich, transfer: [port1, moved] });
  cause[0].close();
  new Int32Array(shared)[1] = 5;
  expect([view[0], moved.byteLength, movedView.byteOffset]).toEqual([5, 0, 2]);
  expect([movedView.buffer === cause[1], view.buffer === cause[2]]).toEqual([true, true]);
});

test("a loop over a Worker throws what that throws, and only a loop handles it", async () => {
  const worker = new Worker('throw new RangeError("at the start")', { eval: true });
  const port = wrapPort(worker);
  expect(worker.listenerCount("error")).toBe(0);
  await expect(drain(port)).rejects.toThrow("at the start");
});

test("a loop over a web Worker throws too", async () => {
  const worker = Object.assign(new EventTarget(), { terminate() {} });
  const port = wrapPort(worker);
  worker.dispatchEvent(Object.assign(new Event("error"), { message: "Uncaught at the start" }));
  await expect(drain(port)).rejects.toThrow("at the start");
});

test("an error listener hears what a Worker throws, and handles it", async () => {
  const worker = new Worker('throw new RangeError("at the start")', { eval: true });
  const port = wrapPort(worker);
  port.addEventListener("message", () => {});
  const event = await new Promise((resolve) => port.addEventListener("error", resolve));
  expect([event.type, event.message, event.error.name]).toEqual(["error", "at the start", "RangeError"]);
});

test.each([
  ["removeEventListener", (port, listener) => port.removeEventListener("error", listener)],
  ["close", (port) => port.close()],
  ["its signal", (_, __, controller) => controller.abort()],
  ["once", (_, __, ___, worker) => worker.emit("error", new Error("m"))],
])("an error listener is no handler after %s", async (_, end) => {
  const worker = new Worker("", { eval: true });
  const [port, listener, controller] = [wrapPort(worker), { handleEvent() {} }, new AbortController()];
  for (let i = 0; i < 2; i++) port.addEventListener("error", listener, { once: true, signal: controller.signal });
  expect(worker.listenerCount("error")).toBe(1);
  end(port, listener, controller, worker);
  expect(worker.listenerCount("error")).toBe(0);
  await worker.terminate();
});

test("an error listener gets a web Worker's own event, and takes no message from a loop", async () => {
  const worker = Object.assign(new EventTarget(), { terminate() {} });
  const [port, listener] = [wrapPort(worker), vi.fn((event) => event.preventDefault())];
  port.addEventListener("error", listener);
  worker.dispatchEvent(new MessageEvent("message", { data: 1 }));
  expect(worker.dispatchEvent(new Event("error", { cancelable: true }))).toBe(false);
  expect([listener.mock.calls.length, await first(port)]).toEqual([1, 1]);
});

test("postMessage takes null for its transfer list, as the platform's does", async () => {
  const { port1, port2 } = new MessageChannel();
  wrapPort(port1).postMessage(1, null);
  port1.close();
  expect(await drain(wrapPort(port2))).toEqual([1]);
});
