// No order of reading hangs, and nothing is left running. Vitest fails the run for an unhandled rejection.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { deserializeLive, serializeLive } from "../../../src/live.ts";
import { drain } from "../../support/iterables.mjs";
import { each, endless, never, outcome, sleep, whenStill } from "../../support/live.mjs";

const onError = (error) => error;
const send = (value, options) => deserializeLive(serializeLive(value, { onError }), options);
const CHUNK = new Uint8Array(0x1_0000);
const chunks = (count) => each(...Array(count).fill(CHUNK));

/** Lets the clock run ahead until `work` is done, so that the reader's patience costs no real time. */
async function hurried(work) {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const result = work();
  let isDone = false;
  const end = () => (isDone = true);
  for (result.then(end, end); !isDone; await sleep(2)) vi.advanceTimersByTime(500);
  return result;
}
afterEach(() => vi.useRealTimers());

describe("two parts of 25 MB", () => {
  test.each([0, 1])("can be read one after the other, after %i items of the second", (peeked) =>
    hurried(async () => {
      const [a, b] = await send([chunks(400), chunks(400)]);
      if (peeked) await b.next();
      expect([(await drain(a)).length, (await drain(b)).length]).toEqual([400, 400 - peeked]);
    }),
  );

  test("a part that was begun and left fails past the limit, and says what to do", () =>
    hurried(async () => {
      const [a, b] = await send([chunks(400), chunks(400)], { maxBufferedBytes: 2e6 });
      await b.next();
      expect((await drain(a)).length).toBe(400);
      expect((await outcome(b)).error).toMatchObject({
        code: "LIMIT",
        message: expect.stringContaining("side by side"),
      });
    }));
});

test.each([undefined, 100_000])(
  "a slow consumer holds its producer while a promise is awaited, at the limit %s",
  async (maxBufferedBytes) => {
    const rows = endless(() => CHUNK);
    const copy = await send({ rows: rows.items, total: never() }, { maxBufferedBytes });
    for (let read = 0; read < 30; read++) {
      expect((await copy.rows.next()).value.length).toBe(CHUNK.length);
      await sleep(4);
      expect(rows.count - read).toBeLessThan(25);
    }
  },
);

describe("a chain of pages", () => {
  test("that nobody awaits holds its producer, and goes on when it is awaited", async () => {
    const state = { count: 0 };
    // biome-ignore lint/suspicious/noThenProperty: query builders have one
    const page = () => ({ then: (resolve) => resolve({ rows: CHUNK, n: state.count++, next: page() }) });
    let link = await send({ next: page() });
    expect(await whenStill(state)).toBeLessThan(30);
    while (link.n !== 100) link = await link.next;
    expect(link.next).toBeInstanceOf(Promise);
  });

  test("may reject at any depth after the stream is cancelled", async () => {
    const socket = new PassThrough();
    const page = (n) =>
      nextTurn().then(() =>
        n === 30 ? Promise.reject(new Error("late")) : { next: page(n + 1), socket: n === 29 && socket },
      );
    await serializeLive(page(0)).cancel();
    await new Promise((resolve) => socket.on("close", resolve));
    // The last page rejects in the next turn, and would be reported in the one after.
    await nextTurn();
    await nextTurn();
  });
});

test("thousands of parts that come again are the same parts", async () => {
  const users = Array.from({ length: 2000 }, (_, id) => ({ id, rows: each(id) }));
  for (const user of users) user.profile = Promise.resolve({ user: Promise.resolve(user) });
  const copy = await deserializeLive(each(...(await drain(serializeLive(users)))));
  const last = await (await copy[1999].profile).user;
  expect([last.profile === copy[1999].profile, await drain(last.rows)]).toEqual([true, [1999]]);
});

test("a generator that comes again after it is forgotten does not pass for empty", async () => {
  const rows = each(1);
  const items = await send(
    each(
      [rows],
      sleep(10).then(() => [rows]),
    ),
  );
  const [[first], [second]] = await drain(items);
  expect([await drain(first), (await outcome(second)).error.message]).toEqual([
    [1],
    expect.stringContaining("earlier item"),
  ]);
});

test.each([
  (parts) => Object.assign(new (class {})(), { run() {}, ...parts }),
  (parts) => Object.assign(Object.defineProperty({}, "bad", { enumerable: true, get: () => JSON.parse("{") }), parts),
])("the parts inside a result that cannot be written are stopped and handled (%#)", async (make) => {
  const cancel = vi.fn();
  let rejectLate: (error: Error) => void;
  const late = new Promise((_, reject) => (rejectLate = reject));
  const [result] = await send([Promise.resolve(make({ stream: new ReadableStream({ cancel }), late }))]);
  await expect(result).rejects.toThrow();
  rejectLate(new Error("late"));
  await nextTurn();
  expect(cancel).toHaveBeenCalledOnce();
});

test("a readline interface gives every line, though its input ends before the stream is read", async () => {
  const lines = createInterface({ input: new PassThrough().end("a\nb\n") });
  const stream = serializeLive(lines);
  await once(lines, "close");
  expect(await drain(await deserializeLive(stream))).toEqual(["a", "b"]);
});

