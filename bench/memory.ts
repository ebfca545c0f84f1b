// Growth of peak memory while a large Buffer is encoded after an Error and before a cause.
import v8 from "node:v8";
import { serialize } from "clonewire";
import { ratio, table } from "./report.ts";

const value: unknown[] = [new Error("first"), Buffer.alloc(256 * 2 ** 20, 1), new Error("last", { cause: 1 })];

/** Outputs stay alive, so that each contender starts from the peak of the one before. */
const outputs: Uint8Array[] = [];

function growth(encode: (value: unknown) => Uint8Array): string {
  const before = process.resourceUsage().maxRSS;
  const bytes = encode(value);
  outputs.push(bytes);
  return ratio(((process.resourceUsage().maxRSS - before) * 1024) / bytes.length);
}

console.log(
  table([
    ["Encoder", "Peak growth ÷ payload"],
    ["clonewire", growth(serialize)],
    ["v8", growth(v8.serialize)],
  ]),
);
