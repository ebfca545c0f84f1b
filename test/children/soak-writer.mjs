// Opens and settles turns and compacts, until it is killed. It prints each thing once that is acknowledged.
import { writeSync } from "node:fs";
import { openJournal } from "../../dist/journal.js";

const [path, run] = process.argv.slice(2);
const journal = await openJournal(path);
const say = (line) => writeSync(1, `${line}\n`);
let noteCount = journal.replay().entries.filter(({ type }) => type === "note").length;

async function work(worker) {
  for (let i = 0; ; i++) {
    const turn = `${i % 4 === 0 ? "kept" : "passing"}-${run}-${worker}-${i}`;
    await journal.openTurn(turn, [{ id: "a", input: "x".repeat((i * 997) % 3000) }]);
    say(`call ${turn}`);
    await Promise.all([journal.settle(turn, "a", { kind: "result", value: turn }), journal.note(noteCount++)]);
    say(`outcome ${turn}`);
  }
}

async function compact() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 25));
    say("compacting");
    await journal.compact(({ type, turn }) => type === "note" || turn.startsWith("kept"));
    say("compacted");
  }
}

await Promise.all([work(0), work(1), work(2), compact()]);
