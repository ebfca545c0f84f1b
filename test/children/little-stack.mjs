// Reads a deep value often, and then once with little stack left. An engine cannot compile a function there, so this
// needs a process in which nothing else has run.
import { deserialize, serialize } from "clonewire";
import * as browser from "../../dist/browser/index.js";

// Without Node's text codec, 2,048 characters at a time pass through the stack as arguments.
const [read, frames] = process.argv[2] === "browser" ? [browser.deserialize, 300] : [deserialize, 150];
const leaf = { map: new Map([["€", new Set([1.5, 7n])]]), date: new Date(0), numbers: [0.5, 2] };
const value = Array.from({ length: 500 }).reduce((inner, _, i) => (i % 2 ? [i, inner] : { i, inner }), leaf);
const bytes = serialize(value);
for (let i = 0; i < 300; i++) read(bytes);

let result;
function descend() {
  let room = 0;
  try {
    room = descend() + 1;
  } catch {}
  try {
    if (room === frames) result = read(bytes);
  } catch (error) {
    result = error;
  }
  return room;
}
descend();
console.log(JSON.stringify(result instanceof Error ? result.message : Buffer.compare(serialize(result), bytes)));
