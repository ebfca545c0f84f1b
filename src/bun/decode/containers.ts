import { makeSparse } from "../../values/construct.ts";
import type { Decoder } from "./decoder.ts";
import { Phase } from "./frame.ts";

/** Allocates by the declared length only while the slots so allocated stay in proportion to the input. */
export function openArray(decoder: Decoder): unknown[] {
  const length = decoder.input.u32();
  const fits = length <= decoder.slotBudget;
  const array = decoder.objects.add<unknown[]>(fits ? new Array(length) : []);
  const frame = decoder.open(array, Phase.Elements);
  if (fits) decoder.slotBudget -= length;
  else {
    makeSparse(frame);
    array.length = length;
  }
  return array;
}
