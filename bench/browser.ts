// The codec benchmark in Chromium, where there is no Buffer. An argument filters by name.
import { createRequire } from "node:module";
import { buildSync } from "esbuild";
import { launchChromium } from "../scripts/chromium.ts";
import type { Row } from "./measure.ts";
import { OURS, speedTable } from "./report.ts";
import { loadSources } from "./workloads.ts";

const require: NodeJS.Require = createRequire(import.meta.url);
const { outputFiles } = buildSync({
  entryPoints: ["bench/page.ts"],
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
  const input = JSON.stringify([loadSources(), process.argv[2] ?? ""]);
  const rows: Row[] = await page.evaluate(`page.run(...JSON.parse(${JSON.stringify(input)}))`);
  console.log(
    `\n\nChromium ${browser.version()}\n\n${speedTable(rows, [
      [OURS, "msgpackr"],
      [OURS, "JSON"],
    ])}`,
  );
} finally {
  await browser.close();
}
