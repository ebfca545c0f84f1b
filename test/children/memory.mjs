// Runs one scenario under --expose-gc, and prints its outcome and the megabytes that stay in use after it.
import { duplexPair } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { deserialize, serialize } from "clonewire";
import { openChannel } from "clonewire/ipc";
import * as rich from "clonewire/rich";
import * as v8 from "clonewire/v8";
import { fromHex, v14 } from "../support/bytes.mjs";

const many = (hex, count) => deserialize(v14(`1d ${hex.repeat(count)} 20 ffffffff`));
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

async function used() {
  for (let i = 0; i < 3; i++) await sleep(10, gc());
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}

const SCENARIOS = {
  "long empty arrays": () => many("01 80c3c901 ffffffff", 20_000),
  "long arrays of one element": () => many("01 a0860100 9f860100 07 ffffffff", 20_000),
  "arrays that each fit the input": () => many("01 204e0000 00000000 07 ffffffff", 20_000),
  "elements past the length": () => many("01 00000000 e8030000 07 ffffffff", 20_000),
  "long arrays with an early gap": () => many("01 a0860100 01000000 07 ffffffff", 20_000),
  "elements past the length, after a near one": () => many("01 00000000 01000000 07 e8030000 07 ffffffff", 20_000),
  "elements past the length in V8's format": () =>
    v8.deserialize(fromHex(`ff0f 27 ${"41 00 4902 54 49d00f 54 24 02 00".repeat(20_000)} 2c a09c01`)),
  "elements as named properties": () => many("01 00000000 fdffffff 04000080 31303030 07 ffffffff", 20_000),
  "integer keys": () => many("02 04000080 31303030 07 ffffffff", 20_000),
  "resizable buffers": () => many("36 0100000000000000 0100000000000000 00", 20_000),
  "deep nesting": () => deserialize(v14("1d".repeat(1_000_001))),
  "views of views": () => deserialize(v14(`16 02 ${"00".repeat(16)}`.repeat(100_000))),
  "a long BigInt": () => serialize(deserialize(v14(`2f 00 00000400 ${"ab".repeat(2 ** 21)}`))).length,
  "a large call": () => {
    const value = [Buffer.alloc(5e7), "x".repeat(2e7), times(2e5, (i) => ({ [`key${i}`]: `text${i}` }))];
    return deserialize(serialize(value)).length;
  },
  "a grid of one shared object": () => {
    const row = Array(5000).fill({});
    return serialize([times(5000, () => [...row]), Buffer.of(1)]).length;
  },
  "a large wide string": () => serialize("€".repeat(2e7)).length,
  "a repeated pattern": () =>
    deserialize(
      v14(`1d 12 00800080 ${"2f".repeat(2 ** 15)} 00000080 ${"12 feffffff00 feffffff01".repeat(3000)} 20 ffffffff`),
    ),
  "a failed large call": () => serialize([Buffer.alloc(5e7), "x".repeat(2e7), () => {}]),
  "one short string of a large input": () => deserialize(serialize(times(3e5, (i) => `${i}`.padEnd(100, "x"))))[1000],
  "one short string of a large input, in rich mode": () =>
    rich.deserialize(rich.serialize(times(3e5, (i) => `${i}`.padEnd(100, "x"))))[1000],
  "ever new shapes, in rich mode": () => {
    for (let i = 0; i < 100_000; i++) rich.deserialize(rich.serialize({ [`${i}`.padEnd(60, "k")]: 0, a: 1, b: 2 }));
  },
  "keys cut from large strings": () =>
    times(20, (i) => serialize({ [`${i}`.padEnd(5e6, "k").slice(0, 30)]: 1 }).length),
  "padded keys in V8's format": () =>
    times(20, (i) =>
      v8.deserialize(fromHex(`ff0f 6f ${"00".repeat(1e6)} 22 03 6b65${(0x41 + i).toString(16)} 54 7b01`)),
    ),
  "wide objects that each end differently": () => {
    const start = Object.fromEntries(times(120, (i) => [`key${i}`, 0]));
    for (let i = 0; i < 2000; i++) deserialize(serialize({ [`first${i}`]: 0, ...start, [`last${i}`]: 0 }));
  },
  "keys that fill the cache over and over": () => {
    const record = (name) => Object.fromEntries([["first", 0], ...times(100, (i) => [`${name}.${i}`, 0])]);
    const misses = serialize(times(2700, () => record("other")));
    for (let round = 0; round < 20; round++) {
      // Each round gives the key another index in the pool of strings.
      deserialize(serialize([times(4000 - round, String), { first: 0 }]));
      for (let i = 0; i < 83; i++) deserialize(serialize(record(i)));
      deserialize(misses);
    }
  },
  "a million messages": async () => {
    const [sender, receiver] = duplexPair().map((side) => openChannel(side));
    const messages = receiver[Symbol.asyncIterator]();
    for (let batch = 0; batch < 1000; batch++) {
      const sends = times(1000, (i) => sender.send({ [`key${batch}`]: `${batch} ${i}` }));
      for (const _ of sends) await messages.next();
    }
    return [sender, receiver];
  },
};

const before = await used();
let kept;
let outcome = "ok";
try {
  kept = await SCENARIOS[process.argv[2]]();
} catch ({ code }) {
  outcome = code;
}
const megabytes = (await used()) - before;
console.log(JSON.stringify({ outcome, megabytes, kept: kept !== undefined }));
