/** The byte that opens each token. `docs/formats/compact.md` gives the bodies. */
export enum Tag {
  // Each of these four is the first of a range, whose tags hold a number, a length or the number of a shape.
  SmallInteger = 0x00,
  ShortText = 0x40,
  ShortShape = 0x80,
  ShortArray = 0xc0,

  // Values that are whole in one token.
  Uint8 = 0xd0,
  Uint16 = 0xd1,
  Uint24 = 0xd2,
  Uint48 = 0xd3,
  Int8 = 0xd4,
  Int16 = 0xd5,
  Int32 = 0xd6,
  Hundredths16 = 0xd7,
  Hundredths32 = 0xd8,
  Millionths32 = 0xd9,
  Double = 0xda,
  Null = 0xdb,
  Undefined = 0xdc,
  False = 0xdd,
  True = 0xde,
  BigInt64 = 0xdf,
  Text = 0xe0,
  Date = 0xe1,
  Binary = 0xe2,
  Reference = 0xe3,
  Carried = 0xe4,
  /** The last string that this field of this shape had. */
  Repeat = 0xe5,

  // Values that other values follow.
  Shape = 0xe6,
  NewShape = 0xe7,
  Dictionary = 0xe8,
  Array = 0xe9,
  Map = 0xea,
  Set = 0xeb,
  Error = 0xec,
  Encoded = 0xed,
  PartlyEncoded = 0xee,
  /** A value that is made of a few parts. A `Compound` says which. */
  Compound = 0xef,

  // Tokens that are no value.
  /** Says more about the object that the next token opens. */
  Traits = 0xf0,
  NewType = 0xf1,
  /** The start of a string that goes on in the next token. */
  TextPart = 0xf2,
  /** Bytes that are a part of a compound. */
  Data = 0xf3,
  /** Like `Data`, but the bytes follow the block. */
  DataBlock = 0xf4,
  /** Stands in the place of a field, element, entry or member that is left out. */
  Absent = 0xf5,
  Holes = 0xf6,
  /** The next property is not enumerable. */
  Hidden = 0xf7,
  End = 0xf8,

  /** From version 2 on: like `NewShape`, for a list of keys that both ends know. */
  KnownShape = 0xf9,
}

/** The bits of a `Traits` token. */
export enum Trait {
  /** Properties follow the object's contents, up to an `End`. */
  Properties = 1,
  NullPrototype = 2,
  /** The number of a type follows. */
  Instance = 4,
  OwnConstructor = 8,
}

/** What a compound is. The first two are primitives, and get no number among the objects. */
export enum Compound {
  BigInt,
  Symbol,
  Boxed,
  RegExp,
  DOMException,
  /** A view or ArrayBuffer with its bytes, some of which earlier ones may hold. */
  Range,
  /** A view of an ArrayBuffer that is written whole, or travels beside the bytes. */
  View,
  Blob,
  CryptoKey,
  KeyObject,
  X509Certificate,
}

/** The kinds of binary object, after the thirteen of `VIEW_NAMES`. */
export enum BinaryKind {
  Buffer = 13,
  ArrayBuffer = 14,
}

/** How a block's text is stored. */
export enum TextEncoding {
  Latin1,
  Utf8,
  Utf16,
}
