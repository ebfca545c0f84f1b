import { expect, onTestFinished, test, vi } from "vitest";
import { deserialize, deserializeAsync, serialize, serializeAsync } from "../../../../src/index.ts";
import { createCodec } from "../../../../src/rich.ts";
import { expectSameBytes } from "../../../support/assertions.mjs";
import { dump, golden, thrown, v14 } from "../../../support/bytes.mjs";
import { hostCases } from "../../../support/host-cases.mjs";
import { describeHost } from "../../../support/host-values.mjs";

test.each(Object.keys(hostCases))("golden %s", async (name) => {
  const [value, bytes] = [await hostCases[name](), golden(`v14-host/${name}`)];
  const expected = await describeHost(value);
  expect(dump(await serializeAsync(value))).toBe(dump(bytes));
  expect(await describeHost(await deserializeAsync(bytes))).toEqual(expected);

  const needsAsync = (action, word) =>
    expect(thrown(action)).toMatchObject({ code: "NEEDS_ASYNC", message: expect.stringContaining(word) });
  if (/^(blob|file|key-)/.test(name)) needsAsync(() => serialize(value), "serializeAsync to write an object of type");
  else expect(dump(serialize(value))).toBe(dump(bytes));
  if (name.startsWith("key-")) needsAsync(() => deserialize(bytes), "deserializeAsync");
  else expect(await describeHost(deserialize(bytes))).toEqual(expected);
});

test("value and input are captured at the call, with identity, Buffers and causes", async () => {
  const [blob, key, data] = [new Blob(["b"]), await hostCases["key-aes"](), Buffer.alloc(1e5, 1)];
  const value = [new Error("first"), blob, data, new Map([[key, blob]]), new Error("m", { cause: key })];
  const writing = serializeAsync(value);
  data.fill(0);
  value.length = 0;
  serialize("something else");
  const bytes = await writing;
  const reading = deserializeAsync(bytes);
  bytes.fill(0);
  const [, blob2, data2, map, error] = await reading;
  expect(await blob2.text()).toBe("b");
  expectSameBytes(data2, Buffer.alloc(1e5, 1));
  expect(map.get(error.cause)).toBe(blob2);
});

test("a rich codec takes them inside errors", async () => {
  const codec = createCodec();
  const error = Object.assign(new Error("m"), { body: new Blob(["b"]), key: await hostCases["key-aes"]() });
  const result = await codec.deserializeAsync(await codec.serializeAsync(error));
  expect(await result.body.text()).toBe("b");
  expect(result.key.algorithm.name).toBe("AES-GCM");
});

test("what cannot be written is refused with its path", async () => {
  const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, false, ["encrypt"]);
  await expect(serializeAsync({ key })).rejects.toMatchObject({
    path: "value.key",
    message: expect.stringContaining("non-extractable"),
  });
  await expect(serializeAsync([new Blob(["x".repeat(999)])], { maxBytes: 99 })).rejects.toMatchObject({
    code: "LIMIT",
    path: "value[0]",
  });
  const shared = {};
  await expect(
    serializeAsync([await hostCases["key-aes"](), shared, shared], { maxVersion: 13 }),
  ).rejects.toMatchObject({ code: "UNSAFE_FOR_VERSION" });
});

test("a type that the runtime lacks is named", async () => {
  vi.stubGlobal("File", undefined).stubGlobal("Float16Array", undefined);
  onTestFinished(() => void vi.unstubAllGlobals());
  const lacks = (name) => ({ code: "UNSUPPORTED_TYPE", message: expect.stringContaining(name) });
  expect(thrown(() => deserialize(golden("v14-host/file")))).toMatchObject(lacks("File"));
  expect(thrown(() => deserialize(golden("v14/view-float16array")))).toMatchObject(lacks("Float16Array"));
  const cfb = v14(`21 27000000 0e000000 02000000 01000000 01000000 00 01 0a 10000000 ${"00".repeat(16)}`);
  await expect(deserializeAsync(cfb)).rejects.toMatchObject(lacks("AES-CFB-8"));
});

test.each([
  [
    "a newer layout",
    `27000000 0e000000 03000000 01000000 01000000 00 01 09 10000000 ${"00".repeat(16)}`,
    "UNSUPPORTED_VERSION",
    13,
  ],
  [
    "a stray byte",
    `28000000 0e000000 02000000 01000000 01000000 00 01 09 10000000 ${"00".repeat(17)}`,
    "MALFORMED",
    48,
  ],
])("a key with %s is refused", async (_, hex, code, offset) => {
  await expect(deserializeAsync(v14(`21 ${hex}`))).rejects.toMatchObject({ code, offset });
});

test("an HMAC key that ends inside a byte is refused, since the record has no length", async () => {
  const key = await crypto.subtle.generateKey({ name: "HMAC", hash: "SHA-256", length: 128 }, true, ["sign"]);
  // Only some runtimes make such a key.
  Object.defineProperty(key, "algorithm", { value: { ...key.algorithm, length: 125 } });
  await expect(serializeAsync({ key })).rejects.toMatchObject({ code: "UNCLONEABLE", path: "value.key" });
});

test("an RSA key with three primes is refused, since WebCrypto exports two", async () => {
  const algorithm = { name: "RSA-PSS", hash: "SHA-256", modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) };
  const { privateKey } = await crypto.subtle.generateKey(algorithm, true, ["sign"]);
  const jwk = await crypto.subtle.exportKey("jwk", privateKey);
  // What such a key exports: primes whose product is less than the modulus.
  vi.spyOn(crypto.subtle, "exportKey").mockResolvedValueOnce({ ...jwk, q: "Aw" });
  await expect(serializeAsync({ privateKey })).rejects.toMatchObject({ code: "UNCLONEABLE", path: "value.privateKey" });
});
