import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import * as core from "../../../src/index.ts";
import { openJournal, readEntries } from "../../../src/journal.ts";
import { readRecords } from "../../../src/log.ts";
import { FileJournal } from "../../../src/storage/journal/journal.ts";
import { openToWrite } from "../../../src/storage/log/file.ts";
import { golden } from "../../support/bytes.mjs";
import { tempPaths } from "../../support/files.mjs";
import { drain } from "../../support/iterables.mjs";
import { sleep } from "../../support/live.mjs";
import { followerHasLooked } from "../follower.ts";

const newPath = tempPaths();
const nameOf = ({ entry }) => entry.value ?? `${entry.type} ${entry.id}`;
const namesIn = async (path, from) => (await drain(readEntries(path, { from }))).map(nameOf);

async function journalWith(notes, path = newPath()) {
  const journal = await openJournal(path);
  onTestFinished(() => journal.close());
  for (const note of notes) await journal.note(note);
  return { path, journal };
}

function follow(path) {
  const [controller, seen] = [new AbortController(), []];
  let onEntry = () => {};
  const done = (async () => {
    for await (const each of readEntries(path, { follow: true, signal: controller.signal })) {
      seen.push(nameOf(each));
      onEntry();
    }
  })();
  onTestFinished(() => controller.abort() ?? done);
  async function reaches(...names) {
    while (seen.length < names.length)
      await Promise.race([
        done,
        new Promise((resolve) => {
          onEntry = resolve;
        }),
      ]);
    expect(seen).toEqual(names);
  }
  return { reaches };
}

test("every cursor goes on after its entry, inside a turn too, and through compactions that drop that entry", async () => {
  const { path, journal } = await journalWith(["a", "b"]);
  await journal.openTurn("T", [{ id: "x" }, { id: "y" }]);
  await journal.note("c");
  const all = await drain(readEntries(path));
  let names = all.map(nameOf);
  expect(names).toEqual(["a", "b", "call x", "call y", "c"]);
  const dropped = [];
  for (const note of [undefined, "b", "c", "a"]) {
    if (note) await journal.compact((item) => item.value !== note);
    await journal.note(`after ${note}`);
    names = [...names, `after ${note}`];
    dropped.push(note);
    for (const [i, { cursor }] of all.entries())
      expect(await namesIn(path, cursor)).toEqual(names.slice(i + 1).filter((name) => !dropped.includes(name)));
  }
});

test("an offset from before a compaction is refused, and a later one is right", async () => {
  const { path, journal } = await journalWith([..."abcd"]);
  const before = await drain(readRecords(path));
  await journal.compact(({ value }) => value !== "a" && value !== "c");
  for (const from of before.flatMap(({ offset, next }) => [offset, next]))
    await expect(drain(readRecords(path, { from }))).rejects.toMatchObject({ code: "BAD_OFFSET" });
  const after = await drain(readRecords(path));
  for (const [i, { offset, next }] of after.entries()) {
    expect(await drain(readRecords(path, { from: offset }))).toEqual(after.slice(i));
    expect(await drain(readRecords(path, { from: next }))).toEqual(after.slice(i + 1));
  }
});

test("a cursor of a journal that was made again is refused, as is any other text", async () => {
  const { path, journal } = await journalWith(["a"]);
  const [{ cursor }] = await drain(readEntries(path));
  await journal.close();
  rmSync(path);
  await journalWith(["a", "b"], path);
  for (const from of [cursor, "12"]) await expect(namesIn(path, from)).rejects.toMatchObject({ code: "BAD_OFFSET" });
});

test("a follower waits for the file, and goes on through a compaction and a restart", async () => {
  const path = newPath();
  const { reaches } = follow(path);
  await followerHasLooked();
  const { journal } = await journalWith(["a", "b"], path);
  await reaches("a", "b");
  await journal.compact(({ value }) => value === "a");
  await journal.note("c");
  await journal.close();
  await journalWith(["d"], path);
  await reaches("a", "b", "c", "d");
});

test("a record whose sync fails is never given", async () => {
  let failsSync = false;
  const openFile = async (...args) => {
    const file = await openToWrite(...args);
    const sync = async () => {
      if (!failsSync) return file.sync();
      failsSync = false;
      await followerHasLooked();
      throw new Error("EIO");
    };
    return { ...file, sync };
  };
  const path = newPath();
  const journal = await FileJournal.open(path, {}, { openFile });
  onTestFinished(() => journal.close());
  const { reaches } = follow(path);
  await journal.note("a");
  failsSync = true;
  await expect(journal.note("x")).rejects.toMatchObject({ code: "NOT_WRITTEN" });
  await journal.note("b");
  await reaches("a", "b");
});

test("the cursors of a journal of version 1 last through its upgrade and compaction", async () => {
  const path = newPath();
  writeFileSync(path, golden("log-1/journal"));
  const all = await drain(readEntries(path));
  expect(all.map(nameOf)).toEqual(["call a", "call b", "hi", "outcome a"]);
  const { journal } = await journalWith(["new"], path);
  await journal.compact(({ value }) => value !== "hi");
  expect(await namesIn(path, all[2].cursor)).toEqual(["outcome a", "new"]);
});

test("the golden journals of versions 3 and 4 are read, and the last is what a compaction writes", async () => {
  const path = newPath();
  writeFileSync(path, golden("log-1/journal"));
  const journal = await openJournal(path, { codec: core });
  await journal.compact(({ value }) => value !== "hi").finally(() => journal.close());
  expect(readFileSync(path)).toEqual(Buffer.from(golden("log-4/compacted")));
  for (const name of ["log-3/compacted", "log-4/compacted"]) {
    writeFileSync(path, golden(name));
    expect(await namesIn(path)).toEqual(["call a", "call b", "outcome a"]);
  }
});

test("the callback of compact may record, but neither compact nor close", async () => {
  const { path, journal } = await journalWith(["a", "b"]);
  await journal.compact(({ value }) => journal.note(`dropped ${value}`).then(() => false));
  expect(await namesIn(path)).toEqual(["dropped a", "dropped b"]);
  for (const call of [() => journal.close(), () => journal.compact(() => true)])
    await expect(journal.compact(() => sleep(1).then(call))).rejects.toThrow("cannot call");
});

test("abortTurn stores its reason as it was", async () => {
  const { journal } = await journalWith([]);
  const reason = { why: "first" };
  const done = [journal.openTurn("T", [{ id: "x" }]), journal.abortTurn("T", reason)];
  reason.why = "changed";
  await Promise.all(done);
  expect(await journal.wait("T", "x")).toEqual({ kind: "cancel", reason: { why: "first" } });
});
