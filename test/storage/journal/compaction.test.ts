import { chmodSync, linkSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { openJournal, readJournal } from "../../../src/journal.ts";
import { readLog } from "../../../src/log.ts";
import { createCodec } from "../../../src/rich.ts";
import { thrown } from "../../support/bytes.mjs";
import { failure, logWith, tempPaths } from "../../support/files.mjs";
import { outcome } from "../../support/live.mjs";

const newPath = tempPaths();
const result = (value) => ({ kind: "result", value });
const summaryOf = ({ entries }) =>
  entries.map(({ type, turn, id, value }) => (type === "note" ? value : `${type} ${turn}.${id}`)).join(", ");

/** Its turns "old" and "kept" are settled, and "open" has a pending call. */
async function setUp() {
  const path = newPath();
  const journal = await openJournal(path);
  await Promise.all([
    ...["old", "kept", "open"].map((turn) => journal.openTurn(turn, [{ id: "a", input: turn }])),
    ...["old", "kept"].flatMap((turn) => [journal.note(turn), journal.settle(turn, "a", result(turn))]),
  ]);
  return { path, journal };
}
const isKept = ({ turn, value }) => (turn ?? value) === "kept";

test("compaction keeps what is asked for, what is pending, and what is recorded meanwhile", async () => {
  const { path, journal } = await setUp();
  chmodSync(path, 0o640);
  const [asked, meanwhile] = [[], [journal.wait("open", "a")]];
  await journal.compact((item) => {
    if (asked.push(item) === 1) meanwhile.push(journal.settle("open", "a", result(1)), journal.note("late"));
    return isKept(item);
  });
  expect(asked).toEqual([
    ...["old", "kept", "open"].map((turn) => ({ type: "turn", turn })),
    ...["old", "kept"].map((value) => ({ type: "note", value })),
  ]);
  expect([(await Promise.all(meanwhile))[0], await journal.wait("kept", "a")]).toEqual([result(1), result("kept")]);
  expect((await failure(journal.wait("old", "a"))).code).toBe("UNKNOWN_CALL");
  expect(await failure(journal.settle("kept", "a", result(2)))).toMatchObject({ settledAs: "result" });
  await journal.openTurn("old", [{ id: "b" }]);
  const expected =
    "call kept.a, outcome kept.a, call open.a, outcome open.a, kept, late, call old.b, placeholder old.b";
  expect([journal.replay(), await readJournal(path)].map(summaryOf)).toEqual([expected, expected]);
  await journal.close();
  const reopened = await openJournal(path);
  expect([summaryOf(reopened.replay()), reopened.tornTail, statSync(path).mode & 0o777]).toEqual([
    expected,
    undefined,
    0o640,
  ]);
  await reopened.close();
});

test("compactions wait for earlier requests and for each other, and close waits for them", async () => {
  const { path, journal } = await setUp();
  await Promise.all([
    journal.abortTurn("open"),
    journal.compact(async () => true),
    journal.compact(() => false),
    journal.close(),
  ]);
  expect((await readJournal(path)).entries).toEqual([]);
});

test("a compaction that fails changes nothing, and the journal goes on", async () => {
  const { path, journal } = await setUp();
  const before = readFileSync(path);
  expect((await failure(journal.compact(({ value }) => value === "kept" && null.fault))).name).toBe("TypeError");
  expect([
    readFileSync(path).equals(before),
    readdirSync(dirname(path)).some((name) => name.includes("draft")),
  ]).toEqual([true, false]);
  await journal.note("later");
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.fill(0, bytes.length - 18, bytes.length - 12));
  expect((await failure(journal.compact(isKept))).code).toBe("CORRUPT");
  await journal.close();
});

test("the lock covers the new file, and a follower hears that the old one is gone", async () => {
  const { path, journal } = await setUp();
  const follower = readLog(path, { follow: true });
  await follower.next();
  await journal.compact(isKept);
  const link = newPath();
  linkSync(path, link);
  for (const name of [path, link]) expect((await failure(openJournal(name))).code).toBe("LOCKED");
  const { items, error } = await outcome(follower);
  expect([items.length, error.code]).toEqual([6, "REPLACED"]);
  await journal.close();
});

test("a closed journal still answers, for as long as its file is there", async () => {
  const { path, journal } = await setUp();
  const transcript = journal.replay();
  await journal.close();
  expect([journal.replay(), journal.pending().length, await journal.wait("old", "a")]).toEqual([
    transcript,
    1,
    result("old"),
  ]);
  rmSync(path);
  expect(thrown(() => journal.replay()).code).toBe("CLOSED");
});

test("a record of a class that is gone hinders neither opening nor compacting it away", async () => {
  class Gone {}
  const path = newPath();
  const before = await openJournal(path, { codec: createCodec({ types: { Gone } }) });
  await Promise.all([before.note(new Gone()), before.note("kept"), before.close()]);
  const journal = await openJournal(path);
  expect(thrown(() => journal.replay()).code).toBe("UNREADABLE");
  await journal.compact(isKept);
  expect(summaryOf(journal.replay())).toBe("kept");
  await journal.close();
});

test("readJournal refuses an ordinary log", async () => {
  expect((await failure(readJournal((await logWith(newPath(), [1])).path))).code).toBe("NOT_A_JOURNAL");
});

test("what is recorded right after the call of compact is not judged by it, and keeps its order", async () => {
  const { journal } = await setUp();
  const results = await Promise.all([
    journal.compact(() => false).then(() => journal.note("last")),
    journal.settle("open", "a", result(1)),
    journal.note("first"),
    journal.openTurn("old", [{ id: "b" }]),
    journal.abortTurn("old"),
    journal.wait("old", "b"),
  ]);
  expect(results.at(-1)).toEqual({ kind: "cancel" });
  expect(summaryOf(journal.replay())).toBe("call open.a, outcome open.a, first, call old.b, outcome old.b, last");
  await journal.close();
});

test("a closed journal does not take other records in its file for its own", async () => {
  const [{ path, journal }, other] = [await setUp(), await setUp()];
  await Promise.all([journal.note(1), other.journal.note(0), journal.close(), other.journal.close()]);
  writeFileSync(path, readFileSync(other.path));
  expect((await failure(journal.wait("old", "a"))).code).toBe("CLOSED");
});

test.each([undefined, 1, "yes", null])("a callback that answers %o changes nothing", async (answer) => {
  const path = newPath();
  const journal = await openJournal(path);
  await journal.note("kept");
  await expect(journal.compact(async () => answer)).rejects.toThrow(TypeError);
  await journal.note("later");
  expect(journal.replay().entries.map(({ value }) => value)).toEqual(["kept", "later"]);
  await journal.close();
});
