import { Reader } from "../../../bytes/reader.ts";
import { shifted } from "../../../core/errors.ts";
import { cryptoKeyFrom } from "../../../values/keys.ts";
import { StringReader } from "../decode/strings.ts";
import { ALGORITHMS, HASHES, KeyClass, keyFormatOf, RSA_PRIME_FIELDS, toBase64Url, USAGES } from "./key-format.ts";

/** What `importKey` needs beyond extractability and usages. */
interface KeyData {
  algorithm: { name: string; hash?: string; namedCurve?: string };
  type: KeyType;
  data: Uint8Array<ArrayBuffer> | JsonWebKey;
}

/** Wraps a private key's 32-byte seed in PKCS#8. */
function pkcs8(isEd25519: boolean, seed: Uint8Array): Uint8Array<ArrayBuffer> {
  const sequenceAndVersion = [48, 46, 2, 1, 0];
  // The object identifier is 1.3.101.112 for Ed25519, and 1.3.101.110 for X25519.
  const algorithm = [48, 5, 6, 3, 43, 101, isEd25519 ? 112 : 110];
  const nestedOctetStrings = [4, 34, 4, 32];
  return Uint8Array.of(...sequenceAndVersion, ...algorithm, ...nestedOctetStrings, ...seed.subarray(0, 32));
}

function readName(input: Reader, table: readonly (readonly [string, number, ...unknown[]])[]): string {
  const id = input.u8();
  return (
    table.find((row) => row[1] === id)?.[0] ?? input.fail("MALFORMED", `invalid key algorithm ${id}`, input.offset - 1)
  );
}

function readSide(input: Reader): KeyType {
  return input.choice("key side", 1) ? "private" : "public";
}

function readRsa(input: Reader, name: string): KeyData {
  const integer = (): string => toBase64Url(input.sized());
  // Says that a hash follows, as one always does.
  input.u32();
  const algorithm = { name, hash: readName(input, HASHES) };
  const type = readSide(input);
  const data: JsonWebKey = { kty: "RSA", n: integer(), e: integer() };
  if (type === "private") {
    data.d = integer();
    if (input.u32() !== 2) input.fail("UNSUPPORTED_TYPE", "an RSA key must have two primes", input.offset - 4);
    for (const field of RSA_PRIME_FIELDS) data[field] = integer();
  }
  return { algorithm, type, data };
}

function readOkp(input: Reader, name: string, usages: string[]): KeyData {
  const isEd25519 = input.choice("curve", 1) === 1;
  // An Ed25519 record does not say whether the key is private, but only a private key has the usage "sign".
  const type = isEd25519 ? (usages.includes("sign") ? "private" : "public") : readSide(input);
  const bytes = input.sized();
  return { algorithm: { name }, type, data: type === "private" ? pkcs8(isEd25519, bytes) : bytes };
}

function readKeyData(input: Reader, usages: string[]): KeyData {
  const keyClass: KeyClass = input.choice("key class", KeyClass.Lattice);
  if (keyClass === KeyClass.Hmac) {
    return { type: "secret", data: input.sized(), algorithm: { name: "HMAC", hash: readName(input, HASHES) } };
  }
  const name = readName(
    input,
    ALGORITHMS.filter((row) => row[2] === keyClass),
  );
  if (keyClass === KeyClass.Rsa) return readRsa(input, name);
  if (keyClass === KeyClass.Okp) return readOkp(input, name, usages);
  const algorithm = keyClass === KeyClass.Ec ? { name, namedCurve: new StringReader(input).read() } : { name };
  const type = keyClass === KeyClass.Aes || keyClass === KeyClass.Raw ? "secret" : readSide(input);
  return { algorithm, type, data: input.sized() };
}

async function importRecord(record: Uint8Array): Promise<CryptoKey> {
  const input = new Reader();
  input.begin(record);
  // The payload's version, repeated.
  input.u32();
  const keyVersion = input.u32();
  if (keyVersion > 2) input.fail("UNSUPPORTED_VERSION", `expected CryptoKey version 1 or 2, found ${keyVersion}`, 4);
  const extractable = input.u32() !== 0;
  const usages = Array.from(input.sized(), (usage) => USAGES[usage]) as KeyUsage[];
  const { algorithm, type, data } = readKeyData(input, usages);
  if (input.offset < input.end) input.fail("MALFORMED", "stray bytes follow a CryptoKey", input.offset);
  const format = data instanceof Uint8Array ? keyFormatOf(algorithm.name, type) : "jwk";
  return cryptoKeyFrom({ format, data, algorithm, extractable, usages }, 0);
}

/** Makes a key of the record that starts at `offset` in its payload. */
export function importKey(record: Uint8Array, offset: number): Promise<CryptoKey> {
  return importRecord(record).catch((error: unknown) => Promise.reject(shifted(error, offset)));
}
