import { runInNewContext } from "node:vm";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { deserializeLive, serializeLive } from "../../../src/live.ts";
import { drain } from "../../support/iterables.mjs";
import { each, outcome } from "../../support/live.mjs";

class NotFound extends Error {
  status = 404;
}
class Refusal {
  constructor(detail) {
    this.detail = detail;
  }
}
const types = { NotFound, Refusal };
const secret = () => Object.assign(new TypeError("table SECRET is locked"), { sql: "SECRET" });

let printed = [];
beforeEach(() => {
  printed = vi.spyOn(console, "error").mockImplementation(() => {}).mock.calls;
});
afterEach(() => vi.restoreAllMocks());

async function thrownBy(part, options) {
  const bytes = Buffer.concat(await drain(serializeLive([part], { types, ...options })));
  const [copy] = await deserializeLive(each(bytes), { types });
  return { error: (await outcome(copy instanceof Promise ? each(copy) : copy)).error, leaks: bytes.includes("SECRET") };
}
const expectMask = (error) =>
  expect([error.constructor, Object.getOwnPropertyNames(error), error.digest]).toEqual([
    Error,
    ["message", "digest"],
    expect.stringMatching(/^[\da-f]{16}$/),
  ]);

test.each([
  ["an Error", secret],
  ["an object", () => ({ note: "SECRET" })],
  ["a text", () => "SECRET"],
  ["undefined", () => undefined],
])("%s that a part throws is masked, and printed with the same digest", async (_, make) => {
  const original = make();
  const { error, leaks } = await thrownBy(Promise.reject(original), { stacks: true, exact: true });
  expectMask(error);
  expect([leaks, printed]).toEqual([false, [[expect.stringContaining(error.digest), original]]]);
});

test("so is an item that cannot be written, and an iterator's result that cannot be read", async () => {
  const unreadable = Object.defineProperty({}, "value", { get: () => JSON.parse("SECRET") });
  for (const part of [
    each({ row: new (class SECRET {})() }),
    { [Symbol.asyncIterator]: () => ({ next: async () => unreadable }) },
  ]) {
    const { error, leaks } = await thrownBy(part);
    expectMask(error);
    expect(leaks).toBe(false);
  }
  expect(printed[0][1].message).toContain("at value.row, in item 0 of value[0]");
});

test.each([secret, () => "SECRET", () => ({ note: "SECRET" })])(
  "a registered class arrives whole, but not its cause (%#)",
  async (make) => {
    const { error, leaks } = await thrownBy(
      Promise.reject(new NotFound("no order", { cause: new NotFound("no row", { cause: make() }) })),
    );
    expect([error.constructor, error.status, error.cause.message, leaks, printed.length]).toEqual([
      NotFound,
      404,
      "no row",
      false,
      1,
    ]);
    expectMask(error.cause.cause);
  },
);

test("nor any other Error inside it", async () => {
  for (const original of [new Refusal([secret()]), Object.assign(new NotFound(), { detail: [secret()] })]) {
    const { error, leaks } = await thrownBy(Promise.reject(original));
    expectMask(error.detail[0]);
    expect(leaks).toBe(false);
  }
});

test("onError hears each failure once, and what it returns is sent", async () => {
  const onError = vi.fn(async (error) => ({ kind: error.name }));
  expect((await thrownBy(Promise.reject(new NotFound()), { onError })).error).toEqual({ kind: "Error" });
  expect((await thrownBy(each([Symbol()]), { onError })).error).toEqual({ kind: "DataCloneError" });
  expect([onError.mock.calls.length, printed]).toEqual([2, []]);
});

test.each([() => undefined, () => JSON.parse("SECRET"), () => ({ run() {} })])(
  "or else a mask is (%#)",
  async (answer) => {
    const onError = vi.fn(answer);
    const { error, leaks } = await thrownBy(Promise.reject(secret()), { onError });
    expectMask(error);
    expect([leaks, onError.mock.calls.length]).toEqual([false, 1]);
  },
);

async function arrived(value, options) {
  const bytes = Buffer.concat(await drain(serializeLive(value, { types, ...options })));
  return { copy: await deserializeLive(each(bytes), { types }), leaks: bytes.includes("SECRET") };
}

