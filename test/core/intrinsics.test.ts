import { expect, test } from "vitest";
import { report } from "../support/programs.mjs";

test.concurrent.each([
  "a stub for Buffer",
  "a browser from before toBase64 and isWellFormed",
  "a setter named length on Object.prototype",
  "no Buffer, text codecs or structuredClone",
  "only the text codecs of Expo",
  "frozen built-ins",
  "a read-only stackTraceLimit",
  "methods on Object.prototype",
  "elements on Array.prototype",
  "index setters on Array.prototype",
  "index setters on Object.prototype",
  "no Blob or DOMException",
])("values and errors are unchanged with %s", async (name) => {
  expect(await report(process.execPath, "environment", name)).toEqual({
    trapped: 0,
    refusals: ["DataCloneError UNCLONEABLE value.a[0]", "DecodeError TRUNCATED 0"],
    code: 1,
    cell: "Cell",
  });
});
