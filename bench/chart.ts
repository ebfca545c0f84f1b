import { leadIn, type Row } from "./measure.ts";
import { OURS, ratio } from "./report.ts";

const COLOURS: string[] = ["#0072b2", "#e69f00"];
const ROW = 30;
const TOP = 56;
const LEVEL_X = 420;
const DOUBLING_WIDTH = 90;

/** Bars on a logarithmic axis, so that twice as fast and half as fast are equally long. */
export function chart(rows: Row[], rivals: string[], title: string): string {
  const names = rows.map(({ name }) => name);
  const height = TOP + names.length * ROW + 10;
  const text = (x: number, y: number, content: string, attributes: string): string =>
    `<text x="${x.toFixed()}" y="${y}" ${attributes}>${content}</text>`;
  const bars = rivals.flatMap((rival, series) => [
    text(LEVEL_X - 110 + series * 130, 42, `■ against ${rival}`, `fill="${COLOURS[series]}"`),
    ...rows
      .map((each) => leadIn(each, OURS, rival) as number)
      .flatMap((speedup, row) => {
        const width = Math.log2(speedup) * DOUBLING_WIDTH;
        const y = TOP + row * ROW + series * 12;
        return [
          `<rect x="${(LEVEL_X + Math.min(width, 0)).toFixed()}" y="${y}" width="${Math.abs(width).toFixed()}" height="11" fill="${COLOURS[series]}"/>`,
          text(LEVEL_X + Math.max(width, 0) + 4, y + 10, ratio(speedup), 'font-size="10"'),
        ];
      }),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 ${height}" font-family="sans-serif" font-size="12">`,
    `<title>${title}</title><rect width="760" height="${height}" fill="#fff"/>`,
    text(10, 20, title, 'font-size="14"'),
    ...names.map((name, row) => text(10, TOP + row * ROW + 16, name, "")),
    ...bars,
    `<path d="M${LEVEL_X} ${TOP - 6}V${height - 8}" stroke="#333"/></svg>\n`,
  ].join("\n");
}
