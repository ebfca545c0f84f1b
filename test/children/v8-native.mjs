// Passes values between clonewire/v8 and this runtime's own V8, in both directions.
import { deserialize, serialize } from "clonewire/v8";
import fc from "fast-check";
import { graphs } from "../support/graphs.mjs";
import { snapshot } from "../support/snapshot.mjs";
import { NATIVE, v8Cases } from "../support/v8-cases.mjs";

const values = [
  ...Object.entries(v8Cases).map(([name, make]) => [name, make()]),
  ...fc.sample(graphs({ causes: true }), { seed: 15, numRuns: 600 }).entries(),
];

function attempt(action, losses) {
  try {
    return snapshot(action(), losses);
  } catch (error) {
    return new Error(error.message);
  }
}

const wrong = [];
let compared = 0;
for (const [views, { write, read, losses }] of Object.entries(NATIVE)) {
  for (const [name, value] of values) {
    const expected = attempt(() => read(write(value)), losses);
    // Node 20 cannot read every Error that it writes.
    if (expected instanceof Error) continue;
    compared++;
    const written = attempt(() => read(Buffer.from(serialize(value, { views, backingStores: "whole" }))), losses);
    if (written !== expected) wrong.push(`writing ${name} with ${views} views: ${written}\nexpected ${expected}`);
    const got = attempt(() => deserialize(write(value)), losses);
    if (got !== expected) wrong.push(`reading ${name} with ${views} views: ${got}\nexpected ${expected}`);
  }
}
console.log(JSON.stringify({ wrong: wrong.slice(0, 5), compared }));
