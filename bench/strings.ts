// The ways to write a Latin-1 string, by its length. Run it with each runtime to choose what `src/bytes/text-output.ts` does there.
import { putLatin1ByHand } from "../src/bytes/text.ts";
import { bufferOutput, isAsciiOrLatin1, isLatin1, type TextOutput, webOutput } from "../src/bytes/text-output.ts";
import { parsed } from "./generate.ts";
import { lead, pairedRounds } from "./paired.ts";

const bytes = new Uint8Array(0x1_0000);
const view = new DataView(bytes.buffer);
const byHand = (text: string): boolean => putLatin1ByHand(view, 0, text, text.length);
const through =
  (codec: TextOutput) =>
  (text: string): boolean =>
    codec.writeLatin1(bytes, 0, text, text.length);

const WAYS: Record<string, (text: string) => boolean> = {
  "by hand": byHand,
  "match, write": through(bufferOutput(0, isLatin1)),
  "count, write": through(bufferOutput(0, isAsciiOrLatin1)),
  encodeInto: through(webOutput()),
};

const rows = [8, 16, 24, 36, 70, 400, 3000].map((length) => {
  const texts: string[] = parsed(Array.from({ length: 200 }, (_, i) => `${i}`.padEnd(length, "https://a.example/")));
  const actions = Object.values(WAYS).map((write) => () => texts.every(write));
  const times = pairedRounds(actions, 41);
  const leads = Object.keys(WAYS).map((name, i) => [name, `${lead(times[i], times[0]).toFixed(1)}×`]);
  return { characters: length, ...Object.fromEntries(leads) };
});
console.table(rows);