test("a quiet stream has empty frames", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const draining = drain(serializeLive([sleep(25).then(() => 1)], { keepAlive: 10 }));
  await vi.advanceTimersByTimeAsync(25);
  const all = await draining;
  expect(all.slice(1, -1)).toEqual([Uint8Array.of(8, 0, 0), Uint8Array.of(8, 0, 0)]);
  expect(await (await deserializeLive(each(...all)))[0]).toBe(1);
});

test("more shapes than the table holds arrive", async () => {
  const rows = Array.from({ length: 3000 }, (_, i) => ({ [`key${i % 1500}`]: i }));
  expect(await drain(await send(each(...rows)))).toEqual(rows);
});

test("random trees of parts end in any order of reading, with any faults and cuts", async () => {
  const { tree } = fc.letrec((tie) => ({
    tree: fc.record({
      kind: fc.constantFrom("promise", "generator", "stream"),
      items: fc.array(fc.array(fc.oneof({ maxDepth: 2 }, fc.constantFrom(1, 9000), tie("tree")), { maxLength: 2 }), {
        minLength: 1,
        maxLength: 4,
      }),
      fault: fc.constantFrom(undefined, undefined, undefined, "throws", "unwritable"),
      isSlow: fc.boolean(),
    }),
  }));
  const run = async (trees, choices, cut, maxBufferedBytes) => {
    const running = new Set();
    const isPart = (spec) => typeof spec === "object";
    const build = (spec) => {
      if (!isPart(spec)) return "x".repeat(spec);
      const itemAt = async (i) => {
        if (spec.isSlow) await new Promise(setImmediate);
        if (spec.fault === "throws" && i === spec.items.length - 1) throw new Error("fault");
        const item = spec.items[i].map(build);
        return spec.fault === "unwritable" && i === spec.items.length - 1 ? [Symbol(), item] : item;
      };
      if (spec.kind === "promise") return itemAt(spec.items.length - 1);
      const token = {};
      let index = 0;
      running.add(token);
      const stop = async () => void running.delete(token);
      const next = async () =>
        index < spec.items.length
          ? itemAt(index++).then(
              (value) => ({ value }),
              (error) => stop().then(() => Promise.reject(error)),
            )
          : stop().then(() => ({ done: true }));
      if (spec.kind === "generator")
        return {
          next,
          return: stop,
          [Symbol.asyncIterator]() {
            return this;
          },
        };
      const pull = (controller) =>
        next().then(({ done, value }) => (done ? controller.close() : enqueue(controller, value)));
      // What a cancelled stream was about to give never reaches the writer, so it must hold no parts.
      const enqueue = (controller, value) =>
        running.has(token)
          ? controller.enqueue(value)
          : serializeLive(value.flat().filter((part) => typeof part !== "symbol")).cancel();
      return new ReadableStream({ pull, cancel: stop }, { highWaterMark: 0 });
    };
    async function* wire() {
      let count = 0;
      for await (const chunk of serializeLive(trees.map(build), { onError })) {
        if (count++ === cut) return;
        yield chunk;
      }
    }
    const open = [];
    const take = (values, specs) =>
      values.forEach((value, i) => {
        const spec = specs[i];
        if (!isPart(spec)) {
          expect(value.length).toBe(spec);
          return;
        }
        const index = spec.kind === "promise" ? spec.items.length - 1 : 0;
        open.push({ spec, index, items: (spec.kind === "promise" ? each(value) : value)[Symbol.asyncIterator]() });
      });
    take(await deserializeLive(wire(), { maxBufferedBytes }), trees);
    for (let turn = 0; open.length > 0; turn++) {
      const choice = choices[turn % choices.length];
      const [part] = open.splice(choice % open.length, 1);
      if (choice > 90 && part.spec.kind !== "promise") {
        await part.items.return();
        continue;
      }
      const { done, value, error } = await part.items.next().catch((error) => ({ error }));
      const isLast = part.index === part.spec.items.length - 1;
      if (error)
        expect((isLast && part.spec.fault) || { TRUNCATED: cut, LIMIT: maxBufferedBytes }[error.code]).toBeTruthy();
      else if (done) expect([part.index, part.spec.fault]).toEqual([part.spec.items.length, undefined]);
      else {
        take(value, part.spec.items[part.index++]);
        open.push(part);
      }
    }
    await vi.waitFor(() => expect(running.size).toBe(0), { interval: 1 });
  };
  const property = fc.asyncProperty(
    fc.array(tree, { minLength: 1, maxLength: 3 }),
    fc.array(fc.nat(99), { minLength: 1 }),
    fc.option(fc.integer({ min: 1, max: 6 }), { freq: 2, nil: undefined }),
    fc.constantFrom(undefined, 20_000),
    (...inputs) => hurried(() => run(...inputs)),
  );
  await fc.assert(property, { seed: 29, numRuns: 300 });
}, 30_000);
