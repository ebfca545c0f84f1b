import { createRequire } from "node:module";
import v8 from "node:v8";
import { describe, expect, test } from "vitest";
import { clone, deserialize, serialize } from "../../../src/index.ts";
import { openChannel, spawnChannel } from "../../../src/ipc.ts";
import * as rich from "../../../src/rich.ts";
import { DeserializeStream, SerializeStream } from "../../../src/stream.ts";
import { thrown } from "../../support/bytes.mjs";
import { drain, first } from "../../support/iterables.mjs";
import { BUN } from "../../support/programs.mjs";
import { socketPair } from "../../support/sockets.mjs";

const DROPS_OPTIONS = { serialize: (value) => serialize(value), deserialize: (bytes) => deserialize(bytes) };
const WRAPS_RICH = { serialize: (v, o) => rich.serialize(v, o), deserialize: (b, o) => rich.deserialize(b, o) };
const NATIVE = { serialize: (value) => v8.serialize(value), deserialize: (bytes) => v8.deserialize(bytes) };
const RAW = { serialize: (bytes) => bytes, deserialize: (bytes) => Buffer.from(bytes) };
const through = (values, codec) =>
  drain(
    ReadableStream.from(values)
      .pipeThrough(new SerializeStream({ codec }))
      .pipeThrough(new DeserializeStream({ codec })),
  );

test("any codec's bytes cross a stream intact", async () => {
  expect(await through([{ a: 1 }], NATIVE)).toEqual([{ a: 1 }]);
  const payloads = ["", "ff", "ff42554e", "ff42554e01", "ff42554e0107", "ff42554e0207"].map((hex) =>
    Buffer.from(hex, "hex"),
  );
  expect(await through(payloads, RAW)).toEqual(payloads);
});

test("a codec that wraps rich mode passes its options on, over a channel too", async () => {
  class Point {}
  const [channel, peer] = (await socketPair()).map((socket) =>
    openChannel(socket, { codec: WRAPS_RICH, types: { Point } }),
  );
  await channel.send(new Point());
  expect(await first(peer)).toBeInstanceOf(Point);
});

test("maxBytes holds for a codec that ignores it", async () => {
  const [channel] = (await socketPair()).map((socket) => openChannel(socket, { codec: RAW, maxBytes: 4 }));
  await expect(channel.send(Buffer.alloc(5))).rejects.toMatchObject({ code: "LIMIT" });
});

describe("shared memory in clone", () => {
  test.each([rich, createRequire(import.meta.url)("clonewire/rich")])("stays shared with rich mode (%#)", (codec) => {
    const shared = new Uint8Array(new SharedArrayBuffer(1));
    clone({ shared }, { codec }).shared[0] = 7;
    expect(shared[0]).toBe(7);
  });

  test.each([DROPS_OPTIONS, WRAPS_RICH, NATIVE])("is refused by a codec that would copy it (%#)", (codec) => {
    const value = [new Map([["k", new Error("m", { cause: new Int32Array(new SharedArrayBuffer(4)) })]])];
    expect(thrown(() => clone(value, { codec }))).toMatchObject({
      code: "UNCLONEABLE",
      path: 'value[0].get("k").cause',
    });
    expect(clone({ a: [1n] }, { codec })).toEqual({ a: [1n] });
  });
});

describe("a codec that ignores its options", () => {
  const echo = (codec) => spawnChannel(BUN, ["-e", "process.on('message', (m) => process.send(m))"], { codec }).channel;

  test("sends a stock Bun only what it reads, before and after the hello", async () => {
    const channel = echo(DROPS_OPTIONS);
    for (let i = 0; i < 2; i++) {
      await channel.send([new Error("m", { cause: 1 }), Buffer.of(i)]);
      const [error, data] = await first(channel);
      expect(error.message).toBe("m");
      expect(data).toEqual(Buffer.of(i));
    }
    await expect(channel.send(1n << (2n ** 20n))).rejects.toMatchObject({ code: "LIMIT" });
    await channel.close();
  });

  test("is refused if Bun cannot read its format at all", async () => {
    const channel = echo(NATIVE);
    await expect(channel.send(1)).rejects.toMatchObject({ code: "UNSAFE_FOR_VERSION" });
    await channel.close();
  });

  test("loses nothing between our own peers, even before the hello", async () => {
    const [channel, peer] = (await socketPair()).map((socket) =>
      openChannel(socket, { codec: NATIVE, beforeHello: "send" }),
    );
    await channel.send(new Error("m", { cause: 1 }));
    expect((await first(peer)).cause).toBe(1);
  });
});

test.each([13, 14, 15])(
  "a reference after a port or Blob that travels beside the bytes is right at version %i",
  (maxVersion) => {
    const { port1, port2 } = new MessageChannel();
    const [shared, blob] = [{}, new Blob([])];
    const copy = clone([port1, blob, shared, shared, blob], { transfer: [port1], maxVersion });
    port2.close();
    expect([copy[0] instanceof MessagePort, copy[2] === copy[3], copy[1] === copy[4]]).toEqual([true, true, true]);
  },
);
