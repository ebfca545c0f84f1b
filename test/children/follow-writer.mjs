// Records numbered notes until it is killed. Now and then it compacts away the older ones that are no multiple of three.
import { openJournal } from "../../dist/journal.js";

const journal = await openJournal(process.argv[2]);
const last = journal.replay().entries.at(-1)?.value ?? 0;
console.log("open");
for (let count = last + 1; ; count += 2) {
  await Promise.all([journal.note(count), journal.note(count + 1)]);
  if (count % 14 < 2) await journal.compact(({ value }) => value % 3 === 0 || value > count - 4);
}
