/** About 300 bytes when encoded. */
export function message(id: number): object {
  return {
    id,
    type: "job.completed",
    queue: "thumbnails",
    attempt: 2,
    ok: true,
    startedAt: 1766661234567,
    worker: { host: "worker-17.internal", pid: 48213 },
    tags: ["image", "resize"],
    result: { url: "https://cdn.example.org/t/9f2c41d7.webp", width: 640 },
  };
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** A seeded generator of numbers in [0, 1). */
export function seeded(seed: number): () => number {
  let state = seed;
  return (): number => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Gives every string and object the form that parsed data has, rather than that of the code that built it. */
export function parsed<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}
