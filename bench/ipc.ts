// 300-byte messages to a child process and back: a channel against Node's own `serialization: "advanced"`.
import { fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parentChannel, spawnChannel } from "clonewire/ipc";
import { message, parsed, times } from "./generate.ts";
import { median } from "./paired.ts";
import { ratio, table } from "./report.ts";

interface Link {
  send(value: unknown): void;
  close(): void;
  onMessage(): void;
}

const MESSAGES: object[] = parsed(times(1000, message));
const ROUNDS = 9;

function links(): Link[] {
  const script = fileURLToPath(import.meta.url);
  const { channel } = spawnChannel(process.execPath, [...process.execArgv, script, "ours"]);
  const child = fork(script, ["node"], { serialization: "advanced" });
  const ours: Link = { send: (value) => channel.send(value), close: () => channel.close(), onMessage(): void {} };
  const nodes: Link = {
    send: (value) => child.send(value as object),
    close: () => child.disconnect(),
    onMessage(): void {},
  };
  child.on("message", () => nodes.onMessage());
  (async (): Promise<void> => {
    for await (const _ of channel) ours.onMessage();
  })();
  return [ours, nodes];
}

/** Seconds per echoed message, with `window` of them under way at a time. */
function echo(link: Link, count: number, window: number): Promise<number> {
  return new Promise((resolve) => {
    const start = performance.now();
    let sent = 0;
    let received = 0;
    link.onMessage = (): void => {
      if (++received === count) resolve((performance.now() - start) / 1000 / count);
      else if (sent < count) link.send(MESSAGES[sent++ % MESSAGES.length]);
    };
    while (sent < window) link.send(MESSAGES[sent++]);
  });
}

async function measure(both: Link[], count: number, window: number): Promise<number[]> {
  const samples: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++)
    for (const i of [0, 1]) samples[i].push(await echo(both[i], count, window));
  return samples.map(median);
}

if (process.argv[2] === "node") process.on("message", (value) => process.send?.(value));
else if (process.argv[2] === "ours") for await (const value of parentChannel()) parentChannel().send(value);
else {
  const both = links();
  const busy = await measure(both, 30_000, 1000);
  const single = await measure(both, 3000, 1);
  for (const link of both) link.close();
  console.log(
    table([
      ["Measure", "clonewire", "Node advanced", "Lead"],
      ["Messages echoed per second", ...busy.map((seconds) => (1 / seconds).toFixed()), ratio(busy[1] / busy[0])],
      ["Round trip, µs", ...single.map((seconds) => (seconds * 1e6).toFixed()), ratio(single[1] / single[0])],
    ]),
  );
}
