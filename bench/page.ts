// The part of the browser benchmark that runs in the page.
import { PORTABLE_CONTENDERS } from "./contenders.ts";
import { compare, type Row } from "./measure.ts";
import { type Sources, workloadsFrom } from "./shapes.ts";

export function run(sources: Sources, filter: string): Row[] {
  return compare(PORTABLE_CONTENDERS, workloadsFrom(sources), filter, 15, (name) => console.log(name));
}
