import { fork, spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { openChannel, spawnChannel } from "../../../src/ipc.ts";
import { fromHex, golden, toHex } from "../../support/bytes.mjs";
import { causeCases } from "../../support/cases.mjs";
import { tempPaths } from "../../support/files.mjs";
import { drain, first } from "../../support/iterables.mjs";
import { LARGE } from "../../support/large.mjs";
import { BUN, ROOT, child as script } from "../../support/programs.mjs";
import { socketPair } from "../../support/sockets.mjs";

const newPath = tempPaths();
const OUR_HELLO = "0102000300";
const BARE_ERROR = "3700 01000000 00000000 00000000 01000000 01000000";
const frameOf = (payload) => `02${payload.length.toString(16)}000000${toHex(payload)}`;

describe("negotiation", () => {
  test.each([
    ["01 02000300", 15, golden("v15/cause-number")],
    ["01 02000100", 15, golden("v15/cause-number")],
    ["01 02000200", 16, golden("v16/cause-number")],
    ["01 02000000", 14, fromHex(`0e000000 ${BARE_ERROR}`)],
    ["01 03000100", 14, fromHex(`0e000000 ${BARE_ERROR}`)],
    ["01 01000000", 13, fromHex(`0d000000 ${BARE_ERROR}`)],
  ])("the hello %s gets version %i, for held messages and later ones", async (hello, version, payload) => {
    const [near, far] = await socketPair();
    const channel = openChannel(near);
    const held = channel.send(causeCases["cause-number"]());
    expect(channel.negotiated).toBeUndefined();
    far.write(fromHex(hello));
    await held;
    await channel.send(causeCases["cause-number"]());
    expect(await channel.ready).toMatchObject({ version, causes: version > 14, buffers: version > 13 });
    await channel.close();
    expect(toHex(Buffer.concat(await drain(far)))).toBe(OUR_HELLO + frameOf(payload).repeat(2));
  });

  test('beforeHello "send" writes version 14 until a hello says more', async () => {
    const [near, far] = await socketPair();
    const channel = openChannel(near, { beforeHello: "send" });
    await channel.send(new Error("early", { cause: 1 }));
    const peer = openChannel(far);
    await channel.ready;
    channel.send(new Error("late", { cause: 1 }));
    await channel.close();
    expect((await drain(peer)).map((error) => error.cause)).toEqual([undefined, 1]);
  });

  test("a handle gets its NACK, and control frames are not delivered", async () => {
    const [near, far] = await socketPair();
    const channel = openChannel(near);
    const handle = "02 20000000 0e000000 02 03000080 636d64 10 0b000080 4e4f44455f48414e444c45 ffffffff";
    far.write(fromHex(`${handle} 03 05000000 0e00000006 02 05000000 0e00000007`));
    expect(await first(channel)).toBe(1);
    await expect(channel.send({ cmd: "NODE_HANDLE" })).rejects.toMatchObject({ code: "RESERVED_MESSAGE" });
    await channel.close();
    const nack = "02 25000000 0d000000 02 03000080 636d64 10 10000080 4e4f44455f48414e444c455f4e41434b ffffffff";
    expect(toHex(Buffer.concat(await drain(far)))).toBe(OUR_HELLO + toHex(fromHex(nack)));
  });
});

describe("sending", () => {
  test.each([
    ["a getter", (read) => Object.defineProperty({}, "cmd", { get: read, enumerable: true })],
    ["a Proxy", (read) => new Proxy({ cmd: "" }, { get: (_, key) => (key === "cmd" ? read() : undefined) })],
  ])("a reserved cmd that %s gives is refused, before the hello and after it", async (_, messageWith) => {
    const [channel, peer] = (await socketPair()).map((socket) => openChannel(socket));
    let reads = 0;
    const send = (cmd) => channel.send(messageWith(() => ++reads && cmd));
    for (const cmd of ["before", "after"]) {
      await expect(send("NODE_HANDLE_ACK")).rejects.toMatchObject({ code: "RESERVED_MESSAGE" });
      await send(cmd);
    }
    await channel.close();
    expect(await drain(peer)).toEqual([{ cmd: "before" }, { cmd: "after" }]);
    expect(reads).toBe(4);
  });

  test("captures at the call, keeps order, fails alone, and is flushed by close", async () => {
    const [channel, peer] = (await socketPair()).map((socket) => openChannel(socket));
    const value = { count: 0, data: Buffer.alloc(20000) };
    const send = () => channel.send(Object.assign(value, { count: value.count + 1 }));
    for (let i = 0; i < 100; i++) send();
    await expect(channel.send(() => {})).rejects.toMatchObject({ name: "DataCloneError" });
    await channel.ready;
    for (let i = 0; i < 100; i++) send();
    value.data.fill(1);
    const [received] = await Promise.all([drain(peer), channel.close(), channel.close()]);
    expect(received.map(({ count, data }) => count + data[0])).toEqual(Array.from({ length: 200 }, (_, i) => i + 1));
    await expect(channel.send(1)).rejects.toMatchObject({ code: "CLOSED" });
    await peer.send("reply");
    await peer[Symbol.asyncDispose]();
    expect(await drain(channel)).toEqual(["reply"]);
  });

  test("waits while the peer does not read", async () => {
    const sockets = await socketPair();
    const [channel, peer] = sockets.map((socket) => openChannel(socket));
    let sent = 0;
    const sending = (async () => {
      for (; sent < 1000; sent++) await channel.send(Buffer.alloc(1e5));
      await channel.close();
    })();
    await Promise.race([once(sockets[1], "pause"), sending]);
    // The kernel's buffers fill within a few more turns.
    for (let turn = 0; turn < 1000; turn++) await nextTurn();
    expect(sent).toBeLessThan(300);
    expect(await drain(peer)).toHaveLength(1000);
    await sending;
  });

  test("two sides that both await large sends do not deadlock", async () => {
    const channels = (await socketPair()).map((socket) => openChannel(socket));
    const counts = channels.map(async (channel) => {
      for (let i = 0; i < 10; i++) await channel.send(Buffer.alloc(2e6));
      await channel.close();
      return (await drain(channel)).length;
    });
    expect(await Promise.all(counts)).toEqual([10, 10]);
  });

  test("past maxUnreadBytes they get an error instead, after what has arrived", LARGE, async () => {
    const channels = (await socketPair()).map((socket) => openChannel(socket, { maxUnreadBytes: 3e6 }));
    const flood = async (channel) => {
      for (;;) await channel.send(Buffer.alloc(1e6));
    };
    const errors = await Promise.all(channels.map((channel) => flood(channel).catch((error) => error)));
    const index = errors.findIndex(({ code }) => code === "UNREAD_LIMIT");
    expect(errors[index].message).toContain("maxUnreadBytes");
    expect(await first(channels[index])).toHaveLength(1e6);
    await expect(drain(channels[index])).rejects.toBe(errors[index]);
  });
});

describe("closing", () => {
  test("both sides at once, with megabytes under way, loses nothing", async () => {
    const [channel, peer] = (await socketPair()).map((socket) => openChannel(socket));
    await Promise.all([channel.send(Buffer.alloc(5e6)), peer.close(), channel.close()]);
    expect((await drain(peer)).map(({ length }) => length)).toEqual([5e6]);
  });

  test("a side that only answers follows the peer's close once it has no more to do", async () => {
    const [channel, peer] = (await socketPair()).map((socket) => openChannel(socket, { lingerTimeout: 10 }));
    await Promise.all([channel.send(1), channel.send(2), channel.close()]);
    for await (const job of peer) await peer.send(await sleep(50, job));
    expect(await drain(channel)).toEqual([1, 2]);
    await expect(peer.send(3)).rejects.toMatchObject({
      code: "PEER_CLOSED",
      message: expect.stringContaining("lingerTimeout"),
    });
  });

  test("helloTimeout bounds the wait for a peer that never speaks", async () => {
    const channel = openChannel((await socketPair())[0], { helloTimeout: 20 });
    const fault = { code: "NO_HELLO", message: expect.stringContaining("parentChannel") };
    for (const waiting of [channel.send(1), channel.close(), channel.ready, drain(channel)].map((each) =>
      expect(each).rejects.toMatchObject(fault),
    ))
      await waiting;
  });
});

describe("failure", () => {
  test.each([
    ["an end inside a frame", "02 05000000 0e", { name: "ChannelError", code: "TRUNCATED" }],
    ["an oversized frame", "02 ffffffff", { name: "DecodeError", code: "LIMIT", offset: 10 }],
    ["a bad payload", "02 05000000 0e00000000", { name: "DecodeError", code: "MALFORMED", offset: 19 }],
  ])("%s reaches waiting sends, and the reader after earlier messages", async (_, hex, fault) => {
    const [near, far] = await socketPair();
    const channel = openChannel(near);
    far.resume().end(fromHex(`02 05000000 0e00000007 ${hex}`));
    await expect(channel.send(1)).rejects.toMatchObject(fault);
    expect(await first(channel)).toBe(1);
    await expect(first(channel)).rejects.toMatchObject(fault);
  });

  test("Node's own advanced frames are named", async () => {
    const [near, far] = await socketPair();
    far.write(fromHex("00000003 ff0f30"));
    await expect(first(openChannel(near))).rejects.toMatchObject({ code: "FOREIGN_FORMAT" });
  });

  test.each([
    [process.execPath, "process.exit(3)", "PEER_DIED", "exited with code 3", { exitCode: 3, signal: null }],
    [
      process.execPath,
      "process.kill(process.pid, 'SIGKILL')",
      "PEER_DIED",
      "killed by SIGKILL",
      { exitCode: null, signal: "SIGKILL" },
    ],
    ["no-such-program", "", "SPAWN_FAILED", "could not start no-such-program", {}],
  ])("a child that fails (%#)", async (command, code, errorCode, words, exit) => {
    const { channel } = spawnChannel(command, ["-e", code]);
    const fault = { code: errorCode, message: expect.stringContaining(words), ...exit };
    await expect(channel.send(1)).rejects.toMatchObject(fault);
    await expect(first(channel)).rejects.toMatchObject(fault);
  });

  test("without a free descriptor, no signal is sent and the channel says why", () => {
    const result = spawnSync("sh", ["-c", 'ulimit -n 64; exec "$0" "$1"', process.execPath, script("no-descriptors")], {
      encoding: "utf8",
    });
    expect(result).toMatchObject({ status: 0, stderr: "", stdout: "SPAWN_FAILED EMFILE, 0 signals\n" });
  });

  test("a bad option is refused before anything starts", () => {
    for (const options of [{ maxBytes: 0 }, { helloTimeout: -1 }, { maxVersion: 12 }, { tree: 1 }, { binary: "x" }]) {
      expect(() => spawnChannel("/missing", [], options)).toThrow(`${Object.keys(options)[0]} must be`);
    }
  });

  test("a wrapper that keeps the channel is named", async () => {
    const { child } = spawnChannel(`${ROOT}node_modules/.bin/tsx`, [script("ours-child")], { stdio: "pipe" });
    expect(Buffer.concat(await drain(child.stderr)).toString()).toContain(
      '"tsx" started this process without passing on its channel',
    );
  });

  test("options in the place of args are refused", () => {
    expect(() => spawnChannel("true", {})).toThrow("args must be an array");
  });

  test("parentChannel says when there is none", () => {
    const result = spawnSync(process.execPath, [script("ours-child")], { encoding: "utf8" });
    expect(result.stderr).toContain("no channel to its parent");
  });

  test.each(["json", "advanced"])(
    "parentChannel leaves a stock Node parent's %s channel working",
    async (serialization) => {
      const child = fork(script("refused-child"), { serialization, execArgv: [] });
      child.send("ping");
      expect((await once(child, "message"))[0]).toEqual(["NO_CHANNEL", "ping"]);
    },
  );
});

describe("nothing that was written is lost", () => {
  const node = (code) =>
    spawnChannel(process.execPath, [
      "--input-type=module",
      "-e",
      `import { parentChannel } from "clonewire/ipc"; const channel = parentChannel(); ${code}`,
    ]);
  const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

  test("when replies are still to come at the close, even after the child's loop", async () => {
    const { child, channel } = node(
      'for await (const job of channel) await channel.send(job); await new Promise((r) => setTimeout(r, 1200)); await channel.send("last");',
    );
    const exit = once(child, "exit");
    for (let i = 0; i < 5000; i++) await channel.send("x".repeat(1000));
    await channel.close();
    const replies = await drain(channel);
    expect(replies).toHaveLength(5001);
    expect(replies.at(-1)).toBe("last");
    expect(await exit).toEqual([0, null]);
  });

  test("when the event loop is blocked after a close", async () => {
    const [channel, peer] = (await socketPair()).map((socket) => openChannel(socket));
    await Promise.all([peer.ready, channel.close()]);
    await Promise.all([peer.send(1), peer.send(2), peer.close()]);
    block(1100);
    expect(await drain(channel)).toEqual([1, 2]);
  });

  test("when a send to a child that has exited fails first", async () => {
    const { child, channel } = node('for await (const _ of channel) process.exit(await channel.send("result"));');
    await channel.send("go");
    // Without turning the event loop, so that the result is still unread when the write fails.
    const hasExited = () => /State:\s+Z.*Threads:\s+1\n/s.test(readFileSync(`/proc/${child.pid}/status`, "latin1"));
    while (!hasExited()) block(10);
    await expect(channel.send("ping")).rejects.toMatchObject({ code: "PEER_CLOSED" });
    expect(await drain(channel)).toEqual(["result"]);
  });

  test("when such a child had sent more than the channel takes in unread", async () => {
    const { child, channel } = node(
      "for (let i = 0; i < 22; i++) await channel.send(Buffer.alloc(5e4, i)); process.exit();",
    );
    await once(child, "exit");
    await channel.send("ping").catch(() => {});
    expect((await drain(channel)).map((data) => data.at(-1))).toEqual([...Array(22).keys()]);
  });

  test("when the peer is slow to see a close", async () => {
    // The child reads nothing until the parent has closed and then made this file.
    const signal = newPath();
    const { channel } = node(`
      const { existsSync } = await import("node:fs");
      await channel.send("blocking");
      while (!existsSync(${JSON.stringify(signal)})) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      let count = 0;
      for await (const _ of channel) count++;
      process.exitCode = 10 + count;`);
    expect(await first(channel)).toBe("blocking");
    for (const value of [1, 2, 3]) await channel.send(value);
    await channel.close();
    // Longer than any of the channel's own timers, none of which may end the wait.
    await sleep(1200);
    writeFileSync(signal, "");
    await expect(drain(channel)).rejects.toThrow("exited with code 13");
  });

  test("and unread messages do not keep a closed channel's process alive", async () => {
    const { child, channel } = node(
      "await channel.ready; await new Promise((r) => setTimeout(r, 300)); await channel.close();",
    );
    for (let i = 0; i < 50; i++) channel.send(Buffer.alloc(1e5)).catch(() => {});
    expect(await once(child, "exit")).toEqual([0, null]);
  });
});

test("a channel leaves the methods of its stream alone", async () => {
  const [socket] = await socketPair();
  const { _write, write } = socket;
  await openChannel(socket, { beforeHello: "send" }).send(1);
  expect([socket._write, socket.write]).toEqual([_write, write]);
});

describe("a stock Bun child", () => {
  test("is never sent what would kill it", async () => {
    const { child, channel } = spawnChannel(BUN, ["-e", "process.on('message', (m) => process.send(m.length))"]);
    const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], Buffer.from("a"));
    await expect(channel.send(nested(40_001))).rejects.toMatchObject({ code: "LIMIT" });
    await expect(channel.send(nested(40_001))).rejects.toMatchObject({ code: "LIMIT" });
    await expect(channel.send(1n << (2n ** 20n))).rejects.toMatchObject({ code: "LIMIT" });
    const { publicKey } = generateKeyPairSync("ec", { namedCurve: "secp256k1" });
    await expect(channel.send([publicKey])).rejects.toMatchObject({ code: "UNSAFE_FOR_VERSION", path: "value[0]" });
    await channel.send(nested(40_000));
    expect(await first(channel)).toBe(1);
    await channel.close();
    expect(await once(child, "exit")).toEqual([0, null]);
  });

  test("goes on after its handle is refused", async () => {
    const code = `const server = require("net").createServer().listen(0, "127.0.0.1", () => {
      process.send("with handle", server);
      process.send("after", () => process.exit());
    });`;
    expect(await drain(spawnChannel(BUN, ["-e", code], { stdio: "ignore" }).channel)).toEqual(["after"]);
  });
});

test("a Node child started through a wrapper finds its channel", async () => {
  const { channel } = spawnChannel("env", [process.execPath, script("ours-child")]);
  expect(await first(channel)).toMatchObject({ a: [1, "€"] });
  await channel.close();
});

test("an omitted cause is logged only under NODE_DEBUG", () => {
  const stderr = (NODE_DEBUG) =>
    spawnSync(process.execPath, [script("ours-parent"), BUN, script("stock-child")], {
      encoding: "utf8",
      env: { ...process.env, NODE_DEBUG },
    }).stderr;
  expect(stderr("")).toBe("");
  expect(stderr("clonewire")).toContain("omitted an Error's cause");
});

test.each([process.execPath, BUN])(
  "parentChannel removes process.send, which would lose messages (%#)",
  async (runtime) => {
    const code = `import("clonewire/ipc").then(async ({ parentChannel }) => {
    const channel = parentChannel();
    await channel.send(typeof process.send);
    await channel.close();
  })`;
    expect(await drain(spawnChannel(runtime, ["-e", code], { cwd: ROOT }).channel)).toEqual(["undefined"]);
  },
);
