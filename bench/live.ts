// Small items per second, and the time to the first one, beside other streaming serializers. Both ends are in this process.
import { serializeLive } from "clonewire/live";
import { importRelease } from "../scripts/releases.ts";
import { times } from "./generate.ts";
import { PEERS, type Send } from "./live-peers.ts";
import { lead, median, shuffled } from "./paired.ts";
import { ratio, table } from "./report.ts";

const twin: typeof import("clonewire/live") = await import(new URL("../.release/twin/live.js", import.meta.url).href);
const release: typeof twin = await importRelease("live");
const SENDS: [string, Send][] = [
  ...Object.entries(PEERS),
  ["release", (value) => release.deserializeLive(release.serializeLive(value))],
  ["twin", (value) => twin.deserializeLive(twin.serializeLive(value))],
];
const COUNT = 2000;
/** The time to the first item is taken on short responses, many in a row, as a busy server sends them. */
const SHORT_COUNT = 20;
const ROUNDS = 31;

const ITEMS: Record<string, (index: number) => unknown> = {
  tokens: (index) => ` word${index}`,
  rows: (id) => ({ id, name: `user ${id}`, isActive: id % 2 === 0, score: id / 3, created: new Date(id) }),
};

/** Milliseconds until the first item, and until the last. */
async function turn(
  send: Send,
  make: (index: number) => unknown,
  length: number,
): Promise<[first: number, all: number]> {
  async function* generate(): AsyncGenerator<unknown> {
    for (let index = 0; index < length; index++) yield make(index);
  }
  const start = performance.now();
  let first = 0;
  let count = 0;
  for await (const _ of (await send({ user: { id: 1 }, items: generate() })).items)
    if (count++ === 0) first = performance.now() - start;
  if (count !== length) throw new Error(`${count} of ${length} items arrived`);
  return [first, performance.now() - start];
}

const lines: string[][] = [["Measure", ...SENDS.map(([name]) => name)]];
for (const [name, make] of Object.entries(ITEMS)) {
  const samples: [number, number][][] = SENDS.map(() => []);
  for (let round = -10; round < ROUNDS; round++) {
    for (const i of shuffled(SENDS.length)) {
      const firsts: number[] = [];
      while (firsts.length < COUNT / SHORT_COUNT) firsts.push((await turn(SENDS[i][1], make, SHORT_COUNT))[0]);
      const [, all] = await turn(SENDS[i][1], make, COUNT);
      if (round >= 0) samples[i].push([median(firsts), all]);
    }
  }
  const line = (label: string, part: 0 | 1, show: (ms: number) => number): void => {
    const [ours, ...others] = samples.map((rounds) => rounds.map((times) => times[part]));
    lines.push([
      label,
      Math.round(show(median(ours))).toLocaleString("en"),
      ...others.map((theirs) => ratio(lead(ours, theirs))),
    ]);
  };
  line(`Thousands of ${name} per second`, 1, (ms) => COUNT / ms);
  line(`Microseconds to the first of the ${name}`, 0, (ms) => ms * 1000);
}
console.log(table(lines));

const rows: unknown[] = times(COUNT, ITEMS.rows);
async function* eachRow(): AsyncGenerator<unknown> {
  yield* rows;
}
const sent: number = (await new Response(serializeLive(eachRow())).arrayBuffer()).byteLength;
const asLines: number = rows.map((row) => `${JSON.stringify(row)}\n`).join("").length;
console.log(`\nThe rows take ${ratio(sent / asLines)} the bytes of newline-delimited JSON.`);

const root: unknown[] = times(90_000, (id) => ({
  id,
  name: `user ${id}`,
  isActive: id % 2 === 0,
  score: id / 4,
  tags: ["a", "b"],
}));
const WAYS: (() => Promise<unknown>)[] = [() => PEERS.clonewire(root), () => new Response(JSON.stringify(root)).json()];
const rootTimes: number[][] = WAYS.map(() => []);
for (let round = 0; round < ROUNDS; round++) {
  for (const i of shuffled(WAYS.length)) {
    const start = performance.now();
    await WAYS[i]();
    rootTimes[i].push(performance.now() - start);
  }
}
const megabytes: string = (JSON.stringify(root).length / 1e6).toFixed(0);
console.log(`A plain root of ${megabytes} MB goes at ${ratio(lead(rootTimes[0], rootTimes[1]))} the speed of JSON.`);
