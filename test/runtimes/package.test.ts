import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { beforeAll, describe, expect, test } from "vitest";
import { tempPaths } from "../support/files.mjs";
import { ROOT } from "../support/programs.mjs";

const newPath = tempPaths();
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
const tool = (name) => `${ROOT}node_modules/.bin/${name}`;
const [repository, packed] = [newPath(), newPath()];
const tarball = join(packed, `clonewire-${JSON.parse(readFileSync(`${ROOT}package.json`)).version}.tgz`);

const USE = `
  const error = await rich.deserialize(core.serialize(new Error("m", { cause: 1 })));
  const caught = (action) => Promise.resolve().then(action).catch((thrown) => thrown);
  const fromStream = await caught(() => ReadableStream.from([new Uint8Array(9)]).pipeThrough(new stream.DeserializeStream()).getReader().read());
  console.log(error.cause, (await caught(() => rich.serialize(Symbol()))) instanceof core.DataCloneError,
    fromStream instanceof core.DecodeError, log.LogError === journal.LogError, typeof ipc.spawnChannel, typeof port.wrapPort);`;
const ENTRIES = Object.entries({
  core: "",
  rich: "/rich",
  stream: "/stream",
  port: "/port",
  v8: "/v8",
  fingerprint: "/fingerprint",
  live: "/live",
  types: "/types",
  ipc: "/ipc",
  log: "/log",
  journal: "/journal",
});

const TYPED = `
  import { type DecodeErrorCode, serialize } from "clonewire";
  import { createCodec, customType } from "clonewire/rich";
  import { openJournal } from "clonewire/journal";
  import { openChannel } from "clonewire/ipc";
  import { wrapPort } from "clonewire/port";
  import { Socket } from "node:net";
  import { Worker } from "node:worker_threads";
  class Point { x = 1; }
  const codec = createCodec({ types: {
    Point,
    URL: { class: URL, encode: (url) => url.href, decode: (href: string) => new URL(href) },
    Params: customType({ class: URLSearchParams, encode: (params) => [...params], decode: (pairs) => new URLSearchParams(pairs) }),
  } });
  // @ts-expect-error decode must take what encode gives
  customType({ class: URL, encode: (url: URL) => url.href.length, decode: (href: string) => new URL(href) });
  // @ts-expect-error there is no version 12
  serialize(1, { maxVersion: 12 });
  export const code: DecodeErrorCode = "LIMIT";
  export const body = new Response(serialize(1));
  export const links = [openChannel(new Socket(), { codec }), wrapPort(new Worker("w")), wrapPort(new MessageChannel().port1), wrapPort(new BroadcastChannel("b"))];
  export const length = openJournal<string, Buffer>("j").then((journal) => journal.pending()[0].input.length);`;

// A repository of the working tree as it stands, so that neither install can lean on the checkout.
beforeAll(() => {
  for (const file of run(ROOT, "git", "ls-files", "--cached", "--others", "--exclude-standard").trim().split("\n")) {
    mkdirSync(dirname(join(repository, file)), { recursive: true });
    cpSync(ROOT + file, join(repository, file));
  }
  run(repository, "git", "init");
  run(repository, "git", "add", ".");
  run(repository, "git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "Test");
  mkdirSync(packed);
  cpSync(repository, packed, { recursive: true });
  cpSync(`${ROOT}dist`, join(packed, "dist"), { recursive: true });
  run(packed, "npm", "pkg", "delete", "scripts.prepare");
  run(packed, "npm", "pack");
}, 300_000);

test("publint and arethetypeswrong find nothing", () => {
  expect(run(packed, tool("publint"), "run", tarball, "--strict")).toContain("All good");
  expect(run(packed, tool("attw"), tarball, "--no-definitely-typed")).toContain("No problems found");
});

describe.each([
  ["a tarball", () => tarball],
  ["a git URL", () => `git+file://${repository}`],
])("installed from %s", (_, source) => {
  const app = newPath();
  const write = (name, text) => writeFileSync(join(app, name), text);
  const bundle = (contents) =>
    buildSync({
      stdin: { contents, resolveDir: app },
      bundle: true,
      minify: true,
      format: "esm",
      write: false,
      logLevel: "error",
    }).outputFiles[0].text;

  beforeAll(() => {
    mkdirSync(app);
    write("package.json", "{}");
    run(app, "npm", "install", "--no-audit", "--no-fund", source());
  }, 600_000);

  test("import and require work, with one set of error classes", () => {
    write("use.mjs", ENTRIES.map(([name, path]) => `import * as ${name} from "clonewire${path}";`).join("") + USE);
    write(
      "use.cjs",
      `${ENTRIES.map(([name, path]) => `const ${name} = require("clonewire${path}");`).join("")}(async () => {${USE}})();`,
    );
    for (const file of ["use.mjs", "use.cjs"])
      expect(run(app, process.execPath, file)).toBe("1 true true true function function\n");
  });

  test("the types work", () => {
    for (const file of ["typed.mts", "typed.cts"]) write(file, TYPED);
    const flags = [
      "--strict",
      "--noEmit",
      "--module",
      "node16",
      "--target",
      "es2022",
      "--typeRoots",
      `${ROOT}node_modules/@types`,
      "--types",
      "node",
    ];
    expect(run(app, tool("tsc"), ...flags, "typed.mts", "typed.cts")).toBe("");
  });

  test("the command works", () => {
    write("one.hex", "0e00000007");
    expect(run(app, "node_modules/.bin/clonewire", "show", "one.hex")).toBe("1\n");
  });

  test("it tree-shakes, and its portable entry points need neither node: nor eval", () => {
    expect(bundle('import "clonewire"; import { serialize } from "clonewire/rich";')).toBe("");
    expect(bundle('export { deserialize } from "clonewire";')).not.toMatch(/cannot clone|importKey/);
    expect(bundle('export { deserialize, deserializeFrom, parse } from "clonewire/rich";')).not.toMatch(
      /nesting exceeds \$|needs a create function/,
    );
    expect(bundle('export { deserialize } from "clonewire/v8";')).not.toMatch(
      /nesting exceeds \$|invalid Buffer envelope/,
    );
    expect(bundle('export * from "clonewire"; export * as rich from "clonewire/rich";')).not.toMatch(/Hash instance/);
    const portable = bundle(
      ENTRIES.slice(0, 6)
        .map(([name, path]) => `export * as ${name} from "clonewire${path}";`)
        .join(""),
    );
    expect(portable).not.toMatch(/\beval\b|\bFunction\(/);
  });
});
