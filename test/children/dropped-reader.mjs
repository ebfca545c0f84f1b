// Starts readers with a signal that never fires, drops them, and counts their descriptors before and after a collection.
import { readdirSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readEntries } from "clonewire/journal";
import { readRecords } from "clonewire/log";

const path = process.argv[2];
globalThis.controller = new AbortController();
const { signal } = globalThis.controller;

function isOfFile(descriptor) {
  try {
    return readlinkSync(`/proc/self/fd/${descriptor}`) === path;
  } catch {
    return false;
  }
}
const openCount = () => readdirSync("/proc/self/fd").filter(isOfFile).length;

async function startAndDrop() {
  const readers = [
    readRecords(path, { follow: true, signal }),
    readRecords(path, { signal }),
    readEntries(path, { signal }),
  ];
  await Promise.all(readers.map((reader) => reader.next()));
  return openCount();
}

const before = await startAndDrop();
for (let round = 0; round < 100 && openCount() > 0; round++) await sleep(10, gc());
console.log(`${before} open, then ${openCount()}`);