test.each([{}, { exact: true }, { tree: true }, { stacks: true, unregistered: "toJSON" }])(
  "an Error that is data is masked wherever it is, and printed once (%o)",
  async (options) => {
    const error = secret();
    const value = {
      root: [error, new Map([[error, error]])],
      all: Promise.allSettled([Promise.reject(error)]),
      items: each({ type: "error", error }),
      inside: new Refusal(new Set([error])),
      thrown: Promise.reject(error),
    };
    const { copy, leaks } = await arrived(value, options);
    const [[{ reason }], [item], thrown] = [await copy.all, await drain(copy.items), await copy.thrown.catch((e) => e)];
    const masks = [copy.root[0], ...[...copy.root[1]][0], reason, item.error, ...copy.inside.detail, thrown];
    masks.forEach(expectMask);
    expect([masks.length, new Set(masks.map(({ digest }) => digest)).size, leaks]).toEqual([7, 1, false]);
    expect(printed).toEqual([[expect.stringContaining(thrown.digest), error]]);
  },
);

test("so are Errors of other kinds, while a registered one arrives whole", async () => {
  const others = [
    new DOMException("SECRET"),
    new AggregateError([], "SECRET"),
    runInNewContext('new Error("SECRET")'),
    Object.assign(Object.create(Error.prototype), { message: "SECRET" }),
  ];
  const { copy, leaks } = await arrived([new NotFound("no order", { cause: "SECRET" }), ...others]);
  const [whole, ...masks] = copy;
  [whole.cause, ...masks].forEach(expectMask);
  expect([whole.constructor, whole.message, leaks]).toEqual([NotFound, "no order", false]);
});

test.each([
  ["at once", (answer) => answer],
  ["later", (answer) => async (error) => answer(await error)],
])("onError answers for data %s, and nothing in its answer is masked", async (_, timed) => {
  const answers = [null, "sorry", { kind: "busy" }, new RangeError("outer", { cause: new Error("inner") })];
  const errors = [...answers, undefined].map((answer) => Object.assign(secret(), { answer }));
  const onError = vi.fn(timed(({ answer }) => answer));
  const value = { errors, again: each(errors[1]), known: new NotFound("no", { cause: errors[2] }), changed: 1 };
  const arriving = arrived(value, { onError });
  value.changed = 2;
  const { copy, leaks } = await arriving;
  expectMask(copy.errors.pop());
  expect(copy.errors).toEqual(answers);
  expect([copy.errors[3].cause.message, await drain(copy.again), copy.changed]).toEqual(["inner", ["sorry"], 1]);
  expect(copy.known.cause).toBe(copy.errors[2]);
  expect([onError.mock.calls.length, printed, leaks]).toEqual([5, [], false]);
});

test("an onError that returns its argument sends Errors as they are", async () => {
  const job = { id: 1 };
  job.error = new TypeError("failed", { cause: new Error("why", { cause: job }) });
  const { copy } = await arrived(job, { onError: (error) => error });
  expect([copy.error.constructor, copy.error.cause.message]).toEqual([TypeError, "why"]);
  expect(copy.error.cause.cause).toBe(copy);
});

test.each([() => JSON.parse("SECRET"), async () => JSON.parse("SECRET"), async () => () => {}])(
  "data is masked if onError fails (%#)",
  async (onError) => {
    const { copy, leaks } = await arrived([secret()], { onError });
    expectMask(copy[0]);
    expect([leaks, printed.length]).toEqual([false, 1]);
  },
);

test("a Proxy of an Error is masked, and not shown to onUncloneable", async () => {
  const proxy = () => new Proxy(secret(), {});
  const holder = () => Object.assign(new NotFound("m"), { inner: proxy(), nested: [proxy()] });
  const options = { types, onUncloneable: (value) => String(value) };
  const bytes = Buffer.concat(await drain(serializeLive([proxy(), holder(), Symbol("asked")], options)));
  const [bare, { inner, nested }, asked] = await deserializeLive(each(bytes), { types });
  for (const mask of [bare, inner, nested[0]]) expectMask(mask);
  expect([asked, bytes.includes("SECRET")]).toEqual(["Symbol(asked)", false]);
  const { error, leaks } = await thrownBy(Promise.reject(holder()), options);
  expect([error.status, leaks]).toEqual([404, false]);
});
