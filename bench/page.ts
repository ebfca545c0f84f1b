// The part of the browser benchmark that runs in the page.
import type { Codec } from "clonewire";
import type { PublicData } from "./beyond-json.ts";
import { PORTABLE_CONTENDERS } from "./contenders.ts";
import { type Contender, compare, type Row } from "./measure.ts";
import { type DataChoice, workloadsOf } from "./workloads.ts";

/** `builds` are other copies of clonewire, by name. */
export function compareInPage(
  builds: Record<string, Codec>,
  data: PublicData,
  choice: DataChoice,
  filter: string,
): Row[] {
  const others = Object.entries(builds).map(
    ([name, { serialize, deserialize }]): Contender => ({
      name,
      encode: (value) => serialize(value),
      decode: (bytes) => deserialize(bytes),
    }),
  );
  return compare([...PORTABLE_CONTENDERS, ...others], workloadsOf(data, choice), filter, 21, (name) =>
    console.log(name),
  );
}
