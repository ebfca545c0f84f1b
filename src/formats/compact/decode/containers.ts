// How a value gets into the container that waits for it.

import type { List } from "../../../core/intrinsics.ts";
import { append, define } from "../../../core/intrinsics.ts";
import { isIndex } from "../../../values/array-keys.ts";
import { makeSparse, store } from "../../../values/construct.ts";
import { OMIT } from "../../../values/properties.ts";
import type { Box } from "../../../walk/policy.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, Phase } from "./frame.ts";

/** An array is allocated at its declared length only while that stays in proportion to the input. Otherwise it grows. */
function placeElement(decoder: Decoder, frame: Frame, value: unknown): void {
  const array = frame.target as unknown[];
  const { index } = frame;
  if (index > array.length && !frame.isSparse) makeSparse(frame, index + 1);
  const inheritsNone = frame.special === undefined && decoder.inheritance.hasNoElementsBelow(index + 1);
  if (inheritsNone) array[index] = value;
  else define(array, index, value, true);
}

/** An array that has grown with its elements gets its declared length at its end. */
export function endElements(frame: Frame): void {
  const array = frame.target as unknown[];
  if (array.length === frame.length) return;
  if (!frame.isSparse) makeSparse(frame, frame.length);
  array.length = frame.length;
}

function placeProperty(decoder: Decoder, frame: Frame, key: string | symbol, value: unknown): void {
  const { target } = frame;
  // These would not be properties, but change the object's contents.
  const isList = Array.isArray(target) || (ArrayBuffer.isView(target) && !(target instanceof DataView));
  const isNumeric =
    typeof key === "string" && (Array.isArray(target) ? isIndex(key) : `${+key}` === key || key === "-0");
  if ((isList && isNumeric) || Object.getOwnPropertyDescriptor(target, key)?.configurable === false)
    decoder.malformed(`this object cannot have the property ${JSON.stringify(String(key))}`);
  if (isNumeric && !frame.isSparse) makeSparse(frame, 1);
  define(target, key, value, !frame.isHidden);
}

function placeKey(decoder: Decoder, frame: Frame, key: unknown): void {
  const isValid =
    typeof key === "string" || (typeof key === "symbol" && key !== OMIT && frame.phase === Phase.Properties);
  if (!isValid && frame.phase !== Phase.Entries) decoder.malformed("expected a key");
  frame.key = key;
  frame.hasKey = true;
}

function placeValue(decoder: Decoder, frame: Frame, value: unknown): void {
  const { phase, target, key } = frame;
  switch (phase) {
    case Phase.Fields:
    case Phase.Pairs:
      return void store(
        frame,
        frame.shape?.keys[frame.index] ?? (key as string),
        value,
        frame.special === undefined,
        decoder,
      );
    case Phase.Elements:
      return void placeElement(decoder, frame, value);
    case Phase.Entries:
      return void (key === OMIT || Map.prototype.set.call(target, key, value));
    case Phase.Members:
      return void Set.prototype.add.call(target, value);
    case Phase.Data:
      (target as Box).value = value;
      return;
    case Phase.Parts:
      return void append(target as List<unknown>, value);
    case Phase.Properties:
      placeProperty(decoder, frame, key as string, value);
  }
}

/** Gives a container its next key or value. `OMIT` takes a place, and leaves nothing in it. */
export function place(decoder: Decoder, frame: Frame, value: unknown): void {
  const { phase } = frame;
  const hasKeys = phase === Phase.Pairs || phase === Phase.Entries || phase === Phase.Properties;
  if (hasKeys && !frame.hasKey) return void placeKey(decoder, frame, value);
  if (typeof value !== "symbol" || value !== OMIT) placeValue(decoder, frame, value);
  frame.index++;
  frame.hasKey = frame.isHidden = false;
}
