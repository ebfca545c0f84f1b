// The general walker. It alone defines what bytes mean; the fast lane only gets to the same values sooner.

import type { List } from "../../../core/intrinsics.ts";
import { define } from "../../../core/intrinsics.ts";
import { replaceChildren } from "../../../values/children.ts";
import type { KeyParts } from "../../../values/keys.ts";
import { kindOfAny } from "../../../values/kinds.ts";
import { attempt, isObject } from "../../../values/properties.ts";
import type { Box } from "../../../walk/policy.ts";
import { Compound, Trait } from "../tags.ts";
import { compoundFrom } from "./compounds.ts";
import { endElements, place } from "./containers.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, Phase, type Special } from "./frame.ts";
import { settleStores } from "./ranges.ts";
import { adopt, NOTHING, readToken } from "./value.ts";

/** Reads one token, and returns its value. */
export function step(decoder: Decoder): unknown {
  const frame = decoder.top;
  const value = readToken(decoder, frame);
  if (typeof value !== "symbol" || value !== NOTHING) place(decoder, frame, value);
  return value;
}

/** Makes `object` the value of the innermost frame, whose parts are all read. */
export function endParts(decoder: Decoder, object: object): void {
  const frame = decoder.top;
  decoder.awaitedKey = undefined;
  frame.target = object;
  frame.phase = Phase.Members;
  adopt(decoder, frame, frame.special as Special);
}

function endCompound(decoder: Decoder, frame: Frame, special: Special): void {
  const value = compoundFrom(decoder, frame.target as List<unknown>, special);
  if (special.compound === Compound.CryptoKey) decoder.awaitedKey = value as KeyParts;
  else if (isObject(value)) endParts(decoder, value);
  else {
    decoder.pop();
    place(decoder, decoder.top, value);
  }
}

function finish(decoder: Decoder, { target }: Frame, special: Special): void {
  const { restorer, revival, traits } = special;
  const value = restorer === undefined ? target : restorer.finish(special.created);
  if ((traits & Trait.OwnConstructor) !== 0 && revival?.class !== undefined)
    define(value as object, "constructor", revival.class, true);
  if (decoder.unfinished?.delete(target) && decoder.replacements?.has(target)) decoder.replacements.set(target, value);
  decoder.objects.items[special.index] = value;
  decoder.isInError = special.wasInError;
  decoder.pop();
  if (!special.isPlaced) place(decoder, decoder.top, value);
}

/** Goes on from each phase that is over, until a frame waits for a token or a key, or the payload is finished. */
export function closeFrames(decoder: Decoder): void {
  for (let frame = decoder.top; frame.index === frame.length && decoder.depth > 1; frame = decoder.top) {
    const { special, phase } = frame;
    if (phase === Phase.Elements) endElements(frame);
    if (special === undefined) decoder.pop();
    else if (phase === Phase.Parts) endCompound(decoder, frame, special);
    else if ((special.traits & Trait.Properties) === 0 || phase === Phase.Properties) finish(decoder, frame, special);
    else {
      frame.phase = Phase.Properties;
      frame.length = Infinity;
    }
    if (decoder.awaitedKey !== undefined) return;
  }
}

/** The finished value. Any object that had to be replaced after its container got it is replaced now. */
export function rootOf(decoder: Decoder): unknown {
  const root = decoder.frames[0].target as Box;
  if (decoder.members !== undefined) settleStores(decoder, decoder.members);
  const { replacements, objects } = decoder;
  if (replacements === undefined) return root.value;
  const replacementOf = (child: unknown): unknown => replacements.get(child) ?? child;
  for (let i = 0; i < objects.size; i++) {
    const object = objects.items[i];
    // What a `decode` has made may refuse to be looked at or changed.
    if (isObject(object)) attempt(() => replaceChildren(object, kindOfAny(object), replacementOf));
  }
  return replacementOf(root.value);
}
