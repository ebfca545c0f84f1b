// Runs in stock Bun: reads hex payloads from standard input, and writes its own for the shared sample.
import { readFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import { sampleGraphs } from "../support/graphs.mjs";
import { snapshot } from "../support/snapshot.mjs";

const read = JSON.parse(readFileSync(0, "utf8")).map((hex) => snapshot(deserialize(Buffer.from(hex, "hex"))));
const written = sampleGraphs().map((value) => [Buffer.from(serialize(value)).toString("hex"), snapshot(value)]);
console.log(JSON.stringify({ read, written }));
