// Each `--suite` is a process of its own, so that no contender runs more code than the one it is compared with.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { cpus } from "node:os";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import v8 from "node:v8";
import * as core from "clonewire";
import * as rich from "clonewire/rich";
import * as ourV8 from "clonewire/v8";
import { isNativeAccelerationEnabled } from "msgpackr";
import { chart } from "./chart.ts";
import { PORTABLE_CONTENDERS } from "./contenders.ts";
import { type Contender, compare } from "./measure.ts";
import { sink, TURN_MS } from "./paired.ts";
import { OURS, type Pair, sizeTable, speedTable } from "./report.ts";
import type { Workload } from "./shapes.ts";
import { loadWorkloads } from "./workloads.ts";

const { values: flags } = parseArgs({
  options: {
    suite: { type: "string", default: "rivals" },
    filter: { type: "string", default: "" },
    rounds: { type: "string", default: "21" },
    turn: { type: "string", default: `${TURN_MS}` },
    against: { type: "string" },
    parts: { type: "boolean" },
    sizes: { type: "boolean" },
    chart: { type: "string" },
  },
});

type Pairing = Pick<typeof core, "serialize" | "deserialize">;

function contender(name: string, { serialize, deserialize }: Pairing, options?: core.CodecOptions): Contender {
  return { name, encode: (value) => serialize(value, options), decode: (bytes) => deserialize(bytes, options) };
}

const load = (path: string): Promise<Pairing> => import(pathToFileURL(resolve(path)).href);
const NO_BYTES = new Uint8Array(0);

/** A copy is all encoding. */
function copier(name: string, copy: (value: unknown) => unknown): Contender {
  const encode = (value: unknown): Uint8Array => {
    sink.value = copy(value);
    return NO_BYTES;
  };
  return { name, encode, decode: () => undefined };
}

function ifItRuns(entrant: Contender): Contender {
  const takes = ({ value }: Workload): boolean => {
    try {
      return entrant.decode(entrant.encode(value)) !== undefined;
    } catch {
      return false;
    }
  };
  const eligible = new Set(
    loadWorkloads().flatMap((workload) => (workload.json && takes(workload) ? workload.name : [])),
  );
  return { ...entrant, takes: ({ name }) => eligible.has(name) };
}

const [ours, msgpackr, json] = PORTABLE_CONTENDERS;
const native: Contender = {
  name: "v8",
  encode: (value) => v8.serialize(value),
  decode: (bytes) => v8.deserialize(bytes),
};
const twin: Contender = contender("twin", await load(".release/twin/index.js"));
const release: Contender = contender("release", await load(".release/first/index.js"));
const tree: Contender = { ...contender("tree", core, { tree: true }), takes: ({ name }) => name !== "syntax-tree" };
const against = (...names: string[]): Pair[] => names.map((name) => [OURS, name]);

const SUITES: Record<string, () => Promise<[Contender[], Pair[]]>> = {
  rivals: async () => [
    [ours, twin, release, msgpackr, native, json, tree],
    [...against("twin", "release", "msgpackr", "v8", "JSON"), ["tree", "release"], ["tree", "msgpackr"]],
  ],
  modes: async () => [
    [ours, twin, contender("rich", rich), contender("CommonJS", createRequire(import.meta.url)("clonewire"))],
    [...against("twin"), ["rich", OURS], ["CommonJS", OURS]],
  ],
  v8: async () => [[contender(OURS, ourV8), native], against("v8")],
  clone: async () => [
    [copier(OURS, core.clone), copier("structuredClone", structuredClone)],
    against("structuredClone"),
  ],
  view: async () => [[contender(OURS, core, { binary: "view" }), native, msgpackr], against("v8", "msgpackr")],
  // Any module that exports `serialize` and `deserialize`, such as an earlier build.
  other: async () => {
    const other = await load(flags.against as string);
    const otherTree = ifItRuns(contender("its tree", other, { tree: true }));
    return [
      [ours, twin, release, ifItRuns(contender("other", other)), tree, otherTree],
      [...against("twin", "release", "other"), ["tree", "its tree"]],
    ];
  },
};

const runtime: string = process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`;
const [contenders, pairs] = await SUITES[flags.against ? "other" : flags.suite]();
console.log(`${runtime}, ${cpus()[0].model}, msgpackr's native add-on ${isNativeAccelerationEnabled ? "on" : "off"}`);
const rows = compare(
  contenders,
  loadWorkloads(),
  flags.filter,
  Number(flags.rounds),
  () => process.stderr.write("."),
  Number(flags.turn),
);
console.log(`\n\nRound trip; above 1 means faster.\n\n${speedTable(rows, pairs)}`);
for (const part of flags.parts ? (["encode", "decode"] as const) : [])
  console.log(`\n${part}\n\n${speedTable(rows, pairs, part)}`);
if (flags.sizes) console.log(`\n${sizeTable(rows, ["msgpackr", "v8", "JSON"])}`);
if (flags.chart) {
  const title = `Round-trip speed of clonewire on ${runtime}; right of the line is faster`;
  writeFileSync(flags.chart, chart(rows, ["msgpackr", "v8"], title));
}
