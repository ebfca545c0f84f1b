import { message, parsed, seeded, times } from "./generate.ts";
import { generatedKinds } from "./kinds.ts";

/** Public data that the workloads are made from. */
export interface Sources {
  push: unknown;
  pullRequest: unknown;
  mime: unknown;
  atlas: unknown;
  syntax: object;
  english: string[];
  translations: string[][];
  /** Used as they are, by name. */
  whole: Record<string, unknown>;
}

export interface Workload {
  name: string;
  value: unknown;
  /** Whether JSON can hold it. */
  json: boolean;
  /** Whether the contenders do different work on it, which keeps it out of the means. */
  standsApart: boolean;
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
  const kinds = generatedKinds();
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
    ...sources.whole,
    ...kinds.json,
  };
  const others: Record<string, unknown> = {
    "syntax-tree": linkParents(parsed(sources.syntax), null),
    "maps-and-sets": new Map(
      times(500, (i) => [
        parsed(`user:${i}`),
        { seen: new Date(i * 1e9), roles: new Set(times(4, () => pick(words))) },
      ]),
    ),
    ...kinds.others,
  };
  // msgpackr writes no stack and captures a new one, and it and V8 return a view of the input where we copy.
  const apart: Record<string, unknown> = {
    errors: times(10, (i) => ({ job: i, error: new TypeError(`job ${i} failed`) })),
    "errors-with-causes": times(
      10,
      (i) => new Error(`job ${i} failed`, { cause: new RangeError(`step ${i}`, { cause: i }) }),
    ),
    "buffer-1mb": { name: "frame", data: globalThis.Buffer?.alloc(1 << 20, 7) ?? new Uint8Array(1 << 20).fill(7) },
  };
  return [
    ...Object.entries(json).map(
      ([name, value]): Workload => ({ name, value: parsed(value), json: true, standsApart: false }),
    ),
    ...Object.entries(others).map(([name, value]): Workload => ({ name, value, json: false, standsApart: false })),
    ...Object.entries(apart).map(([name, value]): Workload => ({ name, value, json: false, standsApart: true })),
  ];
}
