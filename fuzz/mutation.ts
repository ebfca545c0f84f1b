import assert from "node:assert/strict";
import v8 from "node:v8";
import { seeded, times } from "../bench/generate.ts";
import { encode } from "../src/formats/bun/encode/payload.ts";
import { formatOf } from "../src/formats/codec.ts";
import { serialize } from "../src/index.ts";
import { RICH } from "../src/rich/codec.ts";
import { CompactFramer, frameOf } from "../src/transport/frames.ts";
import { golden, goldenNames, goldenV8 } from "../test/support/bytes.mjs";
import { outgoing } from "../test/support/exchange.mjs";
import { fuzz, PARSERS, prototypeState } from "./target.ts";

const MAX_SEED_BYTES = 2000;
/** The formats whose tags go past those of Bun. */
const TAG_LIMITS: Record<string, number> = { v8: 0x7f, compact: 0x100 };
/** Marks, lengths at the edges, and indices that make engines change how they store elements. */
const WORDS: number[] = [
  0, 1, 255, 256, 1000, 65535, 1e6, 3e7, 0x7fffffff, 0x80000000, 0x80000001, 0xfffffffd, 0xfffffffe, 0xffffffff,
];

/** What the fast lane is made for, which single golden values hardly show: recurring keys, runs of numbers and depth. */
const ROWS: unknown[] = [1, 3, 20].flatMap((count) => [
  times(count, (id) => ({ id, name: `n${id % 2}`, at: new Date(id), tags: new Set([id]), point: [id + 0.5, id] })),
  times(count * 2, (i) => i - 1),
  times(count, Number).reduce<unknown>((inner, id) => ({ id, inner: [inner, id] }), null),
]);

function goldenFiles(...folders: string[]): Uint8Array[] {
  const files: Uint8Array[] = folders.flatMap((folder) =>
    goldenNames(folder).map((name: string) => golden(`${folder}/${name}`)),
  );
  return files.filter(({ length }) => length <= MAX_SEED_BYTES);
}

/** Valid inputs, by parser. */
export function seeds(): Buffer[][] {
  const frames = outgoing().map((value: unknown) =>
    frameOf(encode(value instanceof Error ? value.message : value, {}), Buffer.alloc),
  );
  const stream = Buffer.concat([Uint8Array.of(1, 2, 0, 3, 0), ...frames]);
  const framer = new CompactFramer();
  const richFrames = ROWS.map((value) => framer.frame(formatOf({ codec: RICH }), value, Buffer.alloc));
  const byParser = [
    [...goldenFiles("v13", "v14", "v15", "v16"), ...ROWS.map((value) => serialize(value))],
    goldenFiles("annex-1", "annex-2"),
    goldenFiles("v14-host"),
    [stream, Buffer.concat(richFrames)],
    goldenFiles("log-1", "log-2", "log-3", "log-4"),
    [...goldenV8().map(({ bytes }: { bytes: Uint8Array }) => bytes), ...ROWS.map((value) => v8.serialize(value))],
    [...goldenFiles("compact-1", "compact-2"), ...ROWS.map((value) => RICH.serialize(value) as Uint8Array)],
  ];
  return byParser.map((files, parser) => files.map((bytes) => Buffer.concat([Uint8Array.of(parser), bytes])));
}

function mutate(input: Buffer, donor: Buffer, below: (limit: number) => number): Buffer {
  const at = 1 + below(input.length - 1);
  const from = 1 + below(donor.length - 1);
  const splice = (removed: number, ...pieces: Uint8Array[]): Buffer =>
    Buffer.concat([input.subarray(0, at), ...pieces, input.subarray(at + removed)]);
  switch (below(8)) {
    case 0:
      return splice(1, Uint8Array.of(input[at] ^ (1 << below(8))));
    case 1:
      return splice(1, Uint8Array.of(below(256)));
    case 2:
      // Mostly tags and small counts.
      return splice(1, Uint8Array.of(below(TAG_LIMITS[PARSERS[input[0]]] ?? 0x39)));
    case 3:
      return splice(4, new Uint8Array(Uint32Array.of(WORDS[below(WORDS.length)]).buffer));
    case 4:
      return splice(1 + below(16));
    case 5:
      return splice(below(8), donor.subarray(from, from + below(40)));
    case 6:
      return splice(input.length, donor.subarray(from));
    default:
      return splice(0, ...Array(below(30)).fill(input.subarray(at, at + below(30))));
  }
}

/** Runs `count` mutated inputs, and returns how often each parser gave each outcome. Inputs that decode breed on. */
export async function runMutations(
  seed: number,
  count: number,
  onInput?: (input: Buffer) => void,
  onlyParser?: string,
): Promise<Record<string, number>> {
  const random = seeded(seed);
  const below = (limit: number): number => Math.floor(random() * limit);
  const pick = <T>(list: T[]): T => list[below(list.length)];
  const pools = seeds();
  const bred: Buffer[][] = pools.map((pool) => [...pool]);
  const outcomes: Record<string, number> = {};
  const prototypes = prototypeState();
  for (let i = 0; i < count; i++) {
    const parser = onlyParser
      ? (PARSERS as readonly string[]).indexOf(onlyParser)
      : pick([0, 0, 0, 0, 1, 1, 2, 3, 4, 5, 5, 6, 6, 6, 6]);
    let input = pick(pick([pools, bred])[parser]);
    for (let n = 1 + below(3); n > 0; n--) input = mutate(input, pick(pools[pick([parser, 0])]), below);
    onInput?.(input);
    const outcome = await fuzz(input).catch((cause: unknown) =>
      Promise.reject(new Error(`fuzz finding: ${input.toString("hex")}`, { cause })),
    );
    const key = `${PARSERS[parser]} ${outcome}`;
    outcomes[key] = (outcomes[key] ?? 0) + 1;
    if (outcome === "ok" && input.length <= MAX_SEED_BYTES)
      bred[parser][Math.min(below(1000), bred[parser].length)] = input;
  }
  assert.equal(prototypeState(), prototypes);
  return outcomes;
}
