import type { CodecOptions } from "../../core/options.ts";
import { Version } from "../../formats/bun/tags.ts";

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
  Ours = Bun | ReadsV15 | ReadsV16,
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
