import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { spawnChannel } from "../../src/ipc.ts";
import { expected } from "../support/exchange.mjs";
import { failure } from "../support/files.mjs";
import { drain, first } from "../support/iterables.mjs";
import { BUNS, child, NODES, ROOT, RUNTIMES, report } from "../support/programs.mjs";

const hosts = [...NODES, ...BUNS];
const plain = RUNTIMES.filter(({ name }) => !name.startsWith("bun"));
const arrives = expected({ causes: true, buffers: true });
const WHOLE = { parentGot: arrives, childGot: arrives, exitCode: 0 };
const IMPORT_IPC = `import { parentChannel } from "${ROOT}dist/ipc.js";`;

/** A child with Node's own advanced channel. */
function forked(path, args, stdout = "inherit") {
  const worker = spawn(path, args, { serialization: "advanced", stdio: ["ignore", stdout, "inherit", "ipc"] });
  onTestFinished(() => void worker.kill());
  return worker;
}
const flagsOf = ({ name }) => (name.startsWith("deno") ? ["run", "--allow-read", "--allow-env", "--no-lock"] : []);

describe.each(hosts)("our parent on $name", (parent) => {
  test.each(plain)("drives a plain child on $name", async (side) => {
    const command = [side.path, ...flagsOf(side), child("stock-child"), "--node-protocol"];
    expect(await report(parent.path, "ours-parent", ...command)).toEqual(WHOLE);
  });

  test.each([NODES[0], BUNS[0]])("drives our child on $name in Node's protocol", async ({ path }) => {
    expect(await report(parent.path, "ours-parent", path, child("ours-child"), "--node-protocol")).toEqual(WHOLE);
  });
});

describe.each(hosts)("a child on $name", ({ name, path }) => {
  test.each(NODES)("answers a plain fork from $name", async (parent) => {
    // Until parentChannel is called Node reads for itself, and a later Node dies of Node 20's Errors with a cause.
    const start = parent.name.startsWith("node@20") && /^node@(?!20)/.test(name) ? "late" : "early";
    expect(await report(parent.path, "plain-parent", path, child("ours-child"), start)).toEqual(WHOLE);
  });

  test.each([NODES[0], BUNS[0]])("is unmodified but for clonewire/register, under $name", async (parent) => {
    const flags = [name.startsWith("bun") ? "--preload" : "--import", `${ROOT}dist/register.js`];
    expect(await report(parent.path, "ours-parent", path, ...flags, child("stock-child"))).toEqual(WHOLE);
  });
});

const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, 1);
const WRAPS = [
  (inner) => ({ inner }),
  (inner) => [inner],
  (inner) => new Map([[1, inner]]),
  (cause) => new Error("", { cause }),
];

test.each(plain)("what would kill a peer on $name is refused, and the channel goes on", async (side) => {
  const { channel } = spawnChannel(side.path, [...flagsOf(side), child("plain-counter")], { protocol: "node" });
  const looped = new Error("m", { cause: {} });
  looped.cause.back = looped;
  const refused = [
    [nested(1001, WRAPS[0]), "LIMIT"],
    [looped, "UNSAFE_FOR_VERSION"],
    [{ cmd: "NODE_HANDLE_ACK" }, "RESERVED_MESSAGE"],
    [Object.defineProperty({}, "cmd", { get: () => "NODE_HANDLE_NACK", enumerable: true }), "RESERVED_MESSAGE"],
  ];
  for (const [value, code] of refused) expect((await failure(channel.send(value))).code).toBe(code);
  for (const wrap of WRAPS) await channel.send(nested(1000, wrap));
  await channel.send("count");
  expect(await drain(channel)).toEqual([WRAPS.length]);
});

test.each(NODES)("a handle from $name is declined, and later messages arrive", async ({ path }) => {
  const script = `const server = require("net").createServer().listen(0, "127.0.0.1", () => {
    process.send("with a handle", server);
    process.send("after", () => server.close());
  });`;
  const { child, channel } = spawnChannel(path, ["--no-warnings", "-e", script], { protocol: "node" });
  const exit = once(child, "exit");
  expect(await first(channel)).toBe("after");
  await channel.close();
  expect((await exit)[0]).toBe(0);
});

test("a peer in the other protocol is named", async () => {
  const { channel } = spawnChannel(BUNS[0].path, ["-e", "process.send(1)"], { protocol: "node", stdio: "ignore" });
  expect((await failure(drain(channel))).message).toContain('protocol: "bun"');
});

