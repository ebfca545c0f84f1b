import { shifted } from "../core/errors.ts";
import { fingerprint } from "../fingerprint/fingerprint.ts";
import type { Input } from "./input.ts";
import { parseJson, parseJsonLines } from "./json-input.ts";
import { payloadsOf } from "./payloads.ts";
import { valueIn } from "./reading.ts";
import { StandIns } from "./stand-ins.ts";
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
  for await (const payload of payloadsOf(input)) {
    const { revivers, types } = new StandIns();
    const value = await valueIn(payload, revivers).catch((error: unknown) =>
      Promise.reject(shifted(error, payload.offset)),
    );
    await print(`${fingerprint(value, { types: types as never })}\n`);
  }
}
