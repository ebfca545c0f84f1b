// Single rows of the kinds that go into a cache, a queue or a broadcast. Each kind has several, so that no codec is timed
// on one value alone.

const COUNT = 16;
const NAMES: readonly string[] = ["Ada Byron", "Wei Zhang", "Noor Haddad", "José Peña", "Kim Lee", "Olu Adeyemi"];
const SYMBOLS: readonly string[] = ["BTC-USD", "ETH-USD", "AAPL", "MSFT"];
const START = Date.UTC(2026, 0, 1);

/** The strings are read from JSON, as a driver would make them, rather than left as the engine's ropes. */
const flat = (text: string): string => JSON.parse(JSON.stringify(text));
const hex = (seed: number, length: number): string =>
  flat(Array.from({ length }, (_, i) => (Math.imul(seed + 7, (i + 3) * 0x9e3779b1) >>> 28).toString(16)).join(""));

const MAKERS: Record<string, (i: number) => unknown> = {
  user: (i) => ({
    id: 90_000_000_000n + BigInt(i),
    name: NAMES[i % NAMES.length],
    email: flat(`user${i}@example.org`),
    active: i % 3 > 0,
    createdAt: new Date(START + i * 86_400_123),
  }),
  tick: (i) => ({
    symbol: SYMBOLS[i % SYMBOLS.length],
    bid: (6_412_000 + 37 * i) / 100,
    ask: (6_412_050 + 37 * i) / 100,
    volume: 1200 + i,
    time: START + 17 * i,
  }),
  job: (i) => ({
    id: hex(i, 32),
    queue: "mail",
    attempts: i % 4,
    runAt: new Date(START + 1001 * i),
    data: { to: flat(`user${i}@example.org`), template: "welcome", locale: "en" },
  }),
  order: (i) => ({
    id: 500_000 + i,
    status: i % 2 === 0 ? "paid" : "shipped",
    customer: { id: 700 + i, name: NAMES[i % NAMES.length] },
    lines: [0, 1, 2].map((n) => ({
      sku: flat(`A-${1000 + 7 * i + n}`),
      quantity: 1 + n,
      price: (999 + 250 * n) / 100,
    })),
    note: null,
  }),
  reading: (i) => ({ device: hex(i, 8), kind: "temp", value: 20 + Math.sin(i), battery: 100 - i, ok: true }),
  session: (i) => ({
    userId: 4000 + i,
    roles: ["reader", "editor"],
    csrf: hex(i, 24),
    expires: new Date(START + 3_600_001 * i),
    theme: "dark",
    lastPath: flat(`/projects/${i}/settings`),
  }),
};

export const ROW_KINDS: readonly string[] = Object.keys(MAKERS);

export function rowsOf(kind: string): unknown[] {
  return Array.from({ length: COUNT }, (_, i) => MAKERS[kind](i));
}
