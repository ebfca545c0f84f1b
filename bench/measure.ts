import Benchmark from "benchmark";
import { lead, pairedRounds, sink, timeOf } from "./paired.ts";
import type { Workload } from "./workloads.ts";

export interface Contender {
  name: string;
  encode(value: unknown): Uint8Array;
  decode(bytes: Uint8Array): unknown;
  /** Whether it can run this workload. By default it can. */
  takes?(workload: Workload): boolean;
}

/** Milliseconds for all of a workload's values in each round, and the encoded size. */
export interface Figures {
  encode: number[];
  decode: number[];
  bytes: number;
}

export interface Row {
  name: string;
  standsApart: boolean;
  byContender: Record<string, Figures | undefined>;
  /** Seconds for the first contender's encoding and decoding, from Benchmark.js. */
  seconds: number[];
}

/** Seconds per call. The mean, so that garbage collection counts. */
export function time(action: () => unknown): number {
  const benchmark = new Benchmark(() => action(), { minSamples: 3, minTime: 0.02, maxTime: 0.001 }).run();
  if (benchmark.error) throw benchmark.error;
  return benchmark.stats.mean;
}

/**
 * How many times faster `ours` is than `theirs` on this row, or `undefined` if one of them did not run.
 * A rival that ran with several settings, named as in `msgpackr:maps`, counts with its best.
 */
export function leadIn(row: Row, ours: string, theirs: string, part?: "encode" | "decode"): number | undefined {
  const timesOf = (figures: Figures): number[] =>
    part ? figures[part] : figures.encode.map((time, round) => time + figures.decode[round]);
  const own = row.byContender[ours];
  const settings = Object.keys(row.byContender).filter((name) => name.split(":")[0] === theirs);
  if (own === undefined || settings.length === 0) return undefined;
  return Math.min(...settings.map((name) => lead(timesOf(own), timesOf(row.byContender[name] as Figures))));
}

const WARM_UP_MS = 8;

function forAll<T>(inputs: T[], action: (input: T) => unknown): () => void {
  return (): void => {
    for (const input of inputs) sink.value = action(input);
  };
}

/** Every contender first sees every workload, selected or not, as in a program that sends many shapes. */
export function compare(
  contenders: Contender[],
  workloads: Workload[],
  filter: string,
  rounds: number,
  progress: (text: string) => void,
  turnMs?: number,
): Row[] {
  const entrantsOf = (workload: Workload): Contender[] => contenders.filter(({ takes }) => takes?.(workload) ?? true);
  const warmUp = (workload: Workload): void => {
    for (const { encode, decode } of entrantsOf(workload)) {
      for (let spent = 0; spent < WARM_UP_MS; )
        spent += timeOf(() => workload.values.map((value) => decode(encode(value))), 1);
    }
  };
  for (let pass = 0; pass < 3; pass++) workloads.forEach(warmUp);
  return workloads
    .filter(({ name }) => new RegExp(filter).test(name))
    .map((workload) => {
      const { name, values, standsApart } = workload;
      progress(name);
      warmUp(workload);
      const entrants = entrantsOf(workload);
      // A copy in the contender's own type, since some return a view of memory that they reuse.
      const encoded = entrants.map(({ encode }) =>
        values.map((value) => Uint8Array.prototype.slice.call(encode(value))),
      );
      const actions = entrants.flatMap(({ encode, decode }, i) => [forAll(values, encode), forAll(encoded[i], decode)]);
      const samples = pairedRounds(actions, rounds, turnMs);
      const figures = entrants.map((entrant, i) => [
        entrant.name,
        {
          encode: samples[i * 2],
          decode: samples[i * 2 + 1],
          bytes: encoded[i].reduce((sum, { length }) => sum + length, 0),
        },
      ]);
      return { name, standsApart, byContender: Object.fromEntries(figures), seconds: actions.slice(0, 2).map(time) };
    });
}
