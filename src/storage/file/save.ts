import { fileURLToPath } from "node:url";
import { NEW_FILE, PROGRESS, resolveOptions, SAVING, SIGNAL, SLICING } from "../../core/resolver.ts";
import { piecesOf, type ToStreamOptions } from "../../rich/streams.ts";
import { RICH_WRITE_FAMILIES } from "../../rich/writing.ts";
import { replaceFile } from "../draft.ts";
import { type LogFile, PRIVATE_MODE, writeAll } from "../log/file.ts";
import { sectionsOf } from "./sections.ts";

/** Options for `save`, which also takes those of rich mode. */
export interface SaveOptions<Types = Record<string, unknown>> extends ToStreamOptions<Types> {
  /** Compresses the file with zlib. Default `false`. */
  compress?: boolean;
  /** The permissions of a file that is new. Default `0o600`, which lets only its owner read and write it. */
  mode?: number;
  /** Hears how many bytes of the file have been written. */
  onProgress?: (bytes: number) => void;
}

/**
 * Stores one value of any size in a file, and resolves once that is durable. Whatever happens, the path holds the old file
 * or the new one. The value is stored as it is at the call, unless `immutable` is set.
 *
 * @throws {DataCloneError} with the path of a part that would not come back equal.
 */
export async function save<Types>(path: string | URL, value: unknown, options?: SaveOptions<Types>): Promise<void> {
  const resolved = resolveOptions(options as SaveOptions, "save", [
    ...RICH_WRITE_FAMILIES,
    SIGNAL,
    PROGRESS,
    NEW_FILE,
    SAVING,
    SLICING,
  ]);
  const { mode = PRIVATE_MODE, compress = false, signal, onProgress } = resolved;
  signal?.throwIfAborted();
  const sections = sectionsOf(piecesOf(value, resolved), compress);
  async function write(file: LogFile): Promise<void> {
    let offset = 0;
    for await (const section of sections) {
      signal?.throwIfAborted();
      for (const bytes of section) {
        await writeAll(file, bytes, offset);
        offset += bytes.length;
      }
      onProgress?.(offset);
    }
  }
  await replaceFile(typeof path === "string" ? path : fileURLToPath(path), mode, write, signal);
}
