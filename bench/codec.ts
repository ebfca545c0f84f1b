// Each `--suite` and each choice of `--data` is a process of its own. An engine tunes code to what it has seen, so the
// workloads that ran earlier in a process change the result, and by more for some contenders than for others.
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
import { importRelease } from "../scripts/releases.ts";
import { BEYOND_JSON_TYPES } from "./beyond-json.ts";
import { chart } from "./chart.ts";
import { PORTABLE_CONTENDERS } from "./contenders.ts";
import { Account } from "./generated-data.ts";
import { type Contender, compare } from "./measure.ts";
import { sink, TURN_MS } from "./paired.ts";
import { loadPublicData } from "./public-data.ts";
import { OURS, type Pair, sizeTable, speedTable } from "./report.ts";
import { type DataChoice, workloadsOf } from "./workloads.ts";

const { values: flags } = parseArgs({
  options: {
    suite: { type: "string", default: "rivals" },
    data: { type: "string", default: "public" },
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

function contender(
  name: string,
  { serialize, deserialize }: Pairing,
  writing?: object,
  reading?: core.DeserializeOptions,
): Contender {
  return { name, encode: (value) => serialize(value, writing), decode: (bytes) => deserialize(bytes, reading) };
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

const [ours, msgpackr, json, msgpackrMaps] = PORTABLE_CONTENDERS;
const native: Contender = {
  name: "v8",
  encode: (value) => v8.serialize(value),
  decode: (bytes) => v8.deserialize(bytes),
};
const twin: Contender = contender("twin", await load(".release/twin/index.js"));
const release: Contender = contender("release", await importRelease("index"));
const tree: Contender = {
  ...contender("tree", core, { tree: true }),
  takes: ({ name }) => name !== "tree-with-parents" && name !== "cyclic-graph",
};
const against = (...names: string[]): Pair[] => names.map((name) => [OURS, name]);

const SUITES: Record<string, () => Promise<[Contender[], Pair[]]>> = {
  rivals: async () => [
    [ours, twin, release, msgpackr, msgpackrMaps, native, json, tree],
    [...against("twin", "release", "msgpackr", "v8", "JSON"), ["tree", "msgpackr"]],
  ],
  rich: async () => {
    const { createCodec } = await importRelease<typeof rich>("rich");
    const types = { Account, ...BEYOND_JSON_TYPES };
    return [
      [
        contender(OURS, rich.createCodec({ types })),
        contender("twin", ((await load(".release/twin/rich.js")) as typeof rich).createCodec({ types })),
        contender("release", createCodec({ types })),
        msgpackr,
        msgpackrMaps,
        native,
        json,
        { ...contender("tree", rich.createCodec({ types, tree: true })), takes: tree.takes },
      ],
      [...against("twin", "release", "msgpackr", "v8"), ["tree", "msgpackr"]],
    ];
  },
  commonjs: async () => [
    [ours, twin, contender("CommonJS", createRequire(import.meta.url)("clonewire"))],
    [...against("twin"), ["CommonJS", OURS]],
  ],
  release: async () => [[ours, twin, release], against("twin", "release")],
  v8: async () => [
    [
      contender(OURS, ourV8),
      contender("twin", await load(".release/twin/v8.js")),
      contender("release", await importRelease("v8")),
      native,
    ],
    against("twin", "release", "v8"),
  ],
  clone: async () => [
    [copier(OURS, core.clone), copier("structuredClone", structuredClone)],
    against("structuredClone"),
  ],
  view: async () => [
    [contender(OURS, core, undefined, { binary: "view" }), native, msgpackr],
    against("v8", "msgpackr"),
  ],
  // Any module that exports `serialize` and `deserialize`, such as an earlier build.
  other: async () => [[ours, twin, contender("other", await load(flags.against as string))], against("twin", "other")],
};

const runtime: string = process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`;
const [contenders, pairs] = await SUITES[flags.against ? "other" : flags.suite]();
console.log(`${runtime}, ${cpus()[0].model}, msgpackr's native add-on ${isNativeAccelerationEnabled ? "on" : "off"}`);
const rows = compare(
  contenders,
  workloadsOf(loadPublicData(), flags.data as DataChoice),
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
