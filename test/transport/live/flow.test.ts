import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { deserializeLive, serializeLive } from "../../../src/live.ts";
import { drain } from "../../support/iterables.mjs";
import { LARGE } from "../../support/large.mjs";
import { each, endless, never, outcome, sleep, whenStill } from "../../support/live.mjs";

const send = (value, options) => deserializeLive(serializeLive(value), options);
const KIB = "x".repeat(1000);
const SMALL = { maxBufferedBytes: 100_000 };

describe("backpressure", () => {
  test("nothing is pulled before the stream is read, nor for the root", async () => {
    const rows = endless();
    await send(rows.items);
    expect(await whenStill(rows)).toBe(0);
  });

  test.each([() => KIB, () => ({ more: Promise.resolve(KIB) })])(
    "a stalled consumer holds the producer: %#",
    async (make) => {
      const rows = endless(make);
      const items = await send(rows.items);
      for (let i = 0; i < 100; i++) await items.next();
      expect(await whenStill(rows)).toBeLessThan(500);
    },
  );

  test("parts take turns, and a slow one holds up no other", async () => {
    const copy = await send({ slow: never(), many: endless(() => KIB).items, few: each(1, 2, 3) }, SMALL);
    expect(await drain(copy.few)).toEqual([1, 2, 3]);
    await copy.many.return();
  });

  test("an item is sent without waiting for the next", async () => {
    const rows = endless((index) => (index < 50 ? index : never()));
    const items = await send(rows.items);
    for (let i = 0; i < 50; i++) expect((await items.next()).value).toBe(i);
  });

  test("while another part is pending, reading pauses for a consumer that has begun, and then goes on", async () => {
    const rows = endless((index) => [index, KIB]);
    const copy = await send({ slow: never(), rows: rows.items }, SMALL);
    await copy.rows.next();
    expect(await whenStill(rows)).toSatisfy((count) => count > 50 && count < 150);
    for (let i = 1; i < 1000; i++) expect((await copy.rows.next()).value[0]).toBe(i);
  });

  test.each([() => KIB, () => [Promise.resolve(KIB)], () => each(KIB)])(
    "a part that nobody has begun fails with LIMIT, and the others go on: %#",
    async (make) => {
      let onPast: (value: string) => void;
      const total = new Promise((resolve) => (onPast = resolve));
      const rows = endless((index) => {
        if (index === 2000) onPast("late");
        return make();
      });
      const copy = await send({ total, rows: rows.items }, SMALL);
      expect(await copy.total).toBe("late");
      expect(await outcome(copy.rows)).toMatchObject({ items: [], error: { name: "DecodeError", code: "LIMIT" } });
      expect(await rows.ended).toBe(true);
    },
  );

  test("a consumer that begins as soon as it has the root is in time, even if all has arrived in one chunk", async () => {
    const bytes = Buffer.concat(await drain(serializeLive({ total: sleep(30), rows: each(...Array(500).fill(KIB)) })));
    const { rows } = await deserializeLive(each(bytes), SMALL);
    expect((await drain(rows)).length).toBe(500);
  });

  test("what finished parts hold is not counted against later ones", LARGE, async () => {
    const rows = endless(() => sleep(1).then(() => ({ ignored: each(KIB), wanted: each(1, 2), last: sleep(1) })));
    const items = await send(rows.items, { maxBufferedBytes: 20_000 });
    for (let i = 0; i < 50; i++) {
      const { wanted, last } = (await items.next()).value;
      expect([await last, await drain(wanted)]).toEqual([undefined, [1, 2]]);
    }
  });
});