describe.each(hosts)("with clonewire/register on $name", ({ name, path }) => {
  const start = (script) =>
    spawnChannel(path, [name.startsWith("bun") ? "--preload" : "--import", `${ROOT}dist/register.js`, "-e", script]);

  test.each([
    'process.send("a"); process.send("b"); process.exit()',
    'process.on("message", function () { this.send("a"); process.send("b"); process.exit(); })',
    'process.send("a"); process.on("exit", () => process.send("b"))',
    'process.on("disconnect", () => {}); setTimeout(() => process.once("message", (a) => { process.send(a); process.send("b"); process.removeAllListeners(); }), 100)',
  ])("nothing is lost in %s", async (script) => {
    const { channel } = start(script);
    channel.send("a").catch(() => {});
    expect(await drain(channel)).toEqual(["a", "b"]);
  });

  test("process.send(undefined) throws as the runtime's own does, and sends nothing", async () => {
    const script = `for (const args of [[], [undefined], [null]])
      try { process.send(...args); } catch (error) { process.send(error.name + " " + error.code); }`;
    const refusal = "TypeError ERR_MISSING_ARGS";
    expect(await drain(start(script).channel)).toEqual([refusal, refusal, null]);
  });

  test("a child that does not listen still sees the disconnect", async () => {
    const { child, channel } = start("const timer = setInterval(() => process.connected || clearInterval(timer), 10)");
    const exit = once(child, "exit");
    await channel.send("unread");
    await channel.close();
    expect((await exit)[0]).toBe(0);
  });
});

describe("handles", () => {
  test.each(["server", "socket"])(
    "a %s from Deno is declined with a warning, and later messages arrive",
    async (name) => {
      const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
      onTestFinished(() => warn.mockRestore());
      const deno = RUNTIMES.find((each) => each.name.startsWith("deno"));
      const args = ["run", "--allow-net=127.0.0.1", "--no-lock", child("handle-sender"), name];
      const { child: sender, channel } = spawnChannel(deno.path, args, { protocol: "node" });
      onTestFinished(() => void sender.kill());
      expect([await first(channel), warn.mock.calls.length]).toEqual(["after", 1]);
    },
  );

  test.each(NODES)("sockets that are sent to parentChannel on $name are closed", async ({ path }) => {
    const script = `import { readdirSync } from "node:fs"; ${IMPORT_IPC}
      const channel = parentChannel({ protocol: "node" });
      for await (const _ of channel) await channel.send(readdirSync("/dev/fd").length);`;
    const worker = forked(path, ["--input-type=module", "-e", script]);
    async function count() {
      worker.send("count");
      return (await once(worker, "message"))[0];
    }
    const before = await count();
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    const server = createServer((socket) => worker.send("socket", socket)).listen(0, "127.0.0.1");
    onTestFinished(() => void (server.close() && warn.mockRestore()));
    await once(server, "listening");
    await Promise.all(
      Array.from({ length: 10 }, () => once(connect(server.address().port, "127.0.0.1").resume(), "close")),
    );
    expect(await count()).toBe(before);
  });
});

describe("pairings", () => {
  test.each(hosts)("an advanced fork of $name with clonewire/register echoes", async ({ name, path }) => {
    const preload = name.startsWith("bun")
      ? ["--preload", `${ROOT}dist/register.js`]
      : ["--require", `${ROOT}dist/register.cjs`];
    const worker = forked(path, [...preload, "-e", "process.on('message', (message) => process.send(message))"]);
    worker.send(new Set([1n]));
    expect((await once(worker, "message"))[0]).toEqual(new Set([1n]));
  });

  test.each(NODES)("a first message of 16 to 32 MiB is no hello to clonewire/register on $name", async ({ path }) => {
    const script = "process.on('message', (message) => process.send(message.length))";
    const worker = forked(path, ["--import", `${ROOT}dist/register.js`, "-e", script]);
    worker.send(Buffer.alloc(17e6));
    expect((await Promise.race([once(worker, "message"), once(worker, "exit")]))[0]).toBe(17e6);
  });

  test.each(NODES)("parentChannel says why it cannot work in a cluster worker on $name", async ({ path }) => {
    expect(await report(path, "cluster")).toMatch(/^NO_CHANNEL: node:cluster needs/);
  });

  test("and in Deno", async () => {
    const { path } = RUNTIMES.find((each) => each.name.startsWith("deno"));
    const script = `${IMPORT_IPC} try { parentChannel() } catch (error) { process.send(error.message) }`;
    expect(await first(spawnChannel(path, ["eval", "--no-lock", script], { protocol: "node" }).channel)).toMatch(
      /^Deno does not/,
    );
  });

  test("Node's protocol is refused on Windows", () => {
    const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
    onTestFinished(() => platform.mockRestore());
    expect(() => spawnChannel("node", [], { protocol: "node" })).toThrow(/on Windows/);
  });

  test("the newest Node sends no value that kills the oldest", async () => {
    const oldest = NODES.find(({ name }) => name === "node@20.15.0");
    expect(await report(NODES.at(-1).path, "new-values", oldest.path)).toEqual({ refused: 24, arrived: 3 });
  });
});

test.each(hosts)(
  "clonewire/register on $name looks like Node's own channel, and works with execa",
  async ({ name, path }) => {
    const preload = [name.startsWith("bun") ? "--preload" : "--import", `${ROOT}dist/register.js`];
    const own = forked(process.execPath, [child("surface")], "pipe");
    own.send("first");
    const { child: ours, channel } = spawnChannel(path, [...preload, child("surface")], { stdio: "pipe" });
    await channel.send("first");
    const [found, expectation] = await Promise.all([json(ours.stdout), json(own.stdout), drain(channel)]);
    expect(found).toEqual(expectation);
    expect(found).toMatchObject({
      first: "first",
      isFullAtLast: true,
      errors: ["ERR_IPC_DISCONNECTED", "ERR_IPC_CHANNEL_CLOSED"],
    });
  },
);
