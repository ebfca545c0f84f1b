// Looks for compact payloads that make the reader build far more than they hold. A mutation of a few bytes cannot show
// that, so each input here has some large objects, and then thousands of copies of a few random tokens that may use them.
import assert from "node:assert/strict";
import { seeded, times } from "../bench/generate.ts";
import { varintBytes } from "../src/bytes/varint.ts";
import { Compound, Tag } from "../src/formats/compact/tags.ts";
import { DecodeError } from "../src/index.ts";
import { deserialize } from "../src/rich.ts";
import { usedBytes } from "./target.ts";

/** What docs/api.md promises. The constant is for garbage that is yet to be collected. */
const BYTES_PER_BYTE = 100;
const ALLOWED_BYTES: number = 24 * 2 ** 20;
const REPEATS = 4000;
const LARGE = 40_000;

const varint = (value: number): number[] => [...varintBytes(value)];
const integer = (value: number): number[] => [Tag.Uint24, value & 0xff, (value >> 8) & 0xff, value >> 16];

function block(tokens: number[], text: string = ""): Buffer {
  const head = [tokens.length & 0xff, tokens.length >> 8];
  return Buffer.concat([Buffer.from([...head, ...tokens, ...varint(4 * text.length)]), Buffer.from(text)]);
}

/** The numbers of the large objects, which are the first members of a Set. */
enum Large {
  Store = 1,
  LongPair = 2,
  LongPairs = 3,
  ManyPairs = 4,
  Count = 5 + 4000,
}

const START: Buffer = Buffer.concat([
  Buffer.of(0xc1, 1),
  block([Tag.Set, Tag.Binary, 14, ...varint(LARGE), ...times(LARGE, () => 1)]),
  block([Tag.ShortArray + 2, Tag.ShortText + 1, Tag.Text, ...varint(LARGE)], "k".repeat(LARGE + 1)),
  block([Tag.ShortArray + 9, ...times(9, () => [Tag.Reference, Large.LongPair]).flat()]),
  block(
    [Tag.Array, ...varint(4000), ...times(4000, () => [Tag.ShortArray + 2, Tag.ShortText + 1, Tag.ShortText]).flat()],
    "k".repeat(4000),
  ),
]);

/** Some tokens, and how many objects they make. `first` is the number of the first of those. */
type Maker = (first: number) => [tokens: number[], objectCount: number];

function makerOf(below: (limit: number) => number, depth: number): Maker {
  const inner: Maker = depth === 0 ? () => [[Tag.Null], 0] : makerOf(below, depth - 1);
  const [large, size, type, kind] = [1 + below(4), [0, 1, 1000, LARGE][below(4)], below(4), below(15)];
  const around =
    (start: number[], end: number[] = []): Maker =>
    (first) => {
      const [tokens, objectCount] = inner(first + 1);
      return [[...start, ...tokens, ...end], objectCount + 1];
    };
  const view = [Tag.Compound, Compound.View, 4, 2, 1, ...integer(Math.max(size - 2, 0)), Tag.Reference, Large.Store];
  const rangeOn = (earlier: number, length: number): number[] =>
    [[Tag.Compound, Compound.Range, 6, kind], integer(length), Tag.Undefined, Tag.False, integer(earlier), 0].flat();
  const makers: Maker[] = [
    () => [[Tag.Reference, large], 0],
    () => [[Tag.Encoded, type, Tag.Reference, large], 1],
    () => [[Tag.Encoded, type, Tag.ShortArray + 1, Tag.Reference, large], 2],
    () => [rangeOn(Large.Store, size), 1],
    () => [view, 1],
    (first) => [[Tag.ShortArray + 2, ...view, ...rangeOn(first + 1, 0)], 3],
    around([Tag.Array, ...varint(size + 1), Tag.Holes, ...varint(size)]),
    around([Tag.Array, ...varint(size + 1)], [Tag.Holes, ...varint(size)]),
    around([Tag.Map, Tag.Null], [Tag.End]),
    around([Tag.Error, 0, Tag.ShortText], [Tag.End]),
    around([Tag.Traits, 2, Tag.Dictionary, 1, Tag.ShortText]),
  ];
  return makers[below(makers.length)];
}

function payloadOf(maker: Maker): Buffer {
  const [, objectCount] = maker(0);
  const copyAt = (i: number): number[] => maker(Large.Count + i * objectCount)[0];
  const blocks = times(REPEATS / 500, (n) => block(times(500, (i) => copyAt(500 * n + i)).flat()));
  return Buffer.concat([START, ...blocks, block([Tag.End])]);
}

/** Reads `count` such inputs, and returns how often each outcome came. It throws if one took too much memory. */
export function runAmplifications(seed: number, count: number): Record<string, number> {
  const random = seeded(seed);
  const outcomes: Record<string, number> = {};
  for (let i = 0; i < count; i++) {
    const payload = payloadOf(makerOf((limit) => Math.floor(random() * limit), 2));
    const before = usedBytes();
    let outcome = "ok";
    try {
      deserialize(payload);
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      outcome = error.code;
    }
    const tail = payload.subarray(-60).toString("hex");
    assert(usedBytes() - before < ALLOWED_BYTES + BYTES_PER_BYTE * payload.length, `too much memory for …${tail}`);
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  }
  return outcomes;
}
