import { leadIn, type Row } from "./measure.ts";
import { geometricMean, median } from "./paired.ts";

export const OURS = "clonewire";

export const ratio = (value: number): string => `${value.toFixed(2)}×`;
const micros = (seconds: number): string => (seconds * 1e6).toFixed(seconds < 1e-4 ? 1 : 0);

/** A Markdown table whose columns line up in a terminal. */
export function table(rows: string[][]): string {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => row[column].length)));
  const line = (row: string[]): string =>
    `| ${row.map((cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column]))).join(" | ")} |`;
  const rule = widths.map((width, column) => (column === 0 ? "-".repeat(width) : `${"-".repeat(width - 1)}:`));
  return [rows[0], rule, ...rows.slice(1)].map(line).join("\n");
}

/** Who is compared with whom: the first is so many times faster than the second. */
export type Pair = readonly [ours: string, theirs: string];

const titleOf = ([ours, theirs]: Pair): string => (ours === OURS ? theirs : `${ours} / ${theirs}`);
const cell = (value: number | undefined): string => (value === undefined ? "" : ratio(value));

/** With `part`, only encoding or decoding is compared. */
export function speedTable(rows: Row[], pairs: Pair[], part?: "encode" | "decode"): string {
  const counted = rows.filter(({ standsApart }) => !standsApart);
  const line = (row: Row): string[] => [
    row.name,
    ...row.seconds.map(micros),
    ...pairs.map((pair) => cell(leadIn(row, ...pair, part))),
  ];
  const summary = (label: string, of: (values: number[]) => number): string[] => [
    label,
    "",
    "",
    ...pairs
      .map((pair) => counted.flatMap((row) => leadIn(row, ...pair, part) ?? []))
      .map((leads) => (leads.length > 0 ? ratio(of(leads)) : "")),
  ];
  return table([
    ["Workload", "Encode µs", "Decode µs", ...pairs.map(titleOf)],
    ...counted.map(line),
    summary("Geometric mean", geometricMean),
    summary("Median", median),
    summary("Worst", (values) => Math.min(...values)),
    ...rows.filter(({ standsApart }) => standsApart).map(line),
  ]);
}

export function sizeTable(rows: Row[], rivals: string[]): string {
  const bytesOf = (row: Row, name: string): number => row.byContender[name]?.bytes ?? Number.NaN;
  const shareOf = (row: Row, rival: string): number => bytesOf(row, OURS) / bytesOf(row, rival);
  return table([
    ["Workload", "Bytes", ...rivals.map((rival) => `÷ ${rival}`)],
    ...rows.map((row) => [
      row.name,
      bytesOf(row, OURS).toLocaleString("en"),
      ...rivals.map((rival) => cell(shareOf(row, rival) || undefined)),
    ]),
    [
      "Geometric mean",
      "",
      ...rivals.map((rival) => cell(geometricMean(rows.flatMap((row) => shareOf(row, rival) || [])) || undefined)),
    ],
  ]);
}
