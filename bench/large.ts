// Saving and loading a million rows with shared objects, and ten times as many. Each turn is a process of its own.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import v8 from "node:v8";
import { load, save } from "clonewire/file";
import { deserialize, serialize } from "clonewire/rich";
import { Packr } from "msgpackr";
import { times } from "./generate.ts";
import { median, shuffled } from "./paired.ts";
import { ratio, table } from "./report.ts";

interface Way {
  save(path: string, value: unknown): Promise<void>;
  load(path: string): Promise<unknown>;
}

/** The file is synced, as that of `save` is. */
const atOnce = (encode: (value: unknown) => Uint8Array, decode: (bytes: Buffer) => unknown): Way => ({
  save: (path, value) => writeFile(path, encode(value), { flush: true }),
  load: async (path) => decode(await readFile(path)),
});
const packr: Packr = new Packr({ structuredClone: true });
const WAYS: Record<string, Way> = {
  "serialize, writeFile": atOnce(serialize, deserialize),
  twin: atOnce(serialize, deserialize),
  "save, load": { save, load },
  "save as immutable, load": { save: (path, value) => save(path, value, { immutable: true }), load },
  "v8.serialize, writeFile": atOnce(v8.serialize, v8.deserialize),
  "msgpackr, writeFile": atOnce(
    (value) => packr.pack(value),
    (bytes) => packr.unpack(bytes),
  ),
};

/** Milliseconds in all, those of the longest stall, and the most MiB that were seen in use for bytes. */
type Figures = [total: number, stall: number, mebibytes: number];

async function measure(work: () => Promise<unknown>): Promise<Figures> {
  const start = performance.now();
  const before = process.memoryUsage().arrayBuffers;
  let [last, stall, bytes] = [start, 0, 0];
  function look(): void {
    stall = Math.max(stall, performance.now() - last);
    bytes = Math.max(bytes, process.memoryUsage().arrayBuffers - before);
    last = performance.now();
  }
  const timer = setInterval(look, 1);
  await work();
  look();
  clearInterval(timer);
  return [last - start, stall, bytes / 2 ** 20];
}

function rowsOf(count: number): unknown {
  const owners = times(1000, (id) => ({ id, name: `owner ${id}` }));
  return times(count, (id) => ({
    id,
    name: `row ${id}`,
    price: (id % 9999) / 100,
    isOpen: id % 3 === 0,
    owner: owners[id % 1000],
  }));
}

function compare(count: number, rounds: number): void {
  const folder = mkdtempSync(join(tmpdir(), "clonewire-"));
  const names = Object.keys(WAYS);
  const samples: Figures[][][] = names.map(() => [[], []]);
  for (let round = 0; round < rounds; round++) {
    for (const i of shuffled(names.length)) {
      for (const [part, step] of ["save", "load"].entries()) {
        const args = [
          ...process.execArgv,
          "--max-old-space-size=4000",
          process.argv[1],
          "--rows",
          `${count}`,
          names[i],
          step,
          join(folder, "file"),
        ];
        samples[i][part].push(JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" })));
      }
    }
  }
  rmSync(folder, { recursive: true });
  const figure = (i: number, part: number, which: number): number =>
    median(samples[i][part].map((figures) => figures[which]));
  const cells = (i: number, part: number): string[] => [
    figure(i, part, 0).toFixed(0),
    ratio(figure(i, part, 0) / figure(0, part, 0)),
    figure(i, part, 1).toFixed(0),
    figure(i, part, 2).toFixed(0),
  ];
  const titles = (step: string): string[] => [`${step} ms`, "÷ first", "Stall ms", "MiB"];
  console.log(
    `${table([[`${count.toLocaleString("en")} rows`, ...titles("Save"), ...titles("Load")], ...names.map((name, i) => [name, ...cells(i, 0), ...cells(i, 1)])])}\n`,
  );
}

const { values: flags, positionals } = parseArgs({ options: { rows: { type: "string" } }, allowPositionals: true });
const [name, step, path] = positionals;
if (name !== undefined) {
  const value = step === "save" ? rowsOf(Number(flags.rows)) : undefined;
  console.log(
    JSON.stringify(await measure(() => (step === "save" ? WAYS[name].save(path, value) : WAYS[name].load(path)))),
  );
} else
  for (const count of flags.rows === undefined ? [1e6, 1e7] : [Number(flags.rows)]) compare(count, count > 1e6 ? 1 : 5);
