// What a cache held before it moved to clonewire.
import fc from "fast-check";
import { Packr } from "msgpackr";
import { expect, test } from "vitest";
import * as core from "../../src/index.ts";
import * as rich from "../../src/rich.ts";
import { thrown } from "../support/bytes.mjs";
import { each } from "../support/live.mjs";

const packrs = [{}, { useRecords: false }, { structures: [] }, { structuredClone: true, bundleStrings: true }].map(
  (options) => new Packr(options),
);
const values = [
  ...fc.sample(fc.jsonValue(), { seed: 4, numRuns: 150 }),
  ...Array.from({ length: 70 }, (_, i) => i - 35),
];

test("JSON and MessagePack are FOREIGN_FORMAT, as text and as bytes", async () => {
  const codes = new Set();
  for (const value of values) {
    const texts = [JSON.stringify(value), `\ufeff\r\n${JSON.stringify(value, null, 2)}\n`];
    const stored = [...texts.map((text) => Buffer.from(text)), ...packrs.map((packr) => packr.pack(value))];
    for (const text of texts) for (const { parse } of [core, rich]) codes.add(thrown(() => parse(text)).code);
    for (const bytes of stored) {
      codes.add(thrown(() => rich.deserialize(bytes)).code);
      codes.add(thrown(() => rich.parse(bytes.toString("base64"))).code);
      codes.add(await rich.deserializeAsync(bytes).catch(({ code }) => code));
      codes.add(await rich.deserializeFromStream(each(bytes)).catch(({ code }) => code));
      // These five numbers are also the first byte of one of the core's own payloads.
      if (![-1, 13, 14, 15, 16].includes(value)) codes.add(thrown(() => core.deserialize(bytes)).code);
    }
  }
  expect([...codes]).toEqual(["FOREIGN_FORMAT"]);
});

test.each([core, rich])("what a store gives by mistake is named, %#", ({ deserialize, parse }) => {
  expect(() => deserialize("text")).toThrow(/getBuffer/);
  for (const read of [deserialize, parse]) {
    expect(() => read(null)).toThrow(/not null: is the key missing/);
    expect(() => read(Promise.resolve())).toThrow(/await it/);
  }
});
