import type { Reader } from "../../../bytes/reader.ts";
import { globalType, nodeKeyFrom } from "../../../values/keys.ts";
import { KEY_OBJECT_TYPES } from "../layout.ts";
import { BlobStore } from "../tags.ts";

/** The layout is in `docs/formats/bun.md`. */
export function readBlob(input: Reader): Blob {
  const at = input.offset - 1;
  input.u8();
  const start = input.u64();
  const type = input.utf8(input.u32());
  input.u8();
  const store = input.choice("Blob store", BlobStore.Empty);
  if (store === BlobStore.Path) input.fail("UNSUPPORTED_TYPE", "a Blob that names a file is never opened", at);
  const parts = store === BlobStore.Memory ? [input.sized().subarray(start)] : [];
  // The store's own name, which the File's overrides.
  if (store === BlobStore.Memory) input.sized();
  const isFile = input.choice("File flag", 1);
  const lastModified = input.f64();
  if (!isFile) return new (globalType<typeof Blob>("Blob", at))(parts, { type });
  return new (globalType<typeof File>("File", at))(parts, input.utf8(input.u32()), { type, lastModified });
}

export function readNodeKey(input: Reader, isCertificate: boolean): object {
  const at = input.offset - 1;
  const type = isCertificate
    ? undefined
    : KEY_OBJECT_TYPES[input.choice("KeyObject type", KEY_OBJECT_TYPES.length - 1)];
  return nodeKeyFrom(type, isCertificate || type === "secret" ? input.sized() : input.borrow(input.u64()).slice(), at);
}
