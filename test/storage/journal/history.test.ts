// Cursors against journals that were compacted, restored from a backup, or written by the last release.
import { copyFileSync, readdirSync, readlinkSync, writeFileSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { importRelease } from "../../../scripts/releases.ts";
import { openJournal, readEntries } from "../../../src/journal.ts";
import { readLog } from "../../../src/log.ts";
import { attempt } from "../../../src/values/properties.ts";
import { golden } from "../../support/bytes.mjs";
import { failure, tempPaths } from "../../support/files.mjs";
import { drain } from "../../support/iterables.mjs";

const newPath = tempPaths();
const release = await importRelease("journal");
const cursorsOf = async (path, read = readEntries) => (await drain(read(path))).map(({ cursor }) => cursor);
/** The notes after a cursor, with a `!` before each that follows a gap. */
const notesAfter = async (path, from) =>
  (await drain(readEntries(path, { from })))
    .map(({ entry, afterGap }) => `${afterGap ? "!" : ""}${entry.value}`)
    .join();

async function record(path, notes, keep, open = openJournal) {
  const journal = await open(path);
  for (const note of notes) await journal.note(note);
  if (keep !== undefined) await journal.compact(keep);
  await journal.close();
  return path;
}

test("a reader is told of a gap exactly if it has missed an entry, through later compactions too", async () => {
  const path = await record(newPath(), [..."abcde"]);
  const cursors = await cursorsOf(path, release.readEntries);
  await record(path, [], ({ value }) => value === "c");
  await record(path, ["f"], () => true);
  const reads = await Promise.all([undefined, ...cursors].map((cursor) => notesAfter(path, cursor)));
  expect(reads).toEqual(["!c,!f", "!c,!f", "c,!f", "!f", "!f", "f"]);
});

test("a journal that the last release has compacted keeps its cursors, and marks each gap that there may be", async () => {
  const path = await record(newPath(), [..."abc"], undefined, release.openJournal);
  const cursors = await cursorsOf(path, release.readEntries);
  await record(path, ["d"], ({ value }) => value !== "b", release.openJournal);
  expect(await Promise.all(cursors.map((cursor) => notesAfter(path, cursor)))).toEqual(["!c,d", "!c,d", "d"]);
});

describe.each([
  ["of the same size", (i) => `new ${i}`],
  ["that are longer", (i) => `a longer note ${i}`],
  ["that are shorter", (i) => `${i}`],
])("a journal that is restored, and gets other notes %s,", (_, noteOf) => {
  async function restored() {
    const [path, backup] = [await record(newPath(), ["kept"]), newPath()];
    copyFileSync(path, backup);
    const [kept, ...lost] = await cursorsOf(
      await record(
        path,
        [0, 1, 2, 3, 4].map((i) => `old ${i}`),
      ),
    );
    const follower = readEntries(path, { from: lost[3], follow: true });
    await follower.next();
    copyFileSync(backup, path);
    await record(path, [0, 1, 2, 3, 4].map(noteOf));
    return { path, kept, lost, follower };
  }

  test("refuses the cursors of the lost part, also for a follower and for keepAfter", async () => {
    const { path, kept, lost, follower } = await restored();
    expect((await failure(follower.next())).code).toBe("BAD_OFFSET");
    for (const keep of [undefined, () => true]) {
      await record(path, [], keep);
      for (const cursor of lost) expect((await failure(notesAfter(path, cursor))).code).toBe("BAD_OFFSET");
    }
    const journal = await openJournal(path);
    onTestFinished(() => journal.close());
    expect((await failure(journal.compact(() => false, { keepAfter: lost[2] }))).code).toBe("BAD_OFFSET");
    expect(await notesAfter(path, kept)).toBe([0, 1, 2, 3, 4].map(noteOf).join());
  });

  test("refuses them or marks the gap once those notes are compacted away", async () => {
    const { path, lost, follower } = await restored();
    await follower.return();
    await record(await record(path, [], () => false), ["last"]);
    for (const cursor of lost)
      expect(["!last", "BAD_OFFSET"]).toContain(await notesAfter(path, cursor).catch(({ code }) => code));
  });
});

test("an old journal refuses the cursor of another that has the same first record", async () => {
  const paths = [newPath(), newPath()];
  for (const path of paths) writeFileSync(path, golden("log-1/journal"));
  const cursor = (await cursorsOf(await record(paths[0], ["one", "two"]))).at(-1);
  for (const keep of [undefined, () => true])
    expect((await failure(notesAfter(await record(paths[1], ["three", "four"], keep), cursor))).code).toBe(
      "BAD_OFFSET",
    );
});

test("a callback may wait for a request that was made outside it, beside a compaction that fails", async () => {
  const journal = await openJournal(await record(newPath(), ["old"]));
  const compactions = [journal.compact(() => opening.then(() => null.fault)), journal.compact(() => false)];
  const opening = journal.openTurn("T", [{ id: "x" }]);
  expect((await Promise.allSettled(compactions)).map(({ status }) => status)).toEqual(["rejected", "fulfilled"]);
  expect(journal.replay().entries.map(({ type }) => type)).toEqual(["call", "placeholder"]);
  await journal.close();
});

test("what would not be stored or obeyed is refused", async () => {
  const journal = await openJournal(newPath());
  await expect(journal.openTurn("t", [{ id: "c", name: "bash" }])).rejects.toThrow(/field name.*put it in input/);
  await expect(journal.compact(() => false, { keepFrom: "" })).rejects.toThrow(TypeError);
  expect((await failure(journal.compact(() => false, { keepAfter: "12" }))).code).toBe("BAD_OFFSET");
  expect(journal.pending()).toEqual([]);
  await journal.close();
});

test.each([12, 30, 48])("a journal whose creation left %i zero bytes opens as new", async (length) => {
  const path = newPath();
  writeFileSync(path, Buffer.alloc(length));
  expect(await notesAfter(path)).toBe("");
  expect(await notesAfter(await record(path, ["first"]))).toBe("first");
});

test.skipIf(process.platform !== "linux")("a reader that is aborted and dropped holds no file", async () => {
  const path = await record(newPath(), [..."ab"]);
  const targetOf = (descriptor) => attempt(() => readlinkSync(`/proc/self/fd/${descriptor}`));
  const isOpen = () => readdirSync("/proc/self/fd").some((descriptor) => targetOf(descriptor) === path);
  await readEntries(path, { follow: true }).next();
  expect(isOpen()).toBe(false);
  const controller = new AbortController();
  await readLog(path, { signal: controller.signal }).next();
  expect(isOpen()).toBe(true);
  controller.abort();
  for (let turns = 0; turns < 1e5 && isOpen(); turns++) await nextTurn();
  expect(isOpen()).toBe(false);
});

test("a single pass gives every entry, though the journal is compacted under it", async () => {
  const path = await record(newPath(), []);
  const journal = await openJournal(path);
  await Promise.all(Array.from({ length: 2000 }, (_, i) => journal.note(i)));
  await journal.note("last");
  const values = [];
  for await (const { entry } of readEntries(path))
    if (values.push(entry.value) === 1) await journal.compact(() => false);
  await journal.close();
  expect(values.slice(0, 2000)).toEqual(Array.from({ length: 2000 }, (_, i) => i));
});

test("closing ends a wait in the callback of a compaction", async () => {
  const journal = await openJournal(newPath());
  await journal.openTurn("t", [{ id: "c" }]);
  const compacting = failure(journal.compact(async ({ turn }) => (await journal.wait(turn, "c")).kind !== "result"));
  await journal.close();
  expect((await compacting).code).toBe("CLOSED");
});

test("a field that a call inherits is refused like its own", async () => {
  class ToolCall {
    id = "c";
    get name() {
      return "bash";
    }
    run() {}
  }
  const journal = await openJournal(newPath());
  for (const call of [new ToolCall(), { __proto__: { name: "bash" }, id: "c" }])
    expect((await failure(journal.openTurn("t", [call]))).message).toContain("has the field name");
  await journal.close();
});
