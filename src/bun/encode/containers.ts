import { Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";

/** Layout: tag, properties. */
export function openObject(encoder: Encoder, object: object, keys: string[], parent: Frame | undefined): Frame {
  const frame = encoder.open(parent, object, Phase.Properties);
  frame.keys = keys;
  encoder.out.u8(Tag.Object);
  return frame;
}

/** Layout: tag, `u32` length, (`u32` index, value)…, then the end mark or the properties mark and properties. */
export function openArray(encoder: Encoder, array: unknown[], parent: Frame | undefined): Frame {
  const frame = encoder.open(parent, array, Phase.Elements);
  frame.length = array.length;
  frame.held = Object.getPrototypeOf(array) ?? Array.prototype;
  encoder.out.tagged(Tag.Array, frame.length);
  return frame;
}

/** Layout: tag, (key, value)…, end byte, properties. */
export function openMap(encoder: Encoder, map: Map<unknown, unknown>, parent: Frame | undefined): Frame {
  const frame = encoder.open(parent, map, Phase.MapValue);
  frame.iterator = Map.prototype.entries.call(map);
  encoder.out.u8(Tag.Map);
  return frame;
}

/** Layout: tag, members, end byte, properties. */
export function openSet(encoder: Encoder, set: Set<unknown>, parent: Frame | undefined): Frame {
  const frame = encoder.open(parent, set, Phase.Members);
  frame.iterator = Set.prototype.values.call(set);
  encoder.out.u8(Tag.Set);
  return frame;
}
