import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { child } from "./support/programs.mjs";

// The bounds are far from both sides: each of these takes hundreds of megabytes, or the process, when done naively.
test.each([
  ["long empty arrays", "ok", 20],
  ["long arrays of one element", "ok", 20],
  ["arrays that each fit the input", "ok", 20],
  ["elements past the length", "ok", 20],
  ["long arrays with an early gap", "ok", 20],
  ["elements past the length, after a near one", "ok", 20],
  ["elements past the length in V8's format", "ok", 20],
  ["elements as named properties", "ok", 20],
  ["integer keys", "ok", 20],
  ["resizable buffers", "LIMIT", 5],
  ["deep nesting", "LIMIT", 5],
  ["views of views", "MALFORMED", 5],
  ["a long BigInt", "ok", 8],
  ["a large call", "ok", 8],
  ["a grid of one shared object", "ok", 5],
  ["a large wide string", "ok", 5],
  ["a repeated pattern", "LIMIT", 5],
  ["a failed large call", "UNCLONEABLE", 5],
  ["one short string of a large input", "ok", 5],
  ["one short string of a large input, in rich mode", "ok", 5],
  ["ever new shapes, in rich mode", "ok", 12],
  ["keys cut from large strings", "ok", 5],
  ["padded keys in V8's format", "ok", 5],
  ["wide objects that each end differently", "ok", 12],
  ["keys that fill the cache over and over", "ok", 15],
  ["a million messages", "ok", 5],
])("%s: %s, leaving under %i MB in use", (name, outcome, megabytes) => {
  const result = JSON.parse(
    execFileSync(process.execPath, ["--expose-gc", "--max-old-space-size=512", child("memory"), name]),
  );
  expect(result.outcome).toBe(outcome);
  expect(result.megabytes).toBeLessThan(megabytes);
});

test.each([
  ["long strings and then rows", "clonewire", /^value\[\d+\]\[\d+\]/],
  ["long strings and then rows", "clonewire/v8", /^value\[\d+\]\[\d+\]/],
  ["a tree that doubles forty times", "clonewire", /^value/],
])("%s, too large for %s, are refused with a path", (name, module, path) => {
  const result = JSON.parse(
    execFileSync(process.execPath, ["--max-old-space-size=6000", child("too-large"), name, module]),
  );
  expect(result).toEqual({ name: "DataCloneError", code: "LIMIT", path: expect.stringMatching(path) });
});
