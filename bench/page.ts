// The part of the browser benchmark that runs in the page.
import { PORTABLE_CONTENDERS } from "./contenders.ts";
import { compare, type Results } from "./measure.ts";
import { type Sources, workloadsFrom } from "./shapes.ts";

export function run(sources: Sources, filter: string): Results {
  return compare(PORTABLE_CONTENDERS, workloadsFrom(sources), filter, 5, (name) => console.log(name));
}
