import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const BUN = `${ROOT}node_modules/.bin/bun`;
export const child = (name) => `${ROOT}test/children/${name}.mjs`;
