import { expect, test } from "vitest";
import { runInWorkerd } from "../../scripts/workerd.ts";
import { goldenFingerprints } from "../support/bytes.mjs";
import { tempPaths } from "../support/files.mjs";

const newPath = tempPaths();
const WORKER = `
  import * as core from "clonewire";
  import * as rich from "clonewire/rich";
  import { checkFeatures } from "./test/support/feature-checks.mjs";
  import { fingerprint } from "clonewire/fingerprint";
  import { wrongFingerprints } from "./test/support/fingerprint-cases.mjs";
  const wrong = () => wrongFingerprints(fingerprint, ${JSON.stringify(goldenFingerprints())});
  export default {
    test: async () => console.log("missing:", JSON.stringify([...(await checkFeatures(core, rich)), ...wrong()])),
  };`;

// Before 2024-09-26, platform classes have no toStringTag.
test.each(["2024-09-23", "2025-01-01"])("the features work in workerd at the compatibility date %s", (date) => {
  expect(runInWorkerd(newPath(), WORKER, date)).toContain("missing: []");
});
