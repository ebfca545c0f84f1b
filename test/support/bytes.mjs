import { existsSync, readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

const GOLDEN = new URL("../../golden/", import.meta.url);

/** Spaces, line breaks and `#` comments are ignored. */
export function fromHex(text) {
  return new Uint8Array(Buffer.from(text.replace(/#.*|\s/g, ""), "hex"));
}

export const toHex = (bytes) => Buffer.from(bytes).toString("hex");

/** Sixteen bytes a line with their offset, so that a failed comparison shows where. */
export function dump(bytes) {
  return toHex(bytes).replace(/.{1,32}/g, (line, at) => `${at / 2}: ${line.replace(/../g, "$& ")}\n`);
}

/** A version 14 payload with this body. */
export const v14 = (hex) => fromHex(`0e000000 ${hex}`);

export function golden(name) {
  const plain = new URL(`${name}.hex`, GOLDEN);
  return fromHex(String(existsSync(plain) ? readFileSync(plain) : gunzipSync(readFileSync(new URL(`${plain}.gz`)))));
}

export function goldenNames(folder) {
  return readdirSync(new URL(folder, GOLDEN)).map((file) => file.replace(/\.hex(\.gz)?$/, ""));
}

export const goldenFingerprints = () => JSON.parse(readFileSync(new URL("fingerprints/form-1.json", GOLDEN)));

/** Each payload of golden/v8, with the runtime that wrote it, its kind of views and the name of its case. */
export function goldenV8() {
  return goldenNames("v8").flatMap((file) => {
    const captured = JSON.parse(readFileSync(new URL(`v8/${file}`, GOLDEN)));
    const runtime = file.replace(".json", "");
    return ["host", "native"].flatMap((views) =>
      Object.entries(captured[views]).map(([name, hex]) => ({ runtime, views, name, bytes: fromHex(hex) })),
    );
  });
}

/** Returns what `action` throws. */
export function thrown(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
  throw new Error("expected an error");
}
