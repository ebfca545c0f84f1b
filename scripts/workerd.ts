import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { bundled, ROOT, WORKERD } from "../test/support/programs.mjs";

const PROGRAM = `${ROOT}.runtimes/${WORKERD}/node_modules/.bin/workerd`;

/** If the worker exports a Durable Object class `Store`, it is bound as `env.STORE` and keeps its files in `folder/storage`. */
function configOf(date: string, hasStore: boolean): string {
  const store = `, durableObjectNamespaces = [(className = "Store", uniqueKey = "store", enableSql = true)],
    durableObjectStorage = (localDisk = "disk"), bindings = [(name = "STORE", durableObjectNamespace = "Store")]`;
  return `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (services = [
      (name = "disk", disk = (path = "storage", writable = true)),
      (name = "main", worker = (modules = [(name = "worker", esModule = embed "worker.js")],
        compatibilityDate = "${date}"${hasStore ? store : ""}))],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")]);`;
}

function prepare(folder: string, source: string, date: string): void {
  mkdirSync(`${folder}/storage`, { recursive: true });
  writeFileSync(`${folder}/worker.js`, bundled(source));
  writeFileSync(`${folder}/config.capnp`, configOf(date, source.includes("export class Store")));
}

/** Bundles `source` in the new `folder`, runs its `test` handler at a compatibility date, and returns all that workerd prints. */
export function runInWorkerd(folder: string, source: string, date: string): string {
  prepare(folder, source, date);
  const { stdout, stderr } = spawnSync(PROGRAM, ["test", "config.capnp"], { cwd: folder, encoding: "utf8" });
  return stdout + stderr;
}

/** Like `runInWorkerd`, but serves the `fetch` handler on a free port. */
export async function serveWithWorkerd(
  folder: string,
  source: string,
  date: string,
): Promise<{ url: string; stop(): void }> {
  prepare(folder, source, date);
  const server = spawn(PROGRAM, ["serve", "config.capnp", "--control-fd=1"], {
    cwd: folder,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [message] = await once(server.stdout, "data");
  return { url: `http://127.0.0.1:${JSON.parse(message).port}`, stop: () => void server.kill("SIGKILL") };
}
