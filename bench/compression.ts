// What the compressing codec of docs/recipes.md saves.
import { deflateRawSync } from "node:zlib";
import { serialize } from "clonewire";
import { loadPublicData } from "./public-data.ts";
import { table } from "./report.ts";

const { documents, english } = loadPublicData();
const text: string = english.join(" ").replace(/[^ -~]/g, "-");
const VALUES: Record<string, unknown> = {
  "An English text": text,
  "The same with one dash": `${text}–`,
  "A webhook": documents["webhook-push"],
  "A table of flights": documents.flights,
};

const rows: string[][] = Object.entries(VALUES).map(([name, value]) => {
  const forms = [serialize(value), Buffer.from(JSON.stringify(value))];
  return [
    name,
    ...forms.flatMap((bytes) => [bytes, deflateRawSync(bytes)]).map(({ length }) => length.toLocaleString("en")),
  ];
});
console.log(table([["Value", "clonewire", "compressed", "JSON", "compressed"], ...rows]));
