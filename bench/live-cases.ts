// How each streaming serializer behaves, found by trying it.
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { PEERS, type Send } from "./live-peers.ts";
import { table } from "./report.ts";

setFlagsFromString("--expose-gc");
const collectGarbage: () => void = runInNewContext("gc");
const COUNT = 3000;

/** A generator of `COUNT` items of a kilobyte, and how many it has made. */
function rows(): { items: AsyncGenerator<{ id: number }>; count: number; ended: Promise<void> } {
  let onEnd: () => void;
  async function* generate(): AsyncGenerator<{ id: number; text: string }> {
    try {
      while (state.count < COUNT) {
        if (state.count % 100 === 0) await sleep(1);
        yield { id: state.count++, text: "x".repeat(1000) };
      }
    } finally {
      onEnd();
    }
  }
  const state = { items: generate(), count: 0, ended: new Promise<void>((resolve) => (onEnd = resolve)) };
  return state;
}

async function drain<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

const iteratorOf = <T>(items: AsyncIterable<T>): AsyncIterator<T> => items[Symbol.asyncIterator]();

const CASES: Record<string, (send: Send) => Promise<boolean>> = {
  async "A stalled consumer holds the producer within 1 MiB"(send) {
    const state = rows();
    await iteratorOf((await send([state.items]))[0]).next();
    for (let before = -1; state.count !== before; await sleep(200)) before = state.count;
    return state.count < 1000;
  },
  async "`break` stops the producer"(send) {
    const state = rows();
    for await (const _ of (await send([state.items]))[0]) break;
    await state.ended;
    return state.count < COUNT;
  },
  async "An object that is changed and yielded arrives as 1, 2, 3"(send) {
    async function* counting(): AsyncGenerator<{ count: number }> {
      for (const state = { count: 1 }; state.count <= 3; state.count++) yield state;
    }
    return `${(await drain((await send([counting()]))[0])).map(({ count }) => count)}` === "1,2,3";
  },
  async "An item is freed once it is consumed"(send) {
    const root = await send([rows().items]);
    const items = iteratorOf(root[0]);
    const first = await items.next().then(({ value }) => new WeakRef(value));
    for (let i = 0; i < 200; i++) await items.next();
    await sleep(1);
    collectGarbage();
    const isFreed = first.deref() === undefined;
    await drain({ [Symbol.asyncIterator]: () => items });
    return isFreed && root.length === 1;
  },
  async "A generator's return value arrives"(send) {
    async function* returning(): AsyncGenerator<number, string> {
      yield 1;
      return "end";
    }
    const items = iteratorOf((await send([returning()]))[0]);
    await items.next();
    return (await items.next()).value === "end";
  },
  async "A thrown Error keeps its cause and code"(send) {
    const [failing] = await send([Promise.reject(Object.assign(new Error("m", { cause: 1 }), { code: "E" }))]);
    return failing.catch(({ cause, code }) => cause === 1 && code === "E");
  },
  async "A value that cannot be cloned fails its own part only"(send) {
    const [bad, good] = await send([sleep(1, { run: () => {} }), sleep(20, true)]);
    return (await Promise.race([bad.catch(() => true), sleep(200)])) === true && (await good);
  },
};

// A peer may leave a rejection unhandled.
process.on("unhandledRejection", () => {});
const lines: string[][] = [["Behaviour", ...Object.keys(PEERS)]];
for (const [label, check] of Object.entries(CASES)) {
  const line = [label];
  for (const send of Object.values(PEERS)) line.push((await check(send).catch(() => false)) ? "yes" : "no");
  lines.push(line);
}
console.log(table(lines));
