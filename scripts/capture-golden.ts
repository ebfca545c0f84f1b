// Run with the Bun whose bytes are wanted: `bun scripts/capture-golden.ts`. It does not load clonewire.
import { serialize } from "node:v8";
import { cases } from "../test/support/cases.mjs";
import { hostCases } from "../test/support/host-cases.mjs";
import { addGolden } from "./golden-file.ts";

if (process.versions.bun === undefined) throw new Error("run this script with Bun");
const version: number = serialize(0)[0];
const origin = `Captured from v8.serialize in Bun ${process.versions.bun} by scripts/capture-golden.ts`;
for (const [name, make] of Object.entries<() => unknown>(cases)) {
  addGolden(`v${version}/${name}`, origin, serialize(make()));
}
for (const [name, make] of version === 14 ? Object.entries<() => unknown>(hostCases) : []) {
  addGolden(`v14-host/${name}`, origin, serialize(await make()));
}
