/** Public data that the workloads are made from. */
export interface Sources {
  push: unknown;
  pullRequest: unknown;
  mime: unknown;
  atlas: unknown;
  syntax: object;
  english: string[];
  translations: string[][];
}

export interface Workload {
  name: string;
  value: unknown;
  /** Whether JSON can hold it. */
  json: boolean;
}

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

function linkParents(node: object, parent: object | null): object {
  const owner = "type" in node ? node : parent;
  for (const child of Object.values(node)) if (typeof child === "object" && child !== null) linkParents(child, owner);
  return "type" in node ? Object.assign(node, { parent }) : node;
}

export function workloadsFrom(sources: Sources): Workload[] {
  const random = seeded(14);
  const pick = <T>(list: T[]): T => list[Math.floor(random() * list.length)];
  const words = sources.english.join(" ").split(/\W+/);
  const phrase = (): string =>
    pick(pick(sources.translations))
      .slice(0, 4 + random() * 24)
      .toWellFormed();
  const record = (id: number): object => ({
    id,
    name: phrase(),
    city: phrase(),
    email: `${pick(words)}${id}@example.org`,
    status: pick(["active", "invited", "closed"]),
    score: random(),
    admin: random() < 0.1,
  });
  const json: Record<string, unknown> = {
    message: message(48151623),
    "webhook-push": sources.push,
    "webhook-pull-request": sources.pullRequest,
    "mime-db": sources.mime,
    "world-atlas": sources.atlas,
    "non-latin-text": sources.translations,
    prose: times(20, (i) => ({
      title: `Chapter ${i}`,
      body: times(50, () => pick(sources.english))
        .join(" ")
        .replaceAll("‐", "-"),
    })),
    dictionary: Object.fromEntries(times(5000, (i) => [`${pick(words)}.${pick(words)}.${i}`, i])),
    records: times(1000, record),
    "float-pairs": times(5000, () => [random() * 360, random() * 180]),
    numbers: times(20000, () => random()),
  };
  const others: Record<string, unknown> = {
    "syntax-tree": linkParents(parsed(sources.syntax), null),
    "maps-and-sets": new Map(
      times(500, (i) => [
        parsed(`user:${i}`),
        { seen: new Date(i * 1e9), roles: new Set(times(4, () => pick(words))) },
      ]),
    ),
    errors: times(10, (i) => ({ job: i, error: new TypeError(`job ${i} failed`) })),
    "errors-with-causes": times(
      10,
      (i) => new Error(`job ${i} failed`, { cause: new RangeError(`step ${i}`, { cause: i }) }),
    ),
    "buffer-1mb": { name: "frame", data: globalThis.Buffer?.alloc(1 << 20, 7) ?? new Uint8Array(1 << 20).fill(7) },
  };
  return [
    ...Object.entries(json).map(([name, value]): Workload => ({ name, value: parsed(value), json: true })),
    ...Object.entries(others).map(([name, value]): Workload => ({ name, value, json: false })),
  ];
}
