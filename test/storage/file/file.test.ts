import assert from "node:assert";
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import v8 from "node:v8";
import { expect, onTestFinished, test, vi } from "vitest";
import { seeded } from "../../../bench/generate.ts";
import { load, save } from "../../../src/file.ts";
import * as core from "../../../src/index.ts";
import * as rich from "../../../src/rich.ts";
import { Draft } from "../../../src/storage/draft.ts";
import { dump, golden } from "../../support/bytes.mjs";
import { tempPaths } from "../../support/files.mjs";

const newPath = tempPaths();
function pathAlone() {
  const folder = newPath();
  mkdirSync(folder);
  return join(folder, "cache");
}
const rows = (length) => Array.from({ length }, (_, id) => ({ id, name: `row ${id}` }));

test("the golden files are read, and the plain one is written", async () => {
  const path = newPath();
  await save(path, true);
  expect(dump(readFileSync(path))).toBe(dump(golden("file-1/true")));
  for (const name of ["true", "compressed"]) {
    writeFileSync(path, golden(`file-1/${name}`));
    expect(await load(path)).toBe(true);
  }
});

test.each([false, true])("a value of many sections comes back, with compress: %s", async (compress) => {
  const [path, value, onProgress] = [
    newPath(),
    { rows: rows(9), text: "abc”".repeat(1e6), data: Buffer.alloc(5e6, "xyz") },
    vi.fn(),
  ];
  await save(path, value, { compress, onProgress });
  const { size, mode } = statSync(path);
  expect([size < 1e6, mode & 0o777, onProgress.mock.lastCall]).toEqual([compress, 0o600, [size]]);
  const copy = await load(path);
  expect([copy.rows, copy.text === value.text, copy.data.equals(value.data)]).toEqual([value.rows, true, true]);
});

test.each([false, true])(
  "every cut and flipped bit is an error, before any decode runs, with compress: %s",
  async (compress) => {
    class Cell {}
    const decode = vi.fn();
    const [path, types] = [newPath(), { Cell: { class: Cell, encode: () => 1, decode } }];
    await save(path, [new Cell(), "text"], { types, compress });
    const whole = readFileSync(path);
    for (let at = 0; at < whole.length; at++) {
      for (const bytes of [whole.subarray(0, at), Buffer.from(whole).fill(whole[at] ^ (1 << (at % 8)), at, at + 1)]) {
        writeFileSync(path, bytes);
        for (const options of [{ types }, { unknownTypes: "plain" }])
          await expect(load(path, options)).rejects.toBeInstanceOf(core.DecodeError);
      }
    }
    expect(decode).not.toHaveBeenCalled();
  },
);

test("a refused value or an abort leaves the old file, and no draft", async () => {
  const path = pathAlone();
  await save(path, "old");
  await expect(save(path, [Buffer.alloc(3e6), () => {}])).rejects.toMatchObject({ path: "value[1]" });
  const controller = new AbortController();
  await expect(
    save(path, Buffer.alloc(3e6), { signal: controller.signal, onProgress: () => controller.abort("stop") }),
  ).rejects.toBe("stop");
  expect([await load(path), readdirSync(dirname(path))]).toEqual(["old", ["cache"]]);
});

test("saves of one file take effect in the order of the calls, under any of its names", async () => {
  const [path, link] = [pathAlone(), newPath()];
  symlinkSync(path, link);
  const stopped = new AbortController();
  for (const names of [
    [path, link],
    [link, path],
    [link, relative(".", path)],
  ]) {
    const saves = [
      save(names[0], Buffer.alloc(3e6), { compress: true }),
      save(path, "aborted", { signal: stopped.signal }),
      save(names[1], names),
      save(path, () => {}),
    ];
    stopped.abort();
    const states = (await Promise.allSettled(saves)).map(({ status }) => status);
    expect(states).toEqual(["fulfilled", "rejected", "fulfilled", "rejected"]);
    expect([await load(path), readdirSync(dirname(path))]).toEqual([names, ["cache"]]);
  }
});

