// Stores each entry with its cursor in one line, and resumes from the last line.
import { appendFileSync, readFileSync } from "node:fs";
import { readEntries } from "../../dist/journal.js";

const [path, store] = process.argv.slice(2);
const from = readFileSync(store, "utf8").trim().split("\n").at(-1).split(" ")[1];
console.log("open");
for await (const { entry, cursor } of readEntries(path, { from, follow: true }))
  appendFileSync(store, `${entry.value} ${cursor}\n`);
