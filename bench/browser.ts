// The benchmark of public data in Chromium, where there is no Buffer. It takes `--data` and `--filter`.
import { createRequire } from "node:module";
import { parseArgs } from "node:util";
import { buildSync } from "esbuild";
import { launchChromium } from "../scripts/chromium.ts";
import { builtRelease } from "../scripts/releases.ts";
import type { Row } from "./measure.ts";
import { loadPublicData } from "./public-data.ts";
import { OURS, speedTable } from "./report.ts";

const require: NodeJS.Require = createRequire(import.meta.url);
const { values: flags } = parseArgs({
  options: { data: { type: "string", default: "public" }, filter: { type: "string", default: "" } },
});
const PAGE = `
  import * as twin from "./.release/twin/index.js";
  import * as release from ${JSON.stringify(`${builtRelease()}/index.js`)};
  import * as rich from "clonewire/rich";
  import { createCodec } from ${JSON.stringify(`${builtRelease()}/rich.js`)};
  import { BEYOND_JSON_TYPES as types } from "./bench/beyond-json.ts";
  import { compareInPage } from "./bench/page.ts";
  export const run = (...input) =>
    compareInPage({ twin, release, rich: rich.createCodec({ types }), "rich release": createCodec({ types }) }, ...input);`;
const { outputFiles } = buildSync({
  stdin: { contents: PAGE, resolveDir: "." },
  bundle: true,
  write: false,
  globalName: "page",
  // Benchmark.js cannot be bundled, so it is loaded as a script.
  external: ["benchmark"],
  banner: { js: "const require = () => Benchmark;" },
});

const browser = await launchChromium();
try {
  const page = await browser.newPage();
  page.on("console", (line) => process.stderr.write(`${line.text()}… `));
  for (const name of ["lodash", "benchmark"]) await page.addScriptTag({ path: require.resolve(name) });
  await page.addScriptTag({ content: outputFiles[0].text });
  const input = JSON.stringify([loadPublicData(), flags.data, flags.filter]);
  const rows: Row[] = await page.evaluate(`page.run(...JSON.parse(${JSON.stringify(input)}))`);
  console.log(
    `\n\nChromium ${browser.version()}\n\n${speedTable(rows, [
      [OURS, "twin"],
      [OURS, "release"],
      [OURS, "msgpackr"],
      [OURS, "JSON"],
      ["rich", "rich release"],
      ["rich", "msgpackr"],
    ])}`,
  );
} finally {
  await browser.close();
}
