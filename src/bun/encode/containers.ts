import { NO_KEYS } from "../../values/array-keys.ts";
import { Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { newFrame, Phase } from "./frame.ts";

/** Past the limit of depth, the frame is refused. */
function open({ lane, trail }: Encoder, source: object, phase: Phase, keys: readonly string[], length: number): void {
  if (lane !== undefined && trail.depth < trail.room) lane.write(source, keys, length, 0);
  else trail.push(newFrame(source, phase, keys, length));
}

/** Layout: tag, properties. */
export function openObject(encoder: Encoder, object: object, keys: string[]): void {
  encoder.out.u8(Tag.Object);
  open(encoder, object, Phase.Properties, keys, 0);
}

/** Layout: tag, `u32` length, (`u32` index, value)…, then the end mark or the properties mark and properties. */
export function openArray(encoder: Encoder, array: unknown[]): void {
  const { length } = array;
  encoder.out.tagged(Tag.Array, length);
  open(encoder, array, Phase.Elements, NO_KEYS, length);
}

/** Layout: tag, (key, value)…, end byte, properties. */
export function openMap({ out, trail }: Encoder, map: object): void {
  out.u8(Tag.Map);
  trail.push(newFrame(map, Phase.Entries)).iterator = Map.prototype.entries.call(map);
}

/** Layout: tag, members, end byte, properties. */
export function openSet({ out, trail }: Encoder, set: object): void {
  out.u8(Tag.Set);
  trail.push(newFrame(set, Phase.Members)).iterator = Set.prototype.values.call(set);
}
