import { beyondJson, type PublicData } from "./beyond-json.ts";
import { parsed } from "./generate.ts";
import { generateData } from "./generated-data.ts";

export interface Workload {
  name: string;
  /** Each is encoded on its own. */
  values: unknown[];
  /** Whether JSON can hold them. */
  json: boolean;
  /** Whether the contenders do different work on it, which keeps it out of the means. */
  standsApart: boolean;
}

/** What one process gets to see. */
export type DataChoice = "public" | "beyond" | "generated" | "mixed";

function singles(values: Record<string, unknown>, json: boolean, standsApart: boolean = false): Workload[] {
  return Object.entries(values).map(([name, value]) => ({ name, values: [value], json, standsApart }));
}

function publicWorkloads({ documents, messages }: PublicData): Workload[] {
  const lists = Object.entries(messages).map(([name, values]) => ({ name, values, json: true, standsApart: false }));
  return [...singles(documents, true), ...lists];
}

function generatedWorkloads({ documents, english }: PublicData): Workload[] {
  const translations = documents["non-latin-text"] as string[][];
  const { json, others, apart } = generateData(english, translations, documents["syntax-tree"] as object);
  return [...singles(parsed(json), true), ...singles(others, false), ...singles(apart, false, true)];
}

export function workloadsOf(data: PublicData, choice: DataChoice): Workload[] {
  if (choice === "public") return publicWorkloads(data);
  if (choice === "beyond")
    return Object.entries(beyondJson(data)).map(([name, values]) => ({
      name,
      values,
      json: false,
      standsApart: false,
    }));
  if (choice === "generated") return generatedWorkloads(data);
  if (choice === "mixed") return [...publicWorkloads(data), ...generatedWorkloads(data)];
  throw new RangeError(`--data must be public, beyond, generated or mixed, not ${choice}`);
}
