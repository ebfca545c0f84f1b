import { KeyObject } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import * as core from "../../src/index.ts";
import { openJournal } from "../../src/journal.ts";
import { openLog } from "../../src/log.ts";
import { wrapPort } from "../../src/port.ts";
import * as rich from "../../src/rich.ts";
import { DeserializeStream, SerializeStream } from "../../src/stream.ts";
import * as v8 from "../../src/v8.ts";
import { golden, thrown } from "../support/bytes.mjs";
import { tempPaths } from "../support/files.mjs";
import { graphs } from "../support/graphs.mjs";
import { snapshot } from "../support/snapshot.mjs";

const newPath = tempPaths();

describe.each([
  ["the core", core],
  ["rich mode", rich],
  ["a rich codec", rich.createCodec()],
  ["V8's format", v8],
])("deserializeFrom in %s", (_, { serialize, deserialize, deserializeFrom }) => {
  test("reads payloads that lie end to end, before any other bytes", () => {
    const property = fc.property(
      fc.array(graphs({ causes: true }), { maxLength: 4 }),
      fc.constantFrom("", "\0\0", "C", "CWA!"),
      (values, rest) => {
        const payloads = values.map((value) => serialize(value));
        const input = Buffer.concat([Buffer.of(9), ...payloads, Buffer.from(rest)]);
        let offset = 1;
        for (const bytes of payloads) {
          const { value, end } = deserializeFrom(input, offset);
          expect([snapshot(value), end]).toEqual([snapshot(deserialize(bytes)), offset + bytes.length]);
          offset = end;
        }
      },
    );
    fc.assert(property, { seed: 19, numRuns: 60 });
  });

  test("reads long and sparse arrays from shared memory", () => {
    const value = [
      Array.from({ length: 20_000 }, (_, i) => `€${i}`),
      Object.assign(new Array(30_000), { 0: 1, 1: 2, 9000: 3 }),
      new Array(50_000),
    ];
    const input = new Uint8Array(new SharedArrayBuffer(1e6));
    input.set(serialize(value));
    expect(deserializeFrom(input).value).toStrictEqual(value);
  });

  test("holds maxBytes against the payload alone, and counts offsets from the start of the input", () => {
    const bytes = serialize(["x".repeat(99)]);
    const input = Buffer.concat([Buffer.alloc(7), bytes, Buffer.alloc(999)]);
    expect(deserializeFrom(input, 7, { maxBytes: bytes.length }).end).toBe(7 + bytes.length);
    for (const maxBytes of [bytes.length - 1, 20])
      expect(thrown(() => deserializeFrom(input, 7, { maxBytes }))).toMatchObject({ code: "LIMIT", offset: 7 });
    const { offset } = thrown(() => deserialize(bytes.subarray(0, 50)));
    expect(thrown(() => deserializeFrom(input.subarray(0, 57), 7))).toMatchObject({
      code: "TRUNCATED",
      offset: 7 + offset,
    });
    expect(thrown(() => deserializeFrom(input, input.length)).code).toBe("TRUNCATED");
    expect(() => deserializeFrom(input, -1)).toThrow("offset must be");
  });
});

test.each([
  ["the core", core],
  ["rich mode", rich],
  ["V8's format", v8],
])("%s runs no setter that objects have come to inherit since the last payload", (_, { serialize, deserialize }) => {
  const value = [Object.fromEntries(Array.from({ length: 60 }, (_, i) => [`k${i}`, i])), { trap: 1 }];
  const [bytes, set] = [serialize(value), vi.fn()];
  deserialize(bytes);
  Object.defineProperty(Object.prototype, "trap", { set, configurable: true });
  try {
    expect(Object.entries(deserialize(bytes)[1])).toEqual([["trap", 1]]);
  } finally {
    delete Object.prototype.trap;
  }
  expect(set).not.toHaveBeenCalled();
});

test.each([
  ["the core", core],
  ["rich mode", rich],
])("deserializeAsync in %s captures a long input at the call, with its later keys", async (_, codec) => {
  const secrets = [1, 2].map((byte) => Buffer.alloc(16, byte));
  const keys = await Promise.all(
    secrets.map((raw) => crypto.subtle.importKey("raw", raw, "AES-GCM", true, ["encrypt"])),
  );
  const bytes = await codec.serializeAsync([keys, "x".repeat(5000)]);
  const reading = codec.deserializeAsync(bytes);
  bytes.fill(0);
  const [copies, text] = await reading;
  expect([copies.map((key) => KeyObject.from(key).export()), text]).toEqual([secrets, "x".repeat(5000)]);
});

test("an annex belongs to its payload, and so does every block", () => {
  const bytes = golden("annex-1/error-code");
  const input = Buffer.concat([bytes, bytes]);
  expect(rich.deserializeFrom(input, bytes.length)).toMatchObject({ value: { code: 1 }, end: input.length });
  const compact = rich.serialize("x".repeat(70_000));
  expect(rich.deserializeFrom(Buffer.concat([compact, compact])).end).toBe(compact.length);
  expect(thrown(() => rich.deserializeFrom(input, 0, { maxBytes: input.indexOf("CWAX") })).code).toBe("LIMIT");
  expect(thrown(() => rich.deserializeFrom(bytes.subarray(0, -1))).code).toBe("TRUNCATED");
});

test("it is the counterpart of serializeInto", () => {
  const target = new Uint8Array(99);
  const end = core.serializeInto(Buffer.of(1), target, 3);
  expect(core.deserializeFrom(target, 3)).toEqual({ value: Buffer.of(1), end });
});

test("Chromium's header is part of its payload", () => {
  const bytes = golden("chromium/indexeddb");
  expect(v8.deserializeFrom(Buffer.concat([bytes, bytes])).end).toBe(bytes.length);
});

test.each([{ maxVersion: 99 }, { tree: 1 }, { maxDepth: 0 }, { binary: "both" }])(
  "%o is refused when anything is opened",
  async (options) => {
    const { port1 } = new MessageChannel();
    const message = `${Object.keys(options)[0]} must be`;
    expect(() => new SerializeStream(options)).toThrow(message);
    expect(() => wrapPort(port1, options)).toThrow(message);
    // A journal ignores `binary`.
    for (const open of "binary" in options ? [openLog] : [openLog, openJournal])
      await expect(open(newPath(), { ...options, codec: core })).rejects.toThrow(message);
    if ("binary" in options || "maxDepth" in options) expect(() => new DeserializeStream(options)).toThrow(message);
    port1.close();
  },
);
