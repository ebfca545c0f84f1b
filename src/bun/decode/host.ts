import type { Reader } from "../../bytes/reader.ts";
import { Build } from "../../core/build.ts";
import { builtin, globals } from "../../core/platform.ts";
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

function utf8(bytes: Uint8Array): string {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
}

/** The layout is in `docs/wire-format.md`. */
export function readBlob(input: Reader): Blob {
  const at = input.offset - 1;
  input.u8();
  const start = input.u64();
  const type = utf8(input.sized());
  input.u8();
  const store = input.choice("Blob store", BlobStore.Empty);
  if (store === BlobStore.Path) input.fail("UNSUPPORTED_TYPE", "a Blob that names a file is never opened", at);
  const parts = store === BlobStore.Memory ? [input.sized().subarray(start)] : [];
  // The store's own name, which the File's overrides.
  if (store === BlobStore.Memory) input.sized();
  const isFile = input.choice("File flag", 1);
  const lastModified = input.f64();
  if (!isFile) return new (globalType<typeof Blob>(input, "Blob", at))(parts, { type });
  return new (globalType<typeof File>(input, "File", at))(parts, utf8(input.sized()), { type, lastModified });
}

function readKeyObject(input: Reader): (crypto: NodeCrypto) => object {
  const type = KEY_OBJECT_TYPES[input.choice("KeyObject type", KEY_OBJECT_TYPES.length - 1)];
  const bytes = type === "secret" ? input.sized() : input.borrow(input.u64()).slice();
  return (crypto) => {
    if (type === "secret") return crypto.createSecretKey(bytes);
    return type === "public" ? crypto.createPublicKey(utf8(bytes)) : crypto.createPrivateKey(utf8(bytes));
  };
}

function readCertificate(input: Reader): (crypto: NodeCrypto) => object {
  const der = input.sized();
  return (crypto) => new crypto.X509Certificate(der);
}

function readWithCrypto(input: Reader, name: string, at: number): object {
  const create = name === "KeyObject" ? readKeyObject(input) : readCertificate(input);
  const crypto = builtin("node:crypto") ?? lacking(input, name, at);
  try {
    return create(crypto);
  } catch (cause) {
    return input.fail("MALFORMED", `invalid ${name}`, at, cause);
  }
}

export function readNodeKey(input: Reader, name: "KeyObject" | "X509Certificate"): object {
  return (Build.NodeCode > 0 ? readWithCrypto : lacking)(input, name, input.offset - 1);
}
