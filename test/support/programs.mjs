import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { buildSync } from "esbuild";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const BUN = `${ROOT}node_modules/.bin/bun`;
export const child = (name) => `${ROOT}test/children/${name}.mjs`;

/** What `npm run test:runtimes` installs from npm. */
export const EXTRA_RUNTIMES = ["bun@1.3.14", "bun@1.5.0", "node@20.15.0", "node@22.23.3", "node@26.10.0", "deno@2.9.6"];

export const WORKERD = "workerd@1.20261211.1";

const extra = (process.env.ALL_RUNTIMES ? EXTRA_RUNTIMES : []).map((name) => ({
  name,
  path: `${ROOT}.runtimes/${name}/node_modules/.bin/${name.split("@")[0]}`,
}));

export const RUNTIMES = [
  { name: `node@${process.versions.node}`, path: process.execPath },
  { name: "bun@1.4.4", path: BUN },
  ...extra,
];
export const NODES = RUNTIMES.filter(({ name }) => name.startsWith("node"));
export const BUNS = RUNTIMES.filter(({ name }) => name.startsWith("bun"));

/** One module for a browser or workerd, of `source` and all that it imports. */
export function bundled(source) {
  const stdin = { contents: source, resolveDir: ROOT };
  return buildSync({ stdin, bundle: true, format: "esm", write: false, logLevel: "error" }).outputFiles[0].text;
}

/** Runs one of `test/children` and returns the JSON it prints. */
export async function report(path, name, ...args) {
  const flags = path.endsWith("deno")
    ? ["run", "--allow-read", "--allow-env", "--allow-run=echo,head", "--allow-net=127.0.0.1", "--no-lock"]
    : [];
  const { stdout } = await promisify(execFile)(path, [...flags, child(name), ...args], {
    timeout: 60_000,
    maxBuffer: 1e8,
  });
  return JSON.parse(stdout);
}
