// A name in this table is promised to every later release.
import { createRequire } from "node:module";
import { expect, test } from "vitest";

const require = createRequire(import.meta.url);
const EXPORTS = {
  "": "DataCloneError DecodeError clone deserialize deserializeAsync deserializeFrom parse serialize serializeAsync serializeInto stringify",
  "/rich":
    "DataCloneError DecodeError createCodec customType deserialize deserializeAsync deserializeFrom deserializeFromStream parse serialize serializeAsync serializeToStream shapesOf stringify",
  "/types": "bsonTypes dayjsTypes decimalTypes immutableTypes luxonTypes momentTypes",
  "/v8": "default deserialize deserializeAny deserializeFrom serialize",
  "/fingerprint": "fingerprint",
  "/live": "deserializeLive liveResponse sendLive serializeLive",
  "/stream": "DeserializeStream SerializeStream",
  "/port": "wrapPort",
  "/ipc": "ChannelError openChannel parentChannel spawnChannel",
  "/file": "load save",
  "/log": "LogError openLog readLog readRecords",
  "/journal": "JournalError LogError openJournal readEntries readJournal repairTranscript",
};

test.each(Object.entries(EXPORTS))("clonewire%s exports its names, to import and to require", async (path, names) => {
  for (const module of [await import(`clonewire${path}`), require(`clonewire${path}`)])
    expect(Object.keys(module).sort().join(" ")).toBe(names);
});

test("there are no other entry points", () => {
  const paths = [...Object.keys(EXPORTS), "/register", "/package.json"].map((path) => `.${path}`);
  expect(Object.keys(require("../package.json").exports).sort()).toEqual(paths.sort());
});
