import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { parse } from "acorn";
import { type Sources, type Workload, workloadsFrom } from "./shapes.ts";

const require: NodeJS.Require = createRequire(import.meta.url);
const LANGUAGES: string[] = ["rus", "cmn_hans", "arb", "hin", "jpn", "ell_monotonic", "kor", "tha", "heb", "vie"];

function read(path: string): string {
  return readFileSync(new URL(`../node_modules/${path}`, import.meta.url), "utf8");
}

const json = (path: string): ReturnType<typeof JSON.parse> => JSON.parse(read(path));

/** The paragraphs of the Universal Declaration of Human Rights in one language. */
function declaration(language: string): string[] {
  return Array.from(read(`udhr/declaration/${language}.html`).matchAll(/<p>([^<]+)<\/p>/g), (match) => match[1]);
}

/** The public data sets, as JSON, so that a browser can be handed the same ones. */
export function loadSources(): Sources {
  const events: { name: string; examples: unknown[] }[] = require("@octokit/webhooks-examples");
  const example = (name: string): unknown => events.find((event) => event.name === name)?.examples[0];
  const sources: Sources = {
    push: example("push"),
    pullRequest: example("pull_request"),
    mime: require("mime-db"),
    atlas: require("world-atlas/countries-110m.json"),
    syntax: parse(read("benchmark/benchmark.js"), { ecmaVersion: 2022 }),
    english: declaration("eng"),
    translations: LANGUAGES.map(declaration),
    whole: {
      earthquakes: json("vega-datasets/data/earthquakes.json").features.slice(0, 300),
      movies: json("vega-datasets/data/movies.json").slice(0, 600),
      flights: json("vega-datasets/data/flights-2k.json"),
      "css-properties": json("mdn-data/css/properties.json"),
      emoji: json("unicode-emoji-json/data-by-emoji.json"),
      "cldr-territories": json("cldr-core/supplemental/territoryInfo.json"),
      "node-releases": json("node-releases/data/processed/envs.json"),
      manifest: json("vitest/package.json"),
    },
  };
  return JSON.parse(JSON.stringify(sources));
}

export function loadWorkloads(): Workload[] {
  return workloadsFrom(loadSources());
}
