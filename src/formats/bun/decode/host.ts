import type { Reader } from "../../../bytes/reader.ts";
import { builtin, globals } from "../../../core/platform.ts";
import { KEY_OBJECT_TYPES } from "../layout.ts";
import { BlobStore } from "../tags.ts";

type NodeCrypto = typeof import("node:crypto");

function lacking(input: Reader, name: string, at: number): never {
  input.fail("UNSUPPORTED_TYPE", `this runtime has no ${name}`, at);
}

/** A global constructor that some runtimes lack. */
export function globalType<T>(input: Reader, name: string, at: number): T {
  return (globals[name] as T | undefined) ?? lacking(input, name, at);
}

/** The layout is in `docs/wire-format.md`. */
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
  if (!isFile) return new (globalType<typeof Blob>(input, "Blob", at))(parts, { type });
  return new (globalType<typeof File>(input, "File", at))(parts, input.utf8(input.u32()), { type, lastModified });
}

function readKeyObject(input: Reader): (crypto: NodeCrypto) => object {
  const type = KEY_OBJECT_TYPES[input.choice("KeyObject type", KEY_OBJECT_TYPES.length - 1)];
  if (type === "secret") {
    const bytes = input.sized();
    return (crypto) => crypto.createSecretKey(bytes);
  }
  const pem = input.utf8(input.u64());
  return (crypto) => (type === "public" ? crypto.createPublicKey(pem) : crypto.createPrivateKey(pem));
}

function readCertificate(input: Reader): (crypto: NodeCrypto) => object {
  const der = input.sized();
  return (crypto) => new crypto.X509Certificate(der);
}

export function readNodeKey(input: Reader, name: "KeyObject" | "X509Certificate"): object {
  const at = input.offset - 1;
  const create = name === "KeyObject" ? readKeyObject(input) : readCertificate(input);
  const crypto = builtin("node:crypto") ?? lacking(input, name, at);
  try {
    return create(crypto);
  } catch (cause) {
    return input.fail("MALFORMED", `invalid ${name}`, at, cause);
  }
}
