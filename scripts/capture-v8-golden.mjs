// Run with the Node or Deno whose bytes are wanted. It does not load clonewire, and never replaces a file.
import { mkdirSync, writeFileSync } from "node:fs";
import { NATIVE, v8Cases } from "../test/support/v8-cases.mjs";

if (process.versions.bun !== undefined) throw new Error("run this script with Node or Deno");
const runtime = process.versions.deno ? `deno-${process.versions.deno}` : `node-${process.versions.node}`;
const captured = { origin: `Captured from node:v8 in ${runtime} by scripts/capture-v8-golden.mjs` };
for (const [views, { write }] of Object.entries(NATIVE)) {
  const names = Object.keys(v8Cases).filter((name) => views === "host" || /view|buffer/.test(name));
  captured[views] = Object.fromEntries(
    names.map((name) => [name, Buffer.from(write(v8Cases[name]())).toString("hex")]),
  );
}
mkdirSync("golden/v8", { recursive: true });
writeFileSync(`golden/v8/${runtime}.json`, `${JSON.stringify(captured, null, 2)}\n`, { flag: "wx" });
