import { readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import v8 from "node:v8";
import { isNativeAccelerationEnabled } from "msgpackr";
import { chart } from "./chart.ts";
import { PORTABLE_CONTENDERS } from "./contenders.ts";
import { type Contender, compare, type Results } from "./measure.ts";
import { changeTable, sizeTable, speedTable } from "./report.ts";
import { loadWorkloads } from "./workloads.ts";

const { values: flags } = parseArgs({
  options: {
    filter: { type: "string", default: "" },
    rounds: { type: "string", default: "7" },
    save: { type: "string" },
    compare: { type: "string" },
    chart: { type: "string" },
  },
});

const runtime: string = process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`;
const native: Contender = {
  name: process.versions.bun ? "Bun's own" : "v8",
  encode: (value) => v8.serialize(value),
  decode: (bytes) => v8.deserialize(bytes),
};

console.log(`${runtime}, ${cpus()[0].model}, msgpackr's native add-on ${isNativeAccelerationEnabled ? "on" : "off"}`);
const results: Results = compare(
  PORTABLE_CONTENDERS.toSpliced(2, 0, native),
  loadWorkloads(),
  flags.filter,
  Number(flags.rounds),
  (name) => process.stderr.write(`${name}… `),
);
console.log("\n\nRound trip (encode, decode); above 1 means clonewire is faster.\n");
console.log(`${speedTable(results)}\n\n${sizeTable(results)}`);
if (flags.compare) console.log(`\n${changeTable(results, JSON.parse(readFileSync(flags.compare, "utf8")))}`);
if (flags.save) writeFileSync(flags.save, JSON.stringify(results));
if (flags.chart) {
  writeFileSync(
    flags.chart,
    chart(
      results,
      ["msgpackr", native.name],
      `Round-trip speed of clonewire on ${runtime}; right of the line is faster`,
    ),
  );
}
