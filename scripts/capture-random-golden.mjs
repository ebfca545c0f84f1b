// Writes golden/release-0.3.0/random.json.gz: random values as release 0.3.0 wrote them, each with what it read back.
import { mkdirSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { anyValue, TYPES } from "../test/support/any-value.mjs";
import { outline } from "../test/support/outline.mjs";
import { importRelease } from "./releases.ts";

Error.stackTraceLimit = 0;
const { createCodec } = await importRelease("rich", "0.3.0");
const codec = createCodec({ types: TYPES });
const options = fc.constantFrom({}, { exact: true }, { maxVersion: 14 }, { tree: true }, { redact: true });
const rows = fc
  .sample(fc.tuple(anyValue({ carried: true }), options), { seed: 23, numRuns: 1500 })
  .flatMap(([make, chosen]) => {
    try {
      const bytes = Buffer.from(codec.serialize(make(), chosen));
      return bytes.includes("CWAX") ? [[bytes.toString("hex"), outline(codec.deserialize(bytes))]] : [];
    } catch (error) {
      if (error.name !== "DataCloneError") throw error;
      return [];
    }
  });
mkdirSync("golden/release-0.3.0", { recursive: true });
writeFileSync("golden/release-0.3.0/random.json.gz", gzipSync(JSON.stringify(rows), { level: 9 }), { flag: "wx" });
