import type { FormatName } from "../../core/format.ts";
import type { CodecOptions } from "../../core/options.ts";
import { Version } from "../../formats/table.ts";

/** What the peer's hello allows this side to send. */
export interface Negotiated {
  /** The peer's version word. */
  readonly hello: number;
  /** The newest format version that is written to it. */
  readonly version: 13 | 14 | 15 | 16;
  /** Whether causes are kept. */
  readonly causes: boolean;
  /** Whether Buffers stay Buffers. */
  readonly buffers: boolean;
}

/** The hello's word: a protocol number in the low half, flags in the high half. */
export enum Hello {
  OldBun = 1,
  Bun = 2,
  ReadsV15 = 0x1_0000,
  ReadsV16 = 0x2_0000,
  /** A whole payload in the compact format, in a frame of Bun's. */
  ReadsCompact = 0x4_0000,
  /** Rich mode's own frames. */
  ReadsShapes = 0x8_0000,
  Ours = Bun | ReadsV15 | ReadsV16,
}

/** The hello of a channel whose codec reads this format. A foreign codec may wrap rich mode. */
export function helloFor(reads: FormatName): number {
  if (reads === "compact") return Hello.Ours | Hello.ReadsCompact | Hello.ReadsShapes;
  return reads === "foreign" ? Hello.Ours | Hello.ReadsCompact : Hello.Ours;
}

/** Whether a hello is clonewire's, and has this flag. */
export function announces(hello: number, flag: Hello): boolean {
  return (hello & 0x3_ffff) === Hello.Ours && (hello & flag) === flag;
}

function newestVersion(hello: number): Negotiated["version"] {
  const protocol = hello & 0xffff;
  if (protocol === Hello.OldBun) return Version.Legacy;
  if (protocol === Hello.Bun && hello & Hello.ReadsV15) return Version.CauseMarkers;
  return protocol === Hello.Bun && hello & Hello.ReadsV16 ? Version.CauseTag : Version.Standard;
}

export function negotiate(hello: number, { maxVersion = Version.CauseTag, envelope = true }: CodecOptions): Negotiated {
  const newest = newestVersion(hello);
  const version = newest <= maxVersion ? newest : (Math.min(maxVersion, Version.Standard) as 13 | 14);
  return { hello, version, causes: version > Version.Standard, buffers: envelope && version > Version.Legacy };
}
