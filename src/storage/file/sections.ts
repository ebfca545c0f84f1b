// A saved file, which `docs/formats/file.md` specifies, is a header and then the payload in sections, each with a checksum.

import { Buffer } from "node:buffer";
import { promisify } from "node:util";
import { crc32, deflateRaw, inflateRaw } from "node:zlib";
import { Chunks } from "../../bytes/chunks.ts";
import { DecodeError } from "../../core/errors.ts";

/** A transfer in text mode would change the line ending, and so be noticed. */
export const FILE_MAGIC: Buffer = /* @__PURE__ */ Buffer.from("CWFILE\r\n", "latin1");
const FILE_VERSION = 1;
/** Layout: magic, `u8` version, `u8` 1 if the sections are compressed. */
const FILE_HEADER_BYTES = 10;

/** How much of the payload a section holds, unless it is the last. Compression can add a little to that. */
export const SECTION_BYTES = 0x10_0000;
const MAX_STORED_BYTES = SECTION_BYTES + 0x1000;
/** Higher levels take several times as long, and save only a few percent more of these bytes. */
const COMPRESSION_LEVEL = 3;

export const looksSaved = (start: Uint8Array): boolean => FILE_MAGIC.equals(start.subarray(0, FILE_MAGIC.length));

/** The bytes of a file that holds the payload in `pieces`, a section at a time. Each is valid until the next is asked for. */
export async function* sectionsOf(
  pieces: AsyncGenerator<Uint8Array, void>,
  compress: boolean,
): AsyncGenerator<Uint8Array[], void> {
  const header = Buffer.concat([FILE_MAGIC, Uint8Array.of(FILE_VERSION, Number(compress))]);
  let checksum = crc32(header);
  yield [header];
  const chunks = new Chunks(async () => (await pieces.next()).value ?? undefined, Infinity);
  try {
    for (;;) {
      const content = (await chunks.peek(SECTION_BYTES)).subarray(0, SECTION_BYTES);
      chunks.skip(content.length);
      const stored =
        compress && content.length > 0
          ? await promisify(deflateRaw)(content, { level: COMPRESSION_LEVEL, chunkSize: 0x4_0000 })
          : content;
      const head = Buffer.alloc(8);
      head.writeUInt32LE(stored.length);
      checksum = crc32(head.subarray(0, 4), checksum);
      if (stored.length > 0) checksum = crc32(stored, checksum);
      head.writeUInt32LE(checksum, 4);
      yield [head, stored];
      // An empty section marks the end of the file.
      if (content.length === 0) return;
    }
  } finally {
    await pieces.return();
  }
}

function damagedAt(offset: number): DecodeError {
  return new DecodeError("MALFORMED", "the file is damaged (restore it, or make the value anew)", offset);
}

async function take(chunks: Chunks, byteLength: number): Promise<Buffer> {
  const bytes = await chunks.peek(byteLength);
  if (bytes.length < byteLength)
    throw new DecodeError("TRUNCATED", "the file is cut short", chunks.offset + bytes.length);
  chunks.skip(byteLength);
  return Buffer.from(bytes.buffer, bytes.byteOffset, byteLength);
}

/**
 * The payload in the bytes of a saved file. No piece is given before its checksum is found right. A caller that only wants the
 * checksums verified passes `false` for `inflates`.
 */
export async function* payloadIn(chunks: Chunks, inflates: boolean = true): AsyncGenerator<Uint8Array, void> {
  const header = await take(chunks, FILE_HEADER_BYTES);
  const [version, isCompressed] = header.subarray(FILE_MAGIC.length);
  if (version !== FILE_VERSION)
    throw new DecodeError(
      "UNSUPPORTED_VERSION",
      `expected file format ${FILE_VERSION}, found ${version}: upgrade clonewire`,
      FILE_MAGIC.length,
    );
  for (let checksum = crc32(header); ; ) {
    const { offset } = chunks;
    const head = await take(chunks, 8);
    const [length, expected] = [head.readUInt32LE(0), head.readUInt32LE(4)];
    if (length > MAX_STORED_BYTES) throw damagedAt(offset);
    checksum = crc32(head.subarray(0, 4), checksum);
    const stored = await take(chunks, length);
    if (length > 0) checksum = crc32(stored, checksum);
    if (checksum !== expected) throw damagedAt(offset);
    if (length === 0) break;
    if (!(isCompressed && inflates)) yield stored;
    else
      yield await promisify(inflateRaw)(stored, { maxOutputLength: SECTION_BYTES, chunkSize: 0x4_0000 }).catch(() =>
        Promise.reject(damagedAt(offset)),
      );
  }
  if ((await chunks.peek(1)).length > 0)
    throw new DecodeError("MALFORMED", "stray bytes follow the file's end", chunks.offset);
}
