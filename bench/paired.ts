// Ratios that repeat on a machine whose own speed drifts by 2× within seconds. Contenders take short turns in shuffled
// order, a ratio is formed inside each round, and the median round counts.

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** About this long for each action's turn. */
export const TURN_MS = 2;

/** Results are stored here, so that no engine can leave a call out. */
export const sink: { value: unknown } = { value: undefined };

/** Milliseconds for `repeats` calls. */
export function timeOf(action: () => unknown, repeats: number): number {
  const start = performance.now();
  for (let i = 0; i < repeats; i++) sink.value = action();
  return performance.now() - start;
}

export function shuffled(count: number): number[] {
  const keyed = Array.from({ length: count }, (_, index) => [Math.random(), index]);
  return keyed.sort((a, b) => a[0] - b[0]).map(([, index]) => index);
}

/** By action, the milliseconds per call in each round. */
export function pairedRounds(actions: (() => unknown)[], rounds: number, turnMs: number = TURN_MS): number[][] {
  const repeats = actions.map((action) => {
    let count = 1;
    while (timeOf(action, count) < turnMs / 2) count *= 2;
    return Math.ceil((turnMs * count) / Math.min(timeOf(action, count), timeOf(action, count)));
  });
  const samples: number[][] = actions.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const i of shuffled(actions.length)) samples[i].push(timeOf(actions[i], repeats[i]) / repeats[i]);
  }
  return samples;
}

/** How many times faster `ours` is than `theirs`, given the times of the same rounds. */
export function lead(ours: number[], theirs: number[]): number {
  return median(ours.map((time, round) => theirs[round] / time));
}
