// Opens turns and settles them until it is killed, and prints each one that was acknowledged.
import { writeSync } from "node:fs";
import { openJournal } from "clonewire/journal";

const journal = await openJournal(process.argv[2]);
for (let step = 0; ; step += 2) {
  await journal.openTurn(`T${step}`, [{ id: "a" }, { id: "b" }]);
  writeSync(1, `${step + 1}\n`);
  await journal.settle(`T${step}`, "a", { kind: "result", value: Buffer.alloc((step * 7919) % 300_000, step) });
  writeSync(1, `${step + 2}\n`);
}
