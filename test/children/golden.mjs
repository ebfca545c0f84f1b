import { fingerprint } from "../../dist/fingerprint.js";
import * as core from "../../dist/index.js";
import * as rich from "../../dist/rich.js";
import { golden, goldenFingerprints } from "../support/bytes.mjs";
import { checkFeatures } from "../support/feature-checks.mjs";
import { wrongFingerprints } from "../support/fingerprint-cases.mjs";
import { checkGolden } from "../support/golden-checks.mjs";

console.log(
  JSON.stringify({
    ...(await checkGolden(core, golden)),
    missing: await checkFeatures(core, rich),
    fingerprints: wrongFingerprints(fingerprint, goldenFingerprints()),
  }),
);
