// Generated data of the kinds that programs hold and public JSON lacks.
import { parsed, seeded, times } from "./generate.ts";

class Account {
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

/** By name. `json` are those that JSON can hold. */
export function generatedKinds(): { json: Record<string, unknown>; others: Record<string, unknown> } {
  const random = seeded(17);
  const below = (limit: number): number => Math.floor(random() * limit);
  const hex = (length: number): string => times(length, () => below(16).toString(16)).join("");
  const tree = (depth: number): object => ({ id: below(1e6), children: times(depth && 3, () => tree(depth - 1)) });
  const optional = (): object => Object.fromEntries(times(12, (i) => [`field${i}`, i]).filter(() => random() < 0.7));
  const owners = times(20, (id) => parsed({ id, name: `owner ${id}` }));
  return {
    json: {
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
  };
}
