import { NO_KEYS } from "../../values/array-keys.ts";
import { Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { Frame, Phase } from "./frame.ts";

/** Layout: tag, properties. */
export function openObject({ out, trail }: Encoder, object: object, keys: string[]): void {
  out.u8(Tag.Object);
  trail.push(new Frame(object, Phase.Properties, keys));
}

/** Layout: tag, `u32` length, (`u32` index, value)…, then the end mark or the properties mark and properties. */
export function openArray({ out, trail }: Encoder, array: unknown[]): void {
  const { length } = array;
  out.tagged(Tag.Array, length);
  trail.push(new Frame(array, Phase.Elements, NO_KEYS, length));
}

/** Layout: tag, (key, value)…, end byte, properties. */
export function openMap({ out, trail }: Encoder, map: object): void {
  out.u8(Tag.Map);
  trail.push(new Frame(map, Phase.Entries)).iterator = Map.prototype.entries.call(map);
}

/** Layout: tag, members, end byte, properties. */
export function openSet({ out, trail }: Encoder, set: object): void {
  out.u8(Tag.Set);
  trail.push(new Frame(set, Phase.Members)).iterator = Set.prototype.values.call(set);
}
