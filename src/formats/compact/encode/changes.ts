// A stream is written over many turns of the event loop, in which the program may change the value.
import { Refusal } from "../../../core/errors.ts";
import { Kind, slot } from "../../../values/kinds.ts";
import { type Frame, Phase } from "./frame.ts";

export function changed(how: string): Refusal {
  return new Refusal(
    "UNCLONEABLE",
    `${how} while it was being written (leave the value alone until that has ended, or pass a copy)`,
  );
}

export function sizeOf(collection: object, kind: Kind): number {
  return slot(kind === Kind.Map ? Map : Set, "size", collection);
}

/** Whether a container whose contents are all written has other elements, members or keys than it had when it was opened. */
export function hasChanged({ source, phase, index, length, keys, plan }: Frame): boolean {
  if (phase === Phase.Entries || phase === Phase.Members)
    return index !== length || sizeOf(source, plan?.kind as Kind) !== length;
  if (Array.isArray(source)) return source.length !== length;
  const now = Object.keys(source).filter((key) => !(plan?.hasOwnConstructor && key === "constructor"));
  return now.length !== keys.length || now.some((key, i) => key !== keys[i]);
}
