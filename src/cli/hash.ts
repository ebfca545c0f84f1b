import { shifted } from "../core/errors.ts";
import { fingerprint, fingerprintWith } from "../fingerprint/fingerprint.ts";
import { decodeAsync } from "../formats/bun/host/deserialize.ts";
import { formatFor } from "../formats/table.ts";
import { withStandIns } from "../rich/stand-ins.ts";
import type { Input } from "./input.ts";
import { parseJson, parseJsonLines } from "./json-input.ts";
import { payloadsOf } from "./payloads.ts";
import { print } from "./terminal.ts";

/** Prints the fingerprint of each value, one to a line. A registered class counts by the name that is stored. */
export async function hash(input: Input): Promise<void> {
  if (input.kind === "json") {
    const values = input.hasLines
      ? parseJsonLines(input.text)
      : [parseJson(input.text, "the input is not a payload, and not JSON")];
    for (const value of values) await print(`${fingerprint(value)}\n`);
    return;
  }
  for await (const { bytes, offset } of payloadsOf(input)) {
    const { decode, types } = withStandIns(formatFor(bytes));
    const value = await decodeAsync(decode, bytes, undefined).catch((error: unknown) =>
      Promise.reject(shifted(error, offset)),
    );
    await print(`${fingerprintWith(value, { types, unregistered: "refuse" })}\n`);
  }
}
