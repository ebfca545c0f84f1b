// Runs requests, compactions and readers together, in a seeded order, beside a list that says what each must find.
import { expect, test } from "vitest";
import { seeded } from "../../../bench/generate.ts";
import { openJournal, readEntries } from "../../../src/journal.ts";
import { tempPaths } from "../../support/files.mjs";
import { drain } from "../../support/iterables.mjs";

const newPath = tempPaths();
const nameOf = ({ type, turn, id, value }) => value ?? `${type} ${turn} ${id}`;

class Model {
  /** Every entry that was acknowledged, in order. */
  history = [];
  dropped = new Set();
  pending = [];
  /** What lets each callback that is waiting go on. */
  waitingCallbacks = [];
  compactions = [];

  constructor(journal, below) {
    Object.assign(this, { journal, below });
  }

  async notes() {
    const values = Array.from({ length: 1 + this.below(3) }, (_, i) => `note ${this.history.length + i}`);
    await Promise.all(values.map((value) => this.journal.note(value)));
    this.history.push(...values.map((value) => ({ type: "note", value })));
  }

  async openTurn() {
    const turn = `t${this.history.length}`;
    const calls = ["a", "b"].slice(this.below(2)).map((id) => ({ type: "call", turn, id }));
    await this.journal.openTurn(
      turn,
      calls.map(({ id }) => ({ id })),
    );
    this.history.push(...calls);
    this.pending.push(...calls);
  }

  async settle() {
    const [call] = this.pending.splice(this.below(this.pending.length), 1);
    if (call === undefined) return;
    await this.journal.settle(call.turn, call.id, { kind: "cancel" });
    this.history.push({ ...call, type: "outcome" });
  }

  /** Starts one, and leaves it running. `reader` is one to wait for. */
  compact(reader) {
    const { below } = this;
    const [isSlow, fails, share] = [below(2) === 0, below(4) === 0, below(3)];
    const before = this.history.slice(0, reader?.cursor === undefined ? Infinity : reader.count);
    const isWanted = ({ turn, value }) => share > 0 && (turn ?? value).match(/\d+/)[0] % 3 < share;
    const countOf = (list, turn, type) => list.filter((entry) => entry.turn === turn && entry.type === type).length;
    const isSettled = ({ turn }) => countOf(before, turn, "outcome") === countOf(this.history, turn, "call");
    const going = before.filter((entry) => !isWanted(entry) && (entry.type === "note" || isSettled(entry)));
    let askedCount = 0;
    const answer = (item) => (fails ? Promise.reject(new Error("callback")) : isWanted(item));
    const keep = (item) =>
      isSlow && askedCount++ < 2
        ? new Promise((go) => this.waitingCallbacks.push(go)).then(() => answer(item))
        : answer(item);
    this.compactions.push(
      this.journal.compact(keep, { keepAfter: reader?.cursor }).then(
        () => going.map((entry) => this.dropped.add(nameOf(entry))),
        (error) => expect(error.message).toBe("callback"),
      ),
    );
  }

  async finishCompactions() {
    const push = (go) => go();
    for (const go of this.waitingCallbacks) go();
    this.waitingCallbacks = { push };
    await Promise.all(this.compactions);
  }
}

/** Checks each item against the history: it is a later entry, and says that it follows a gap exactly if it does. */
function check(items, { history, dropped }) {
  const names = history.map(nameOf);
  let count = 0;
  for (const { entry, afterGap } of items) {
    const skipped = names.slice(count, names.indexOf(nameOf(entry)));
    expect(names.indexOf(nameOf(entry))).toBeGreaterThanOrEqual(count);
    expect([afterGap, skipped.filter((name) => !dropped.has(name))]).toEqual([skipped.length > 0, []]);
    count += skipped.length + 1;
  }
  expect(count).toBe(names.length);
}

test.each([1, 2, 3, 4, 5, 6, 7, 8])("nothing is lost, and every gap is told of, with the seed %i", async (seed) => {
  const random = seeded(seed * 7919);
  const below = (limit) => Math.floor(random() * limit);
  const path = newPath();
  const model = new Model(await openJournal(path), below);
  // Two readers go on from stored cursors, and one follows.
  const readers = [0, 1].map(() => ({ items: [], cursor: undefined, count: 0 }));
  async function read(reader, limit) {
    for await (const item of readEntries(path, { from: reader.cursor })) {
      reader.cursor = item.cursor;
      reader.count = model.history.findIndex((entry) => nameOf(entry) === nameOf(item.entry)) + 1;
      if (reader.items.push(item) % limit === 0) break;
    }
  }
  const [follower, followed] = [readEntries(path, { follow: true }), []];
  let asked = Promise.resolve();
  const steps = [
    ...[() => model.notes(), () => model.openTurn(), () => model.settle(), () => model.settle()],
    () => model.compact(readers[below(4)]),
    () => model.waitingCallbacks.shift()?.(),
    () => model.waitingCallbacks.shift()?.(),
    () => read(readers[below(2)], 1 + below(6)),
    () => {
      asked = follower.next().then(({ value }) => followed.push(value));
    },
  ];
  for (let i = 0; i < 90; i++) await steps[below(steps.length)]();
  await model.finishCompactions();
  // There must be an entry for each request of the follower's.
  for (let i = 0; i < 12; i++) await model.notes();
  await asked;
  while (nameOf(followed.at(-1)?.entry ?? {}) !== nameOf(model.history.at(-1)))
    followed.push((await follower.next()).value);
  await follower.return();
  for (const reader of readers) await read(reader, Infinity);

  const kept = model.history.map(nameOf).filter((name) => !model.dropped.has(name));
  const all = await drain(readEntries(path));
  expect(all.map(({ entry }) => nameOf(entry))).toEqual(kept);
  for (const items of [all, followed, ...readers.map(({ items }) => items)]) check(items, model);
  await model.journal.close();
  const reopened = await openJournal(path);
  expect([model.journal.pending(), reopened.pending()].map((calls) => calls.map(nameOf))).toEqual(
    Array(2).fill(model.pending.map(nameOf)),
  );
  await reopened.close();
});
