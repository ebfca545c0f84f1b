// Has a real Durable Object store values, and takes their bytes from its SQLite file with Bun. It does not load clonewire.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BUN, WORKERD } from "../test/support/programs.mjs";
import { addGolden } from "./golden-file.ts";
import { runInWorkerd } from "./workerd.ts";

const WORKER = `
  const fixed = (error) => Object.defineProperty(error, "stack", { value: "the stack" });
  const shared = fixed(Object.assign(new TypeError("bad", { cause: new Uint8Array([1]) }), { code: 7 }));
  const values = () => ({
    "type-error": shared,
    errors: { all: fixed(new AggregateError([shared], "all")), shared, named: fixed(Object.assign(new Error("€"), { name: "Custom" })) },
    "dom-exception": [fixed(new DOMException("stopped", "AbortError")), 1],
    headers: new Headers({ a: "1", accept: "*/*" }),
    request: new Request("https://example.org/", { method: "POST" }),
    response: new Response(null, { status: 204 }),
  });
  export class Store {
    constructor(state) { this.state = state; }
    async fetch() { await this.state.storage.put(values()); return new Response(); }
  }
  export default { test: (_, { STORE }) => STORE.get(STORE.idFromName("a")).fetch("http://store/") };`;
const SELECT = `import { Database } from "bun:sqlite";
  console.log(JSON.stringify(new Database(process.argv[1]).query("select key, hex(value) from _cf_KV").values()));`;

const folder: string = mkdtempSync(join(tmpdir(), "clonewire-"));
console.log(runInWorkerd(folder, WORKER, "2026-12-01"));
const store: string = join(folder, "storage/store");
const file = readdirSync(store).find((name) => /^[\da-f]{64}\.sqlite$/.test(name)) as string;
const rows: [string, string][] = JSON.parse(execFileSync(BUN, ["-e", SELECT, join(store, file)], { encoding: "utf8" }));
rmSync(folder, { recursive: true });
const origin = `Captured from a Durable Object in ${WORKERD} by scripts/capture-workerd-golden.ts`;
for (const [name, hex] of rows) addGolden(`workerd/${name}`, origin, Buffer.from(hex, "hex"));
