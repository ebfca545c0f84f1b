import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";
import { beforeAll, describe, expect, test } from "vitest";
import { installed, JEST } from "./support/extras.mjs";
import { tempPaths } from "./support/files.mjs";
import { ROOT } from "./support/programs.mjs";
import { startPostgres, startRedis } from "./support/servers.mjs";

const newPath = tempPaths();
const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(`${ROOT}docs`, { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const RECIPE_PACKAGES = [
  "keyv",
  "keyv5",
  "ws",
  "@trpc",
  "birpc",
  "comlink",
  "piscina",
  "ioredis",
  "bullmq",
  "pg",
  "hono",
  "@hono",
  "dayjs",
  "decimal.js",
];
const read = (path) => readFileSync(ROOT + path, "utf8");
const blocks = (text, language) =>
  Array.from(text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms")), (match) => match[1]);
const printedBy = (code) => Array.from(code.matchAll(/\/\/ => (.*)/g), (match) => `${match[1]}\n`).join("");
const env = {
  ...process.env,
  NO_COLOR: "1",
  FORCE_COLOR: undefined,
  PATH: `${dirname(process.execPath)}:${ROOT}node_modules/.bin:${installed(JEST)}/node_modules/.bin:${process.env.PATH}`,
};

beforeAll(async () => {
  const [redis, postgres] = await Promise.all([startRedis(), startPostgres()]);
  Object.assign(env, { REDIS_URL: redis.url, DATABASE_URL: postgres.url });
  return () => Promise.all([redis.stop(), postgres.stop()]);
}, 60_000);

describe.each(PAGES)("%s", (page) => {
  const text = read(page);
  const cwd = newPath();
  const run = (...command) =>
    execFileSync(command[0], command.slice(1), { cwd, env, encoding: "utf8", timeout: 30_000 });
  mkdirSync(join(cwd, "node_modules"), { recursive: true });
  symlinkSync(ROOT, join(cwd, "node_modules/clonewire"));
  for (const name of RECIPE_PACKAGES) symlinkSync(`${ROOT}node_modules/${name}`, join(cwd, "node_modules", name));

  // A block that starts with `// file:` is there for another to start. The rest print what their `// =>` comments say.
  const examples = blocks(text, "js").filter((code) => {
    const name = code.match(/^\/\/ file: (.*)/)?.[1];
    if (name) writeFileSync(join(cwd, name), code);
    return !name;
  });

  test.each(examples)("example %#", (code) => {
    writeFileSync(join(cwd, "example.mjs"), code);
    const expected = printedBy(code);
    expect(expected).not.toBe("");
    expect(run(code.match(/^\/\/ run with: (.*)/)?.[1] ?? "node", "example.mjs")).toBe(expected);
  });

  test.each(examples.filter((code) => code.includes('from "keyv"')))("example %# with Keyv 5", (code) => {
    writeFileSync(join(cwd, "example.mjs"), code.replace('from "keyv"', 'from "keyv5"'));
    expect(run("node", "example.mjs")).toBe(printedBy(code));
  });

  test.each(blocks(text, "console"))("command %#", (session) => {
    const [, command, output] = session.match(/^\$ (.*?)\n(.*)/s);
    expect(run("bash", "-c", `clonewire() { node "$0" "$@"; }; ${command}`, `${ROOT}dist/bin.js`)).toBe(output);
  });

  test("its links lead somewhere", () => {
    const broken = Array.from(text.matchAll(/\]\(([\w./-]+)(?:#([\w-]+))?\)/g)).filter(([, file, anchor]) => {
      const target = join(dirname(page), file);
      return (
        !existsSync(ROOT + target) ||
        (anchor && !new RegExp(`^#+ ${anchor.replaceAll("-", ".")}$`, "im").test(read(target)))
      );
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

test.each([
  ["README.md", "bench/fidelity.ts"],
  ["docs/fingerprints.md", "bench/fingerprint-cases.ts"],
  ["docs/live.md", "bench/live-cases.ts"],
])("the comparison in %s is what %s gives", (page, script) => {
  expect(read(page)).toContain(execFileSync("tsx", [script], { cwd: ROOT, env, encoding: "utf8" }));
});

test("npm start prints sizes and versions", () => {
  expect(execFileSync("tsx", ["examples/start.ts"], { cwd: ROOT, env, encoding: "utf8" })).toMatch(
    /bytes, version 14.*bytes, version 15/s,
  );
});

test("every export has a doc comment", () => {
  const entries = readdirSync(`${ROOT}src`)
    .filter((name) => name.endsWith(".ts") && name !== "bin.ts")
    .map((name) => `${ROOT}src/${name}`);
  const program = ts.createProgram(entries, { allowImportingTsExtensions: true, noEmit: true, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const exported = entries.flatMap((entry) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry))),
  );
  expect(exported.length).toBeGreaterThan(40);
  expect(
    exported
      .map((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol))
      .filter((symbol) => symbol.getDocumentationComment(checker).length === 0)
      .map(({ name }) => name),
  ).toEqual([]);
});
