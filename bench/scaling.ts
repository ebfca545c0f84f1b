// Time per element as the size grows: flat means linear.
import v8 from "node:v8";
import { deserialize, serialize } from "clonewire";
import { parsed, times } from "./generate.ts";
import { lead, median, pairedRounds } from "./paired.ts";
import { ratio, table } from "./report.ts";

function differingOnce(length: number): (count: number) => string[] {
  const variant = (i: number): string =>
    ("x".repeat(i % length) + String.fromCharCode(0x80 + i / length)).padEnd(length, "x");
  return (count: number): string[] => parsed(times(count, variant));
}

/** Name, smallest size, and how to build that many elements. */
const SHAPES: [string, number, (count: number) => unknown][] = [
  ["wide array of objects", 2000, (count) => times(count, (id) => ({ id }))],
  ["wide array of numbers", 2000, (count) => times(count, (i) => i + 0.5)],
  ["wide object", 2000, (count) => Object.fromEntries(times(count, (i) => [`key${i}`, i]))],
  ["deep", 2000, (count) => times(count, Number).reduce<unknown>((next) => ({ next }), null)],
  ["distinct strings", 2000, (count) => parsed(times(count, (i) => `string ${i}`))],
  ["1,000 characters, one differs", 200, differingOnce(1000)],
  ["20,000 characters, one differs", 20, differingOnce(20000)],
  [
    "Errors before the first cause",
    500,
    (count) => [...times(count, (i) => new Error(`e${i}`)), new Error("last", { cause: 1 })],
  ],
];

const rows: string[][] = [["Shape", "Elements", "ns each", "At 10×", "At 100×", "v8 at 100×"]];
for (const [name, smallest, make] of SHAPES) {
  process.stderr.write(`${name}… `);
  const counts = [smallest, smallest * 10, smallest * 100];
  const values = counts.map(make);
  const trips = values.map((value) => (): unknown => deserialize(serialize(value)));
  // V8's own serializer recurses, so it cannot do the deep shape.
  const native = name === "deep" ? [] : values.map((value) => (): unknown => v8.deserialize(v8.serialize(value)));
  const each = pairedRounds([...trips, ...native], 9).map((samples, i) => samples.map((time) => time / counts[i % 3]));
  const growth = [lead(each[0], each[1]), lead(each[0], each[2])].map(ratio);
  const nativeGrowth = native.length > 0 ? ratio(lead(each[3], each[5])) : "";
  rows.push([name, String(smallest), (median(each[0]) * 1e6).toFixed(), ...growth, nativeGrowth]);
}
console.log(`\n\n${table(rows)}`);
