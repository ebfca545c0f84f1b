import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import v8 from "node:v8";
import { expect, test, vi } from "vitest";
import { load, save } from "../../../src/file.ts";
import * as core from "../../../src/index.ts";
import * as rich from "../../../src/rich.ts";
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

test("saves at once leave one of them whole", async () => {
  const path = pathAlone();
  await Promise.all([1, 2, 3].map((byte) => save(path, Buffer.alloc(3e6, byte))));
  const copy = await load(path);
  expect([copy.equals(Buffer.alloc(3e6, copy[0])), readdirSync(dirname(path))]).toEqual([true, ["cache"]]);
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
