import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { ROOT, WORKERD } from "../test/support/programs.mjs";

/** If the worker exports a Durable Object class `Store`, it is bound as `env.STORE` and keeps its files in `folder/storage`. */
function configOf(date: string, hasStore: boolean): string {
  const store = `, durableObjectNamespaces = [(className = "Store", uniqueKey = "store", enableSql = true)],
    durableObjectStorage = (localDisk = "disk"), bindings = [(name = "STORE", durableObjectNamespace = "Store")]`;
  return `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (services = [
      (name = "disk", disk = (path = "storage", writable = true)),
      (name = "main", worker = (modules = [(name = "worker", esModule = embed "worker.js")],
        compatibilityDate = "${date}"${hasStore ? store : ""}))]);`;
}

/** Bundles `source` in the new `folder`, runs its `test` handler at a compatibility date, and returns all that workerd prints. */
export function runInWorkerd(folder: string, source: string, date: string): string {
  mkdirSync(`${folder}/storage`, { recursive: true });
  buildSync({
    stdin: { contents: source, resolveDir: ROOT },
    bundle: true,
    format: "esm",
    logLevel: "error",
    outfile: `${folder}/worker.js`,
  });
  writeFileSync(`${folder}/config.capnp`, configOf(date, source.includes("export class Store")));
  const workerd = `${ROOT}.runtimes/${WORKERD}/node_modules/.bin/workerd`;
  const { stdout, stderr } = spawnSync(workerd, ["test", "config.capnp"], { cwd: folder, encoding: "utf8" });
  return stdout + stderr;
}
