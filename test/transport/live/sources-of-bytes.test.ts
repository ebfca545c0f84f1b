// What `deserializeLive` does to the source that it is given.
import { buffer } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { deserializeLive, serializeLive } from "../../../src/live.ts";
import { each } from "../../support/live.mjs";

test("a failed Response gives its status even if its body has been read", async () => {
  const response = new Response("oops", { status: 500 });
  await response.text();
  await expect(deserializeLive(response)).rejects.toMatchObject({ code: "BAD_STATUS", status: 500 });
});

test("a call with bad options leaves the stream to its caller", async () => {
  const stream = serializeLive({ a: 1 });
  await expect(deserializeLive(stream, { types: { A: 1 } })).rejects.toThrow(TypeError);
  expect(await deserializeLive(stream)).toEqual({ a: 1 });
});

test("an iterable that is no Node stream is ended, but not destroyed", async () => {
  const source = Object.assign(each(await buffer(serializeLive(1))), { destroy: vi.fn() });
  const ending = vi.spyOn(source, "return");
  await deserializeLive(source);
  await vi.waitFor(() => expect(ending).toHaveBeenCalled(), { interval: 1 });
  expect(source.destroy).not.toHaveBeenCalled();
});
