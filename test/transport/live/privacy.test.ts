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
