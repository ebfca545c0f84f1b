// The values of MongoDB, in the forms that their constructors take.
import { checkImport, entryFor, type Foreign, type LibraryTypes, present } from "./entries.ts";

/** Data from which to build a sample instance, then `encode`, then `decode` if `new Class(data)` will not do. */
type BsonForm = [
  sample: unknown,
  encode: (value: Foreign) => unknown,
  decode?: (Class: Foreign, data: Foreign) => object,
];

const UUID_SUBTYPE = 4;

const BSON_FORMS: Record<string, BsonForm> = {
  ObjectId: ["0".repeat(24), (id) => id.toHexString()],
  Decimal128: ["0", String, (Decimal128, text) => Decimal128.fromString(text)],
  Int32: [0, (number) => number.valueOf()],
  Double: [0, (number) => number.valueOf()],
  Long: [
    ["0", false],
    (long) => [long.toString(), long.unsigned],
    (Long, [text, unsigned]) => Long.fromString(text, unsigned),
  ],
  Timestamp: [{ t: 0, i: 0 }, (stamp) => stamp.toExtendedJSON().$timestamp],
  Binary: [
    { bytes: [], subType: 0 },
    // The bytes are copied, so that they share no memory with any other part of the value.
    (binary) => ({ bytes: new Uint8Array(binary.buffer.subarray(0, binary.length())), subType: binary.sub_type }),
    (Binary, { bytes, subType }) => new Binary(bytes, subType),
  ],
  UUID: ["00000000-0000-4000-8000-000000000000", (uuid) => uuid.toHexString()],
  BSONRegExp: [["", ""], ({ pattern, options }) => [pattern, options], (Class, parts) => new Class(...parts)],
  BSONSymbol: ["", (symbol) => symbol.valueOf()],
  Code: [{ code: "" }, ({ code, scope }) => present({ code, scope }), (Code, { code, scope }) => new Code(code, scope)],
  DBRef: [
    { collection: "a" },
    ({ collection, oid, db, fields }) => ({ collection, oid, db, fields }),
    (DBRef, { collection, oid, db, fields }) => new DBRef(collection, oid, db, fields),
  ],
  MinKey: [null, () => null],
  MaxKey: [null, () => null],
};

/** A UUID has the `_bsontype` "Binary", and version 4 of the library uses the names "ObjectID" and "Symbol". */
function bsonNameOf({ _bsontype: name, sub_type, toHexString }: Foreign): unknown {
  if (name === "Binary" && sub_type === UUID_SUBTYPE && toHexString !== undefined) return "UUID";
  return name === "ObjectID" ? "ObjectId" : name === "Symbol" ? "BSONSymbol" : name;
}

/** Types for ObjectId and the other values of BSON. It takes `bson`, `mongodb` or `mongoose`. */
export function bsonTypes(library: object): LibraryTypes {
  const driver: Foreign = (library as Foreign)?.mongo ?? library;
  const bson: Foreign = driver?.BSON ?? driver;
  checkImport(typeof bson?.ObjectId === "function", "bsonTypes", 'import * as bson from "bson"');
  const types: LibraryTypes = {};
  for (const [name, [sample, encode, make]] of Object.entries(BSON_FORMS)) {
    const Class = bson[name];
    const decode = (data: unknown): object => make?.(Class, data) ?? new Class(data);
    if (Class !== undefined)
      types[`bson.${name}`] = entryFor(decode(sample), { is: (value) => bsonNameOf(value) === name, encode, decode });
  }
  return types;
}
