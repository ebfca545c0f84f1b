// Round trips of single rows, with and without `shapes`. Each kind is timed in a process that sees nothing else, which is
// where msgpackr is at its best.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import * as rich from "clonewire/rich";
import { Packr } from "msgpackr";
import { importRelease } from "../scripts/releases.ts";
import { geometricMean, lead, pairedRounds } from "./paired.ts";
import { ROW_KINDS, rowsOf } from "./rows.ts";

type Pair = Pick<rich.RichCodec, "serialize" | "deserialize">;
/** By contender, the milliseconds of each round and the mean size of a row. */
type Results = Record<string, { times: number[]; bytes: number }>;

const ROUNDS = 150;

function pairOf(packr: Packr): Pair {
  return { serialize: (value) => packr.pack(value) as never, deserialize: (bytes) => packr.unpack(bytes as never) };
}

async function measure(kind: string): Promise<Results> {
  const rows = rowsOf(kind);
  const twin: typeof rich = await import(new URL("../.release/twin/rich.js", import.meta.url).href);
  const contenders: Record<string, Pair> = {
    shapes: rich.createCodec({ shapes: rich.shapesOf(rows) }),
    plain: rich.createCodec(),
    twin: twin.createCodec(),
    release: (await importRelease<typeof rich>("rich")).createCodec(),
    structures: pairOf(new Packr({ structuredClone: true, structures: [] })),
    msgpackr: pairOf(new Packr({ structuredClone: true })),
  };
  const actions = Object.values(contenders).map(
    ({ serialize, deserialize }) =>
      (): unknown =>
        rows.map((row) => deserialize(serialize(row))),
  );
  pairedRounds(actions, ROUNDS / 3);
  const samples = pairedRounds(actions, ROUNDS);
  const bytesOf = ({ serialize }: Pair): number =>
    rows.reduce((sum: number, row) => sum + serialize(row).length, 0) / rows.length;
  return Object.fromEntries(
    Object.entries(contenders).map(([name, pair], i) => [name, { times: samples[i], bytes: bytesOf(pair) }]),
  );
}

function ratiosOf({ shapes, plain, twin, release, structures, msgpackr }: Results): Record<string, number> {
  return {
    "shapes ÷ release": lead(shapes.times, release.times),
    "÷ structures": lead(shapes.times, structures.times),
    "size ÷ structures": shapes.bytes / structures.bytes,
    "size ÷ release": shapes.bytes / release.bytes,
    "plain ÷ release": lead(plain.times, release.times),
    "÷ msgpackr": lead(plain.times, msgpackr.times),
    "÷ twin": lead(plain.times, twin.times),
  };
}

function report(): void {
  const args = [...process.execArgv, fileURLToPath(import.meta.url)];
  const table = new Map(
    ROW_KINDS.map((kind) => [kind, ratiosOf(JSON.parse(`${execFileSync(process.execPath, [...args, kind])}`))]),
  );
  const all = [...table.values()];
  const names = Object.keys(all[0]);
  table.set("mean", Object.fromEntries(names.map((name) => [name, geometricMean(all.map((row) => row[name]))])));
  console.log(["".padEnd(8), ...names].join("  "));
  for (const [kind, row] of table)
    console.log([kind.padEnd(8), ...names.map((name) => row[name].toFixed(2).padStart(name.length))].join("  "));
}

const [kind] = process.argv.slice(2);
if (kind === undefined) report();
else console.log(JSON.stringify(await measure(kind)));
