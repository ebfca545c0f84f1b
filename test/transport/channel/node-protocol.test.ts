import { spawn } from "node:child_process";
import { deserialize, serialize } from "node:v8";
import { describe, expect, test } from "vitest";
import { openChannel, spawnChannel } from "../../../src/ipc.ts";
import { fromHex } from "../../support/bytes.mjs";
import { drain, first } from "../../support/iterables.mjs";
import { socketPair } from "../../support/sockets.mjs";

const NODE = { protocol: "node" } as const;

function frameOf(value: unknown): Buffer {
  const payload = serialize(value);
  const length = Buffer.alloc(4);
  length.writeUInt32BE(payload.length);
  return Buffer.concat([length, payload]);
}

function valuesIn(bytes: Buffer): unknown[] {
  if (bytes.length === 0) return [];
  const end = 4 + bytes.readUInt32BE(0);
  return [deserialize(bytes.subarray(4, end)), ...valuesIn(bytes.subarray(end))];
}

describe("openChannel", () => {
  test("sends no hello and waits for none, and writes what Node's reader takes", async () => {
    const [near, far] = await socketPair();
    const channel = openChannel(near, NODE);
    expect(channel.negotiated).toEqual({ hello: 0, version: 15, causes: true, buffers: true });
    const values = [{ a: [1, "€"] }, new Map([[1n, new Date(5)]]), undefined];
    for (const value of values) await channel.send(value);
    await channel.close();
    expect(valuesIn(Buffer.concat(await drain(far)))).toEqual(values);
  });

  test("refuses a reserved cmd only if the peer would see it", async () => {
    const [near, far] = await socketPair();
    const channel = openChannel(near, NODE);
    const cmd = "NODE_ENV=test npm run build";
    await expect(channel.send({ cmd })).rejects.toMatchObject({ code: "RESERVED_MESSAGE" });
    await channel.send(Object.assign(new Error("failed"), { cmd }));
    await channel.close();
    const received = valuesIn(Buffer.concat(await drain(far)));
    expect(received.map((error) => [error.message, error.cmd])).toEqual([["failed", undefined]]);
  });

  test("an Error that was refused for its cause can be sent without it", async () => {
    const [near, far] = await socketPair();
    const channel = openChannel(near, NODE);
    const error = new Error("m", { cause: () => {} });
    await expect(channel.send(error)).rejects.toMatchObject({ code: "UNCLONEABLE" });
    delete error.cause;
    await channel.send([error, error]);
    await channel.close();
    expect(valuesIn(Buffer.concat(await drain(far)))).toEqual([[error, error]]);
  });

  test("reads Node's frames however they are cut", async () => {
    const [near, far] = await socketPair();
    const channel = openChannel(near, NODE);
    const values = [{ a: [1, "€"] }, null, new Set([2n])];
    far.setNoDelay();
    for (const byte of Buffer.concat(values.map(frameOf)))
      await new Promise((resolve) => far.write(Uint8Array.of(byte), () => setImmediate(resolve)));
    far.end();
    expect(await drain(channel)).toEqual(values);
  });

  test("carries causes and Buffers between two of ours, and replies after a close", async () => {
    const [channel, peer] = (await socketPair()).map((socket) => openChannel(socket, NODE));
    await channel.send([new TypeError("outer", { cause: 7 }), Buffer.from([1, 2])]);
    await channel.close();
    for await (const message of peer) await peer.send(message);
    await peer.close();
    const [[error, data], ...others] = await drain(channel);
    expect([error.name, error.message, error.cause, others]).toEqual(["TypeError", "outer", 7, []]);
    expect(data).toStrictEqual(Buffer.from([1, 2]));
  });

  test("declines a handle, and keeps Node's own messages from the reader", async () => {
    const [near, far] = await socketPair();
    const channel = openChannel(near, NODE);
    far.write(Buffer.concat([{ cmd: "NODE_HANDLE" }, { cmd: "NODE_CLUSTER" }, { cmd: "build" }].map(frameOf)));
    expect(await first(channel)).toEqual({ cmd: "build" });
    await channel.close();
    expect(valuesIn(Buffer.concat(await drain(far)))).toEqual([{ cmd: "NODE_HANDLE_NACK" }]);
  });

  test.each([
    ["an end inside a frame", "00000009 ff0f", { name: "ChannelError", code: "TRUNCATED" }],
    ["an oversized frame", "7fffffff ff", { name: "DecodeError", code: "LIMIT", offset: 7 }],
    ["an empty frame", "00000000 00", { name: "DecodeError", code: "MALFORMED", offset: 7 }],
  ])("%s reaches the reader after earlier messages", async (_, hex, fault) => {
    const [near, far] = await socketPair();
    const channel = openChannel(near, NODE);
    far.end(fromHex(`00000003 ff0f30 ${hex}`));
    expect(await first(channel)).toBeNull();
    await expect(first(channel)).rejects.toMatchObject(fault);
  });
});

describe("a late parentChannel", () => {
  const argsFor = (code: string): string[] => [
    "--input-type=module",
    "-e",
    `import { parentChannel } from "clonewire/ipc";
    async function answer() {
      const channel = parentChannel({ protocol: "node" });
      const received = [];
      for await (const message of channel) received.push(message);
      await channel.send(received);
    }
    const until = async (isSo) => { while (!isSo()) await new Promise((resolve) => setTimeout(resolve, 1)); };
    ${code}`,
  ];

  /** Writes 1, 2, 3 and part of a 4 at once, and the rest when the child says that it has made the call. */
  async function receivedBy(code: string): Promise<unknown> {
    const env = { ...process.env, NODE_CHANNEL_FD: "3", NODE_CHANNEL_SERIALIZATION_MODE: "advanced" };
    const child = spawn(process.execPath, argsFor(code), { env, stdio: ["ignore", "pipe", "inherit", "pipe"] });
    const socket = child.stdio[3];
    const bytes = Buffer.concat([1, 2, 3, 4].map(frameOf));
    const output = child.stdout[Symbol.asyncIterator]();
    await output.next();
    socket.write(bytes.subarray(0, -2));
    await output.next();
    socket.end(bytes.subarray(-2));
    return valuesIn(Buffer.concat(await drain(socket)))[0];
  }

  test("gets the messages that Node has read meanwhile, whole or in part", async () => {
    const code = `const key = Object.getOwnPropertySymbols(process).find((each) => each.description === "kChannelHandle");
      console.log("started"); await until(() => process[key].buffering); answer(); console.log("called");`;
    expect(await receivedBy(code)).toEqual([1, 2, 3, 4]);
  });

  test("from a listener gets the messages that came together with the listener's own", async () => {
    const code = 'process.once("message", () => { answer(); console.log("called"); }); console.log("started");';
    expect(await receivedBy(code)).toEqual([2, 3, 4]);
  });

  test("says so if the parent has closed the channel by then", async () => {
    const args = argsFor("await until(() => !process.connected); await answer();");
    const { child, channel } = spawnChannel(process.execPath, args, { ...NODE, stdio: "pipe" });
    await channel.close();
    const complaint = Buffer.concat(await drain(child.stderr)).toString();
    expect(complaint).toContain("was closed before parentChannel was called");
    expect(complaint).toContain("NO_CHANNEL");
  });
});
