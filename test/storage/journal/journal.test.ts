import { readFileSync, statSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import * as core from "../../../src/index.ts";
import { openJournal, repairTranscript } from "../../../src/journal.ts";
import { openLog, readLog } from "../../../src/log.ts";
import { FileJournal } from "../../../src/storage/journal/journal.ts";
import { expectSameBytes } from "../../support/assertions.mjs";
import { dump, golden } from "../../support/bytes.mjs";
import { failure, faultyFile, tempPaths, upgraded } from "../../support/files.mjs";
import { drain } from "../../support/iterables.mjs";
import { LARGE } from "../../support/large.mjs";

const opened = [];
afterAll(() => Promise.allSettled(opened.map((journal) => journal.close())));
const newPath = tempPaths();
const result = (value) => ({ kind: "result", value });
const [CANCEL, TIMEOUT] = [{ kind: "cancel" }, { kind: "timeout" }];
const NO_COUNTS = { moved: 0, added: 0, replaced: 0, duplicates: 0, orphans: 0 };
const call = (turn, id) => ({ type: "call", turn, id, input: undefined });
const outcome = (turn, id, what) => ({ type: "outcome", turn, id, outcome: what });
const placeholder = (turn, id) => ({ type: "placeholder", turn, id });
const transcript = (entries, counts) => ({ entries, counts: { ...NO_COUNTS, ...counts } });
const codeOf = (promise) =>
  promise.then(
    () => "accepted",
    ({ code, settledAs }) => (settledAs ? `${code} ${settledAs}` : code),
  );
const outcomesOn = async (path) => (await drain(readLog(path))).flatMap((record) => record.outcome ?? []);

/** A journal on a disk that can be made to fail, with these turns open. */
async function setUp(turns) {
  const [path, disk] = [newPath(), faultyFile()];
  const journal = await FileJournal.open(path, {}, disk);
  opened.push(journal);
  for (const [turn, ids] of Object.entries(turns))
    await journal.openTurn(
      turn,
      [...ids].map((id) => ({ id })),
    );
  return { path, disk, journal, size: statSync(path).size };
}

test("the golden journal is written and read", async () => {
  const path = newPath();
  writeFileSync(path, golden("log-1/journal").subarray(0, 12));
  const journal = await openJournal(path, { codec: core });
  await journal.openTurn("T1", [{ id: "a", input: 1 }, { id: "b" }]);
  await journal.note("hi");
  await journal.settle("T1", "a", result("ok"));
  await journal.close();
  // A new journal has the same records, after a header of version 3 and the mark that holds its random id.
  expect(readFileSync(path)[8]).toBe(3);
  expect(dump(readFileSync(path).subarray(12 + 36))).toBe(dump(upgraded(golden("log-1/journal")).subarray(12)));
  const reopened = await openJournal(path);
  const entries = [
    { ...call("T1", "a"), input: 1 },
    outcome("T1", "a", result("ok")),
    call("T1", "b"),
    placeholder("T1", "b"),
    { type: "note", value: "hi" },
  ];
  expect(reopened.replay()).toEqual(transcript(entries, { moved: 1, added: 1 }));
  expect(reopened.pending()).toEqual([call("T1", "b")]);
  await reopened.close();
});

test.each([[{ write: ["half", "ENOSPC"] }], [{ sync: ["EIO"] }]])(
  "a clean rollback after %o leaves the call pending",
  async (faults) => {
    const { path, disk, journal, size } = await setUp({ T1: "a" });
    disk.plan(faults);
    expect(await codeOf(journal.settle("T1", "a", result(1)))).toBe("NOT_WRITTEN");
    expect(readFileSync(path).toString("latin1", size - 12)).toBe("\0\0\0\0CWSYNCED");
    expect(journal.pending()).toEqual([call("T1", "a")]);
    await journal.settle("T1", "a", result(2));
    expect(await outcomesOn(path)).toEqual([result(2)]);
    await journal.close();
  },
);

test.each([
  ["a whole", { sync: ["EIO"], truncate: ["EIO"] }, "ALREADY_SETTLED result", 1],
  ["half an", { write: ["half", "EIO"], truncate: ["EIO"] }, "accepted", 2],
])("%s outcome that cannot be rolled back is reconciled by reopening", async (_, faults, again, winner) => {
  const { path, disk, journal } = await setUp({ T1: "ab" });
  const waiting = codeOf(journal.wait("T1", "a"));
  disk.plan(faults);
  expect(await codeOf(journal.settle("T1", "a", result(1)))).toBe("INDETERMINATE");
  disk.calls.length = 0;
  const refusals = [
    journal.settle("T1", "a", result(1)),
    journal.settle("T1", "a", CANCEL),
    journal.openTurn("T2", [{ id: "a" }]),
    journal.settle("T1", "b", CANCEL),
  ];
  expect(await Promise.all([waiting, ...refusals.map(codeOf)])).toEqual([
    "NEEDS_REOPEN",
    "NEEDS_REOPEN",
    "NEEDS_REOPEN",
    "NOT_WRITTEN",
    "NOT_WRITTEN",
  ]);
  expect(disk.calls).toEqual([]);
  expect(journal.replay().counts.added).toBe(2);
  await journal.close();
  const reopened = await openJournal(path);
  expect(reopened.tornTail !== undefined).toEqual(winner === 2);
  expect(reopened.pending().length).toEqual(winner);
  expect(await codeOf(reopened.settle("T1", "a", result(2)))).toBe(again);
  expect([await reopened.wait("T1", "a"), ...(await outcomesOn(path))]).toEqual([result(winner), result(winner)]);
  await reopened.close();
});

test.each([
  [{}, ["accepted", "ALREADY_SETTLED result", "ALREADY_SETTLED result"], result(1)],
  [{ sync: ["EIO"] }, ["NOT_WRITTEN", "accepted", "ALREADY_SETTLED cancel"], CANCEL],
])("three submits race, with the faults %o", async (faults, answers, winner) => {
  const { path, disk, journal } = await setUp({ T1: "a" });
  disk.plan(faults);
  const waiting = journal.wait("T1", "a");
  expect(
    await Promise.all([result(1), CANCEL, TIMEOUT].map((each) => codeOf(journal.settle("T1", "a", each)))),
  ).toEqual(answers);
  expect([await waiting, ...(await outcomesOn(path))]).toEqual([winner, winner]);
  await journal.close();
});

test("an outcome that cannot be stored is NOT_WRITTEN only for a call that stays pending", async () => {
  const { journal } = await setUp({ T1: "ab" });
  const winner = journal.settle("T1", "a", TIMEOUT);
  const refused = [..."abx"].map((id) =>
    codeOf(
      journal.settle(
        "T1",
        id,
        result(() => {}),
      ),
    ),
  );
  await winner;
  expect(await Promise.all(refused)).toEqual(["ALREADY_SETTLED timeout", "NOT_WRITTEN", "UNKNOWN_CALL"]);
  expect(journal.pending()).toEqual([call("T1", "b")]);
});

test.each([openLog, openJournal])("opening goes through the lists of shapes once (%#)", async (open) => {
  let readCount = 0;
  const shapes = Object.defineProperty([], 0, { get: () => ++readCount && ["type", "value"] });
  await (await open(newPath(), { shapes })).close();
  expect(readCount).toBe(1);
});

test("unknown, repeated and settled ids write nothing", async () => {
  const { path, journal } = await setUp({ T1: "a", T2: "b" });
  await journal.settle("T1", "a", TIMEOUT);
  const before = readFileSync(path);
  const attempts = [
    journal.settle("T1", "x", result(1)),
    journal.settle("T1", "b", result(1)),
    journal.settle("T1", "a", result(1)),
    journal.openTurn("T1", [{ id: "c" }]),
    journal.openTurn("T3", [{ id: "c" }, { id: "c" }]),
    journal.abortTurn("T3"),
  ];
  expect(await Promise.all(attempts.map(codeOf))).toEqual([
    "UNKNOWN_CALL",
    "UNKNOWN_CALL",
    "ALREADY_SETTLED timeout",
    "DUPLICATE_TURN",
    "DUPLICATE_CALL",
    "UNKNOWN_TURN",
  ]);
  expectSameBytes(readFileSync(path), before);
  await journal.close();
});

test.each([
  ["a late result moves beside its call", "b", ["T1", "T2"]],
  ["a reused id is another call", "a", ["T2", "T1"]],
])("%s", async (_, second, order) => {
  const ids = { T1: "a", T2: second };
  const { path, journal } = await setUp(ids);
  for (const turn of order) await journal.settle(turn, ids[turn], result(turn));
  const entries = ["T1", "T2"].flatMap((turn) => [call(turn, ids[turn]), outcome(turn, ids[turn], result(turn))]);
  expect(journal.replay()).toEqual(transcript(entries, { moved: 1 }));
  expect((await drain(readLog(path))).map(({ type }) => type)).toEqual(["turn", "turn", "outcome", "outcome"]);
  await journal.close();
});

test("a real result replaces a placeholder", async () => {
  const { journal } = await setUp({ T1: "ab" });
  const [a, b] = [outcome("T1", "a", result(1)), outcome("T1", "b", result(2))];
  await journal.settle("T1", "b", b.outcome);
  const early = journal.replay();
  expect(early).toEqual(transcript([call("T1", "a"), placeholder("T1", "a"), call("T1", "b"), b], { added: 1 }));
  await journal.settle("T1", "a", a.outcome);
  const whole = [call("T1", "a"), a, call("T1", "b"), b];
  expect(journal.replay()).toEqual(transcript(whole));
  expect(repairTranscript([...early.entries, a])).toEqual(transcript(whole, { replaced: 1 }));
  await journal.close();
});

test("duplicates and orphans are dropped, once", () => {
  const kept = [call("T1", "a"), outcome("T1", "a", { kind: "error", error: 1 })];
  const history = Object.freeze([
    ...kept,
    outcome("T1", "a", result(1)),
    placeholder("T1", "a"),
    outcome("T1", "b", result(1)),
  ]);
  expect(repairTranscript(history)).toEqual(transcript(kept, { duplicates: 2, orphans: 1 }));
  expect(repairTranscript(repairTranscript(history).entries)).toEqual(transcript(kept));
  expect(() => repairTranscript([kept[0], kept[0]])).toThrow("opened twice");
});

test("an abort cancels what is unsettled, and can be repeated", async () => {
  const { disk, journal } = await setUp({ T1: "ab" });
  await journal.settle("T1", "a", result(1));
  disk.plan({ sync: ["EIO"] });
  expect(await codeOf(journal.abortTurn("T1"))).toBe("NOT_WRITTEN");
  expect(await codeOf(journal.abortTurn("T1"))).toBe("accepted");
  expect(await codeOf(journal.settle("T1", "b", result(2)))).toBe("ALREADY_SETTLED cancel");
  expect(journal.replay()).toEqual(
    transcript([call("T1", "a"), outcome("T1", "a", result(1)), call("T1", "b"), outcome("T1", "b", CANCEL)]),
  );
  await journal.close();
});

test("errors are stored whole, and closing answers everyone who waits", async () => {
  const { journal } = await setUp({ T1: "ab" });
  const error = Object.assign(new Error("m", { cause: new Error("n") }), { code: "E" });
  const waits = [journal.wait("T1", "a"), codeOf(journal.wait("T1", "b"))];
  const settling = journal.settle("T1", "a", { kind: "error", error });
  error.code = "changed";
  await Promise.all([journal.close(), settling]);
  const [a, b] = await Promise.all(waits);
  expect(a.error.code).toBe("E");
  expect(a.error.cause.message).toBe("n");
  expect(b).toBe("CLOSED");
  expect(await codeOf(journal.note(1))).toBe("CLOSED");
});

test("close waits for every earlier request, and an outcome may come from getters", async () => {
  const { path, journal } = await setUp({});
  class Ok {
    get kind() {
      return "result";
    }
    get value() {
      return 1;
    }
  }
  await Promise.all([
    journal.openTurn("T1", [{ id: "a" }, { id: "b" }]),
    journal.settle("T1", "a", new Ok()),
    journal.abortTurn("T1"),
    journal.close(),
  ]);
  const reopened = await openJournal(path);
  expect(await reopened.wait("T1", "a")).toEqual(result(1));
  expect(await reopened.wait("T1", "b")).toEqual(CANCEL);
  await reopened.close();
});

test("an ordinary log is not a journal, and is left as it was", async () => {
  const [path, bytes] = [newPath(), Buffer.concat([golden("log-1/log"), Buffer.alloc(3)])];
  writeFileSync(path, bytes);
  expect((await failure(openJournal(path))).code).toBe("NOT_A_JOURNAL");
  expectSameBytes(readFileSync(path), bytes);
});

test.each([8, 9, 100_000])("%i calls of one turn answered in reverse order", (length) => {
  const ids = Array.from({ length }, (_, i) => `c${i}`);
  const { entries, counts } = repairTranscript([
    ...ids.map((id) => call("T", id)),
    ...ids.toReversed().map((id) => outcome("T", id, CANCEL)),
  ]);
  expect(entries.findIndex(({ id }, i) => id !== ids[i >> 1])).toBe(-1);
  expect(entries.length).toEqual(length * 2);
  expect(counts).toEqual(NO_COUNTS);
});

test("100,000 calls answered in reverse order", () => {
  const turns = Array.from({ length: 100_000 }, (_, i) => `T${i}`);
  const { entries, counts } = repairTranscript([
    ...turns.map((turn) => call(turn, "a")),
    ...turns.toReversed().map((turn) => outcome(turn, "a", CANCEL)),
  ]);
  expect(entries.length).toBe(200_000);
  expect(entries[1].turn).toBe("T0");
  expect(counts.moved).toBe(99_999);
});

test("the call states follow a model, through faults and reopenings", LARGE, async () => {
  const FAULTS = {
    none: {},
    clean: { sync: ["EIO"] },
    whole: { sync: ["EIO"], truncate: ["EIO"] },
    half: { write: ["half", "EIO"], truncate: ["EIO"] },
  };
  const submit = fc.tuple(
    fc.constantFrom(..."abcx"),
    fc.constantFrom("result", "error", "cancel", "timeout"),
    fc.constantFrom(...Object.keys(FAULTS)),
  );
  const property = fc.asyncProperty(
    fc.array(fc.option(submit, { freq: 4 }), { maxLength: 14, size: "max" }),
    async (steps) => {
      let { path, disk, journal } = await setUp({ T1: "abc" });
      const onFile = new Map();
      let doubted = "";
      for (const step of [...steps, null]) {
        if (step === null) {
          await journal.close();
          journal = await FileJournal.open(path, {}, disk);
          doubted = "";
          expect(journal.pending().map(({ id }) => id)).toEqual([..."abc"].filter((id) => !onFile.has(id)));
          continue;
        }
        const [id, kind, fault] = step;
        const refusal = [
          id === "x" && "UNKNOWN_CALL",
          id === doubted && "NEEDS_REOPEN",
          onFile.has(id) && `ALREADY_SETTLED ${onFile.get(id)}`,
          doubted && "NOT_WRITTEN",
        ].find(Boolean);
        if (!refusal) disk.plan(FAULTS[fault]);
        expect(await codeOf(journal.settle("T1", id, { kind }))).toBe(
          refusal ?? { none: "accepted", clean: "NOT_WRITTEN" }[fault] ?? "INDETERMINATE",
        );
        if (!refusal && (fault === "none" || fault === "whole")) onFile.set(id, kind);
        if (!refusal && FAULTS[fault].truncate) doubted = id;
      }
      expect((await outcomesOn(path)).map(({ kind }) => kind)).toEqual([...onFile.values()]);
      expect(repairTranscript(journal.replay().entries)).toEqual(transcript(journal.replay().entries));
      await journal.close();
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 60 });
});
