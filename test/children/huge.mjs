// Saves and loads a value that no single payload in memory could hold.
import { load, save } from "../../dist/file.js";

const [path, kind] = process.argv.slice(2);
const GIB = 2 ** 30;
if (kind.endsWith("bytes")) {
  // Memory that is never written to costs nothing, so only the copy is really there.
  const marked = (mark) => new Uint8Array(GIB).fill(mark, GIB - 1);
  await save(path, [1, 2, 3].map(marked), { immutable: kind === "immutable bytes" });
  console.log(JSON.stringify((await load(path)).map((bytes) => [bytes.length / GIB, bytes.at(-1)])));
} else {
  await (async () => {
    const list = Array.from({ length: 17_000_000 }, () => ({}));
    await save(path, [list, list[5], list.at(-1)]);
  })();
  const [list, early, late] = await load(path);
  console.log(JSON.stringify([list.length, early === list[5], late === list.at(-1)]));
}
