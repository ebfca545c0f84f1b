// Generated data of the kinds that programs hold and public JSON lacks.
import { message, parsed, seeded, times } from "./generate.ts";

export class Account {
  id: number;
  owner: string;
  balance: number;

  constructor(id: number) {
    this.id = id;
    this.owner = parsed(`owner-${id}`);
    this.balance = id * 1.25;
  }
}

const bytesOf = (list: number[]): Uint8Array => globalThis.Buffer?.from(list) ?? Uint8Array.from(list);

function linkParents(node: object, parent: object | null): object {
  const owner = "type" in node ? node : parent;
  for (const child of Object.values(node)) if (typeof child === "object" && child !== null) linkParents(child, owner);
  return "type" in node ? Object.assign(node, { parent }) : node;
}

/** Each group holds values by name. JSON can hold the first group, and the contenders do different work on the last. */
export type GeneratedData = Record<"json" | "others" | "apart", Record<string, unknown>>;

/** The words and phrases are drawn from public texts. */
export function generateData(english: string[], translations: string[][], syntaxTree: object): GeneratedData {
  const random = seeded(17);
  const below = (limit: number): number => Math.floor(random() * limit);
  const pick = <T>(list: T[]): T => list[below(list.length)];
  const words = english.join(" ").split(/\W+/);
  const phrase = (): string =>
    pick(pick(translations))
      .slice(0, 4 + below(24))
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
  const hex = (length: number): string => times(length, () => below(16).toString(16)).join("");
  const tree = (depth: number): object => ({ id: below(1e6), children: times(depth && 3, () => tree(depth - 1)) });
  const optional = (): object => Object.fromEntries(times(12, (i) => [`field${i}`, i]).filter(() => random() < 0.7));
  const owners = times(20, (id) => parsed({ id, name: `owner ${id}` }));
  return {
    json: {
      message: message(48151623),
      dictionary: Object.fromEntries(times(5000, (i) => [`${pick(words)}.${pick(words)}.${i}`, i])),
      records: times(1000, record),
      "float-pairs": times(5000, () => [random() * 360, random() * 180]),
      numbers: times(20000, () => random()),
      "uuid-list": times(3000, () => [8, 4, 4, 4, 12].map(hex).join("-")),
      "integer-keys": Object.fromEntries(times(2000, (i) => [i * 7, { stock: below(500), sold: below(90) }])),
      "small-integers": times(20000, () => below(1000)),
      "short-strings": times(8000, () => hex(1 + below(6))),
      "table-rows": times(1500, (i) => [i, hex(6), random(), i % 2 === 0, null]),
      "wide-rows": times(150, () => Object.fromEntries(times(60, (i) => [`column_${i}`, below(1e4)]))),
      "optional-keys": times(1000, optional),
      "nested-tree": tree(6),
      "linked-list": times(1000, Number).reduce<unknown>((next, id) => ({ id, next }), null),
      "tiny-message": { op: "ping", id: 7 },
    },
    others: {
      "tree-with-parents": linkParents(parsed(syntaxTree), null),
      "maps-and-sets": new Map(
        times(500, (i) => [
          parsed(`user:${i}`),
          { seen: new Date(i * 1e9), roles: new Set(times(4, () => pick(words))) },
        ]),
      ),
      "rows-with-buffers": times(500, (id) => ({
        id,
        name: parsed(`file-${id}`),
        hash: bytesOf(times(20, () => below(256))),
      })),
      "rows-with-dates": times(1500, (id) => ({ id, createdAt: new Date(id * 1e8), total: BigInt(below(1e9)) })),
      "class-instances": times(1500, (id) => new Account(id)),
      "shared-objects": times(2000, (id) => ({ id, owner: owners[below(20)] })),
      "typed-arrays": times(100, (id) => ({ id, samples: Float32Array.from(times(384, random)) })),
      "sparse-array": Object.assign([], Object.fromEntries(times(2000, (i) => [i * 3, i]))),
      "null-prototype": times(1000, (id) => Object.assign(Object.create(null), id % 2 ? { id } : {})),
    },
    // msgpackr writes no stack and captures a new one. It and V8 return a view of the input, where we copy.
    apart: {
      errors: times(10, (i) => ({ job: i, error: new TypeError(`job ${i} failed`) })),
      "errors-with-causes": times(
        10,
        (i) => new Error(`job ${i} failed`, { cause: new RangeError(`step ${i}`, { cause: i }) }),
      ),
      "buffer-1mb": { name: "frame", data: bytesOf(times(1 << 20, () => 7)) },
    },
  };
}
