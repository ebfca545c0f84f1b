import Benchmark from "benchmark";
import type { Workload } from "./shapes.ts";

export interface Contender {
  name: string;
  encode(value: unknown): Uint8Array;
  decode(bytes: Uint8Array): unknown;
}

/** Seconds per call, and the encoded size. */
export interface Figures {
  encode: number;
  decode: number;
  bytes: number;
  /** Half the range of the rounds' round-trip times, as a share of their median. */
  spread: number;
}

/** By workload, then by contender. */
export type Results = Record<string, Record<string, Figures>>;

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** Seconds per call. The mean, so that garbage collection counts. */
export function time(action: () => unknown): number {
  const benchmark = new Benchmark(() => action(), { minSamples: 3, minTime: 0.02, maxTime: 0.001 }).run();
  if (benchmark.error) throw benchmark.error;
  return benchmark.stats.mean;
}

/** Each action's time in each round, with the actions taking turns. */
export function interleave(actions: (() => unknown)[], rounds: number): number[][] {
  const samples: number[][] = actions.map(() => []);
  for (let round = 0; round < rounds; round++) {
    actions.forEach((action, i) => {
      samples[i].push(time(action));
    });
  }
  return samples;
}

/** Every contender first sees every workload, selected or not, as in a program that sends many shapes. */
export function compare(
  contenders: Contender[],
  workloads: Workload[],
  filter: string,
  rounds: number,
  progress: (text: string) => void,
): Results {
  const eligible = ({ json }: Workload): Contender[] => contenders.filter(({ name }) => json || name !== "JSON");
  for (let pass = 0; pass < 30; pass++) {
    for (const workload of workloads)
      for (const { encode, decode } of eligible(workload)) decode(encode(workload.value));
  }
  const results: Results = {};
  for (const workload of workloads.filter(({ name }) => new RegExp(filter).test(name))) {
    progress(workload.name);
    const { value } = workload;
    const entrants = eligible(workload);
    // A copy in the contender's own type, since some return a view of memory that they reuse.
    const encoded = entrants.map(({ encode }) => Uint8Array.prototype.slice.call(encode(value)));
    const samples = interleave(
      entrants.flatMap(({ encode, decode }, i) => [() => encode(value), () => decode(encoded[i])]),
      rounds,
    );
    results[workload.name] = {};
    entrants.forEach(({ name }, i) => {
      const [encodes, decodes] = samples.slice(i * 2);
      const trips = encodes.map((seconds, round) => seconds + decodes[round]);
      const spread = (Math.max(...trips) - Math.min(...trips)) / 2 / median(trips);
      results[workload.name][name] = {
        encode: median(encodes),
        decode: median(decodes),
        bytes: encoded[i].length,
        spread,
      };
    });
  }
  return results;
}
