import v8 from "node:v8";
import { expect, test } from "vitest";
import { fingerprint } from "../../src/fingerprint.ts";
import * as core from "../../src/index.ts";
import { openJournal } from "../../src/journal.ts";
import { openLog, readLog } from "../../src/log.ts";
import { wrapPort } from "../../src/port.ts";
import * as rich from "../../src/rich.ts";
import { DeserializeStream, SerializeStream } from "../../src/stream.ts";
import ourV8, { deserializeAny } from "../../src/v8.ts";
import { tempPaths } from "../support/files.mjs";
import { drain } from "../support/iterables.mjs";

class User {
  name = "ann";
}
const newPath = tempPaths();
const types = { User };
const ONE = core.serialize(1);

const TAKERS = {
  serialize: (options) => core.serialize(1, options),
  serializeAsync: (options) => core.serializeAsync(1, options),
  stringify: (options) => core.stringify(1, options),
  deserialize: (options) => core.deserialize(ONE, options),
  deserializeAsync: (options) => core.deserializeAsync(ONE, options),
  deserializeFrom: (options) => core.deserializeFrom(ONE, 0, options),
  deserializeAny: (options) => deserializeAny(ONE, options),
  parse: (options) => core.parse(core.stringify(1), options),
  clone: (options) => core.clone(1, options),
  "V8's serialize": (options) => ourV8.serialize(1, options),
  "V8's deserialize": (options) => ourV8.deserialize(v8.serialize(1), options),
  "rich serialize": (options) => rich.serialize(1, options),
  "rich stringify": (options) => rich.stringify(1, options),
  "rich deserialize": (options) => rich.deserialize(ONE, options),
  "rich deserializeFrom": (options) => rich.deserializeFrom(ONE, 0, options),
  "a codec's serializeAsync": (options) => rich.createCodec().serializeAsync(1, options),
  "a codec's deserializeAsync": (options) => rich.createCodec().deserializeAsync(ONE, options),
  createCodec: rich.createCodec,
  fingerprint: (options) => fingerprint(1, options),
  SerializeStream: (options) => new SerializeStream(options),
  DeserializeStream: (options) => new DeserializeStream(options),
  wrapPort: (options) => wrapPort(new EventTarget(), options),
  openLog: (options) => openLog(newPath(), options),
  readLog: (options) => drain(readLog(newPath(), options)),
  openJournal: (options) => openJournal(newPath(), options),
};

test.each(Object.keys(TAKERS))("%s names an option that does not exist", async (name) => {
  await expect(async () => TAKERS[name]({ maxVerison: 14 })).rejects.toThrow(/no option "maxVerison"/);
  await expect(async () => TAKERS[name]({ maxVerison: 14 })).rejects.toThrow(TypeError);
});

test.each([
  ["serialize", { exact: true }, /clonewire\/rich/],
  ["serialize", { types }, /clonewire\/rich/],
  ["serialize", { views: "native" }, /clonewire\/v8/],
  ["deserialize", { tree: true }, /write a payload/],
  ["rich serialize", { maxVersion: 14 }, /Bun's format/],
  ["fingerprint", { codec: rich }, /such as types/],
  ["clone", { types }, /clonewire\/rich/],
  ["SerializeStream", { redact: true }, /clonewire\/rich/],
])("%s says where %o belongs", (name, options, home) => {
  expect(() => TAKERS[name](options)).toThrow(home);
});

test("rich mode's options work in a call, and in a log", async () => {
  expect(rich.deserialize(rich.serialize(new User(), { types }), { types })).toStrictEqual(new User());
  const path = newPath();
  const log = await openLog(path, { types, redact: ["pin"] });
  await log.append([new User(), Object.assign(new Error("m"), { pin: 1 })]);
  await log.close();
  const [[user, error]] = await drain(readLog(path, { types }));
  expect([user, error.pin]).toStrictEqual([new User(), "[redacted]"]);
});

test("every payload is a Buffer that is alone in its ArrayBuffer", async () => {
  const later = await Promise.all([core.serializeAsync(1), rich.createCodec().serializeAsync(new Blob(["a"]))]);
  for (const bytes of [core.serialize(1), ourV8.serialize(1), rich.serialize(1), ...later])
    expect([Buffer.isBuffer(bytes), bytes.buffer.byteLength]).toEqual([true, bytes.length]);
});

test.each(["81a16101", "d4724091a16101", "1f8b0800"])("every reader says that %s is no payload", (hex) => {
  for (const read of [core.deserialize, deserializeAny, rich.deserialize, ourV8.deserialize])
    expect(() => read(Buffer.from(hex, "hex"))).toThrow(/no(t a)? (clonewire )?payload/);
});
