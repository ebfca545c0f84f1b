// What the writers of all formats hold to.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as core from "../../src/index.ts";
import * as rich from "../../src/rich.ts";
import * as v8 from "../../src/v8.ts";
import { expectSameBytes } from "../support/assertions.mjs";
import { thrown } from "../support/bytes.mjs";

const CODECS = [
  ["the core", core],
  ["rich mode", rich],
];

describe.each([...CODECS, ["V8's format", v8]])("in %s", (_, { serialize, deserialize }) => {
  test("each payload's resizable buffers may reserve 64 GiB", () => {
    const stores = Array.from({ length: 65 }, () => new ArrayBuffer(0, { maxByteLength: 2 ** 30 }));
    expect(thrown(() => serialize(stores))).toMatchObject({ code: "LIMIT", path: "value[64]" });
    for (let round = 0; round < 2; round++) expect(deserialize(serialize(stores.slice(1)))).toHaveLength(64);
  });

  test("an element that a getter adds past the end of a sparse array is missed", () => {
    const get = () => Object.assign(array, { 300: 1 }).length;
    const array = Object.defineProperty(new Array(200), 0, { get, enumerable: true });
    expect(deserialize(serialize(array))).toStrictEqual(Object.assign(new Array(200), { 0: 301 }));
  });
});

describe.each(CODECS)("serializeAsync in %s", (_, { serializeAsync, deserialize }) => {
  test("captures the last binary data at the call, though it waits for a Blob", async () => {
    const data = new Uint8Array(1e5).fill(1);
    const writing = serializeAsync([new Blob(["b"]), data]);
    data.fill(2);
    expectSameBytes(deserialize(await writing)[1], Buffer.alloc(1e5, 1));
  });

  test("reads no Blob if they exceed maxBytes together", async () => {
    const reading = vi.spyOn(Blob.prototype, "arrayBuffer");
    onTestFinished(() => reading.mockRestore());
    const blobs = [1, 2].map(() => new Blob(["x".repeat(600)]));
    await expect(serializeAsync(blobs, { maxBytes: 999 })).rejects.toMatchObject({ code: "LIMIT", path: "value[1]" });
    expect(reading).not.toHaveBeenCalled();
  });

  test("refuses a key that is not extractable, with its path", async () => {
    const key = await crypto.subtle.importKey("raw", new Uint8Array(16), "AES-GCM", false, ["encrypt"]);
    await expect(serializeAsync({ key })).rejects.toMatchObject({ code: "UNCLONEABLE", path: "value.key" });
  });
});
