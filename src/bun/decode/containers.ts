import { makeSparse } from "../../values/construct.ts";
import type { Decoder } from "./decoder.ts";
import { Phase } from "./frame.ts";

/** An element takes at least an index and a tag. */
export const MIN_ELEMENT_BYTES = 5;

/** Allocates by the declared length only while the input is long enough to fill every array so allocated. */
export function openArray(decoder: Decoder): unknown[] {
  const length = decoder.input.u32();
  const fits = length <= decoder.slotBudget;
  const array = decoder.objects.add<unknown[]>(fits ? new Array(length) : []);
  const frame = decoder.open(
    array,
    fits && decoder.inheritance.isEmptyBelow(length) ? Phase.Elements : Phase.OddElements,
  );
  if (fits) decoder.slotBudget -= length;
  else {
    makeSparse(frame);
    array.length = length;
  }
  return array;
}
