// The speed of fingerprints beside that of other hashers, on the public data.
import { fingerprint } from "clonewire/fingerprint";
import objectHash from "object-hash";
import { hash as ohash } from "ohash";
import { geometricMean, lead, pairedRounds, timeOf } from "./paired.ts";
import { loadPublicData } from "./public-data.ts";
import { ratio, table } from "./report.ts";
import { workloadsOf } from "./workloads.ts";

const twin: { fingerprint: typeof fingerprint } = await import(
  new URL("../.release/twin/fingerprint.js", import.meta.url).href
);
const HASHERS: Record<string, (value: unknown) => string> = {
  clonewire: (value) => fingerprint(value),
  twin: (value) => twin.fingerprint(value),
  ohash,
  "object-hash": (value) => objectHash(value as object),
};

const workloads = workloadsOf(loadPublicData(), "public").map(({ name, values }) => ({
  name,
  actions: Object.values(HASHERS).map((hasher) => (): unknown => values.map(hasher)),
}));
for (const action of workloads.flatMap(({ actions }) => actions))
  for (let spent = 0; spent < 30; ) spent += timeOf(action, 1);
const rows = workloads.map(({ name, actions }) => {
  const [ours, ...others] = pairedRounds(actions, 9);
  return { name, leads: others.map((theirs) => lead(ours, theirs)) };
});
const summary = (label: string, of: (values: number[]) => number): string[] => [
  label,
  ...rows[0].leads.map((_, i) => ratio(of(rows.map(({ leads }) => leads[i])))),
];
console.log(
  table([
    ["Workload", ...Object.keys(HASHERS).slice(1)],
    ...rows.map(({ name, leads }) => [name, ...leads.map(ratio)]),
    summary("Geometric mean", geometricMean),
    summary("Worst", (values) => Math.min(...values)),
  ]),
);