describe("cancellation", () => {
  test("break stops the producer once no other part is wanted", async () => {
    const [a, b] = [endless(), endless()];
    const copy = await send([a.items, ReadableStream.from(b.items)]);
    for await (const _ of copy[0]) break;
    const reader = copy[1].getReader();
    for (let i = 0; i < 2000; i++) expect((await reader.read()).value).toBe(i);
    await reader.cancel();
    expect([await a.ended, await b.ended, await copy[0].next()]).toEqual([
      true,
      true,
      { done: true, value: undefined },
    ]);
  });

  test("the parts inside discarded items are abandoned with them", async () => {
    const rows = endless(() => sleep(1).then(() => ({ slow: never(), inner: each(never()) })));
    const copy = await send({ rows: rows.items, total: sleep(20) }, SMALL);
    await copy.rows.return();
    await copy.total;
    expect(await rows.ended).toBe(true);
  });

  test("a promise is still delivered if the item that held it first was discarded", async () => {
    const shared = Promise.resolve("shared");
    const late = sleep(20).then(() => [shared]);
    const copy = await send({ dropped: each([shared, never()]), late });
    await copy.dropped.return();
    expect(await (await copy.late)[0]).toBe("shared");
  });

  test("return ends a read that is pending", async () => {
    const source = new PassThrough();
    const items = await send(source);
    const pending = items.next();
    await nextTurn();
    expect(source.listenerCount("readable")).toBe(1);
    await items.return();
    expect(await pending).toEqual({ done: true, value: undefined });
    await nextTurn();
    expect(source.destroyed).toBe(true);
  });

  test("producers that never began, or that arrive too late, are cancelled too", async () => {
    const reasons = [];
    const stream = () => new ReadableStream({ cancel: (reason) => void reasons.push(reason) });
    const idle = new PassThrough();
    const late = nextTurn().then(() => [Promise.resolve(stream())]);
    await serializeLive([stream(), idle, late]).cancel("gone");
    await late;
    await nextTurn();
    expect([reasons, idle.destroyed]).toEqual([["gone", "gone"], true]);
  });

  test.each(["writer", "reader"])("the %s's signal ends everything", async (side) => {
    const controller = new AbortController();
    const options = (name) => (name === side ? { signal: controller.signal } : {});
    const rows = endless((index) => sleep(1).then(() => index));
    const copy = await deserializeLive(
      serializeLive({ slow: never(), rows: rows.items }, options("writer")),
      options("reader"),
    );
    await copy.rows.next();
    controller.abort("enough");
    await expect(copy.slow).rejects.toBe("enough");
    expect([(await outcome(copy.rows)).error, await rows.ended]).toEqual(["enough", true]);
    await expect(deserializeLive(serializeLive(1, options("writer")), options("reader"))).rejects.toBe("enough");
  });

  test("a stream that is cut anywhere delivers what arrived, and rejects the rest", async () => {
    const bytes = Buffer.concat(await drain(serializeLive({ rows: each(1, 2, 3), last: sleep(10) })));
    const seen = new Set();
    for (let length = 0; length < bytes.length; length++) {
      const result = await deserializeLive(each(bytes.subarray(0, length))).then(
        async ({ rows, last }) => ({ lastError: await last.catch((error) => error), ...(await outcome(rows)) }),
        (lastError) => ({ lastError }),
      );
      expect(result.lastError).toMatchObject({ name: "DecodeError", code: "TRUNCATED" });
      seen.add(`${result.items} ${result.error?.code}`);
    }
    expect([...seen]).toEqual([
      "undefined undefined",
      " TRUNCATED",
      "1 TRUNCATED",
      "1,2 TRUNCATED",
      "1,2,3 TRUNCATED",
      "1,2,3 undefined",
    ]);
  });
});

describe("a promise that several items hold", () => {
  test("is wanted again with all that it holds", async () => {
    const shared = Promise.resolve({ inner: sleep(40).then(() => "inner") });
    const copy = await send({ dropped: each([shared]), kept: each(sleep(10).then(() => [shared])) });
    await copy.dropped.return();
    const [[promise]] = await drain(copy.kept);
    expect(await (await promise).inner).toBe("inner");
  });

  test("is abandoned with the last of them", async () => {
    const shared = never();
    const rows = endless(() => sleep(1).then(() => [shared]));
    const copy = await send({ rows: rows.items, total: sleep(20) });
    await copy.total;
    await copy.rows.return();
    expect(await rows.ended).toBe(true);
  });
});

test("a part that had finished before it was begun counts as begun, with the parts inside it", async () => {
  const big = each(sleep(20), ...Array(300).fill(KIB));
  const copy = await send({ slow: never(), outer: each(1, [big]), first: sleep(5) }, SMALL);
  await copy.first;
  await copy.outer.next();
  await sleep(50);
  expect((await drain((await copy.outer.next()).value[0])).length).toBe(301);
});

test("a fault has the same offset whether or not its item was queued", async () => {
  class Point {}
  const rows = each(1, 2, new Point());
  const bytes = Buffer.concat(await drain(serializeLive({ rows, last: nextTurn() }, { types: { Point } })));
  const queued = await deserializeLive(each(bytes));
  await queued.last;
  const direct = await deserializeLive(
    (async function* () {
      for (const byte of bytes) yield nextTurn(Uint8Array.of(byte));
    })(),
  );
  const { offset } = (await outcome(direct.rows)).error;
  expect(offset).toBeGreaterThan(20);
  expect((await outcome(queued.rows)).error).toMatchObject({ code: "UNKNOWN_TYPE", offset });
});

test("the shapes that queued items keep in memory count against maxBufferedBytes", async () => {
  let onLast: () => void;
  const last = new Promise<void>((resolve) => (onLast = resolve));
  async function* rows() {
    for (let i = 0; i < 10_000; i++) yield { [String(i).padEnd(60, "k")]: 0 };
    onLast();
    await never();
  }
  const copy = await send({ rows: rows(), last }, { maxBufferedBytes: 8e5 });
  await copy.last;
  await expect(copy.rows.next()).rejects.toMatchObject({ code: "LIMIT" });
});
