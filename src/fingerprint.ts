export { type FingerprintOptions, fingerprint } from "./fingerprint/fingerprint.ts";
