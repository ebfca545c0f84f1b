import { Mark, Tag } from "../tags.ts";
import { define, makeSparse, storeCarefully } from "./containers.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { readValue } from "./value.ts";

/** Reads one value and all it holds. */
export function walk(decoder: Decoder): unknown {
  const root = readValue(decoder);
  while (decoder.frame !== undefined) advance(decoder, decoder.frame);
  return root;
}

/** Reads children until one opens a container or the phase ends. */
function advance(decoder: Decoder, frame: Frame): void {
  switch (frame.phase) {
    case Phase.Properties:
    case Phase.ExtraProperties:
      readProperties(decoder, frame);
      break;
    case Phase.Elements:
      readElements(decoder, frame);
      break;
    case Phase.Members:
      readMembers(decoder, frame);
      break;
    case Phase.Cause:
      if (frame.count++ === 0) define(frame.target, "cause", readValue(decoder), false);
      else decoder.close(frame);
      break;
    default:
      readEntries(decoder, frame);
  }
}

function readProperties(decoder: Decoder, frame: Frame): void {
  const { strings } = decoder;
  const target = frame.target as Record<string, unknown>;
  const isPlain = frame.phase === Phase.Properties;
  do {
    const key = strings.readKey();
    if (key === undefined) {
      decoder.close(frame);
      return;
    }
    if (isPlain && strings.assignable) target[key] = readValue(decoder);
    else storeCarefully(frame, key, readValue(decoder));
  } while (decoder.frame === frame);
}

function readElements(decoder: Decoder, frame: Frame): void {
  const { input } = decoder;
  const array = frame.target as unknown[];
  do {
    const index = input.u32();
    if (index >= array.length || index === Mark.ArrayProperties) {
      if (index === Mark.End) {
        decoder.close(frame);
        return;
      }
      if (index === Mark.ArrayProperties) {
        frame.phase = Phase.ExtraProperties;
        return;
      }
      if (!frame.sparse) makeSparse(frame);
    }
    array[index] = readValue(decoder);
  } while (decoder.frame === frame);
}

/** Steps over a Map's or Set's end byte, if that is what comes next. */
function endsWith(decoder: Decoder, frame: Frame, endTag: Tag): boolean {
  const { input } = decoder;
  if (input.bytes[input.offset] !== endTag) return false;
  input.tag();
  frame.phase = Phase.ExtraProperties;
  return true;
}

function readEntries(decoder: Decoder, frame: Frame): void {
  const map = frame.target as Map<unknown, unknown>;
  do {
    if (frame.phase === Phase.MapValue) {
      frame.phase = Phase.MapKey;
      map.set(frame.held, readValue(decoder));
    } else {
      if (endsWith(decoder, frame, Tag.MapEnd)) return;
      frame.phase = Phase.MapValue;
      frame.held = readValue(decoder);
    }
  } while (decoder.frame === frame);
}

function readMembers(decoder: Decoder, frame: Frame): void {
  const set = frame.target as Set<unknown>;
  while (decoder.frame === frame && !endsWith(decoder, frame, Tag.SetEnd)) set.add(readValue(decoder));
}