test("each save holds the state at its call, while a mutator keeps a sum constant", async () => {
  const random = seeded(36);
  const below = (limit) => Math.floor(random() * limit);
  const state = {
    done: new Set(),
    balances: new Float64Array(5000).fill(10),
    queue: rows(6000),
    pending: new Set(Array(1000).keys()),
    steps: 0,
  };
  function mutate() {
    const [from, to] = below(2) ? [state.pending, state.done] : [state.done, state.pending];
    for (const job of [...from].slice(0, 40)) from.delete(job) && to.add(job);
    state.balances[below(5000)]--;
    state.balances[below(5000)]++;
    state.queue.push(state.queue.shift());
    state.steps++;
  }
  // The mutator takes a step after each call, at each turn of the event loop, and whenever a section is written.
  let timer = setImmediate(function again() {
    mutate();
    timer = setImmediate(again);
  });
  onTestFinished(() => clearImmediate(timer));
  for (let round = 0; round < 4; round++) {
    const saves = [false, true].map((compress) => {
      const [path, expected] = [newPath(), structuredClone(state)];
      const saving = save(path, state, { compress, onProgress: mutate });
      mutate();
      return saving.then(async () => [await load(path), expected]);
    });
    for (const [copy, expected] of await Promise.all(saves)) {
      expect([copy.done.size + copy.pending.size, copy.balances.reduce((a, b) => a + b)]).toEqual([1000, 50_000]);
      assert.deepStrictEqual(copy, expected);
      expect(state.steps).toBeGreaterThan(copy.steps + 2);
    }
  }
});

test("a path means what it means to the system", async () => {
  const folder = dirname(pathAlone());
  const at = (name) => `${folder}/${name}`;
  mkdirSync(at("rel/v1"), { recursive: true });
  writeFileSync(at("data"), "untouched");
  const links = { current: "rel/v1", l: "current/../data", self: "missing/../self", loop: "loop", toFolder: "none/" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, at(name));
  await save(at("l"), 1);
  await save(at("current/../other"), 2);
  expect([await load(at("rel/data")), await load(at("rel/other"))]).toEqual([1, 2]);
  for (const name of ["self", "loop", "new/", "new/.", "data/", "data/.", "toFolder", "missing/../x"])
    await expect(save(at(name), 3), name).rejects.toMatchObject({ code: expect.stringMatching(/^E/) });
  expect(readFileSync(at("data"), "utf8")).toBe("untouched");
  expect(readdirSync(folder).sort()).toEqual([...Object.keys(links), "data", "rel"].sort());
});

test("an old draft is swept only if its writer may be gone", async () => {
  const path = pathAlone();
  const foreign = join(dirname(path), ".clonewire-draft-othermachine-1-1-a");
  const draft = await Draft.create(path, 0o600);
  writeFileSync(foreign, "");
  for (const name of readdirSync(dirname(path))) utimesSync(join(dirname(path), name), 0, 0);
  await save(`${path}-2`, 1);
  await draft.finish();
  await draft.replaceTarget();
  expect(readdirSync(dirname(path))).toEqual(["cache", "cache-2"]);
});

test("a symbolic link stays one, even to nothing yet, and a file keeps its mode", async () => {
  const [path, link] = [pathAlone(), newPath()];
  symlinkSync(path, link);
  await save(link, 1, { mode: 0o664 });
  expect(statSync(path).mode & 0o777).toBe(0o664);
  chmodSync(path, 0o640);
  await save(link, 2);
  expect([lstatSync(link).isSymbolicLink(), statSync(path).mode & 0o777, await load(path)]).toEqual([true, 0o640, 2]);
});

test.each([core, rich, v8])("a file with one payload is loaded (%#)", async ({ serialize }) => {
  const path = newPath();
  writeFileSync(path, serialize(new Map([[1n, rows(3)]])));
  expect(await load(path)).toEqual(new Map([[1n, rows(3)]]));
});
