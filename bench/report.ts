import { type Figures, geometricMean, type Results } from "./measure.ts";

export const OURS = "clonewire";

export const roundTrip = ({ encode, decode }: Figures): number => encode + decode;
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

export function rivalsIn(results: Results): string[] {
  return [...new Set(Object.values(results).flatMap(Object.keys))].filter((name) => name !== OURS);
}

/** How many times faster our round trip is, on each workload that `rival` ran. */
export function speedups(results: Results, rival: string): number[] {
  return Object.values(results).flatMap((row) => (row[rival] ? [roundTrip(row[rival]) / roundTrip(row[OURS])] : []));
}

export function speedTable(results: Results): string {
  const rivals = rivalsIn(results);
  const against = (ours: Figures, rival: Figures | undefined): string =>
    rival
      ? `${ratio(roundTrip(rival) / roundTrip(ours))} (${(rival.encode / ours.encode).toFixed(1)}, ${(rival.decode / ours.decode).toFixed(1)})`
      : "";
  const summary = (label: string, of: (values: number[]) => number): string[] => [
    label,
    "",
    "",
    "",
    ...rivals.map((rival) => ratio(of(speedups(results, rival)))),
  ];
  return table([
    ["Workload", "Encode µs", "Decode µs", "Spread", ...rivals],
    ...Object.entries(results).map(([name, row]) => [
      name,
      micros(row[OURS].encode),
      micros(row[OURS].decode),
      `±${Math.round(row[OURS].spread * 100)}%`,
      ...rivals.map((rival) => against(row[OURS], row[rival])),
    ]),
    summary("Geometric mean", geometricMean),
    summary("Worst", (values) => Math.min(...values)),
  ]);
}

export function sizeTable(results: Results): string {
  const rivals = rivalsIn(results);
  return table([
    ["Workload", "Bytes", ...rivals.map((rival) => `÷ ${rival}`)],
    ...Object.entries(results).map(([name, row]) => [
      name,
      row[OURS].bytes.toLocaleString("en"),
      ...rivals.map((rival) => (row[rival] ? ratio(row[OURS].bytes / row[rival].bytes) : "")),
    ]),
  ]);
}

/** Compares ratios to the rivals, not times, since the machine's speed differs between runs. */
export function changeTable(results: Results, saved: Results): string {
  const lead = (row: Results[string]): number =>
    geometricMean(rivalsIn({ row }).flatMap((rival) => speedups({ row }, rival)));
  const shared = Object.keys(results).filter((name) => name in saved);
  return table([
    ["Workload", "Lead, saved", "Lead, now", "Change"],
    ...shared.map((name) => [
      name,
      ...[lead(saved[name]), lead(results[name]), lead(results[name]) / lead(saved[name])].map(ratio),
    ]),
  ]);
}
