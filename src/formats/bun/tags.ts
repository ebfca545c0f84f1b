/** The byte that opens each value. `docs/formats/bun.md` gives the bodies. */
export enum Tag {
  Array = 0x01,
  Object = 0x02,
  Undefined = 0x03,
  Null = 0x04,
  Int32 = 0x05,
  Zero = 0x06,
  One = 0x07,
  False = 0x08,
  True = 0x09,
  Double = 0x0a,
  Date = 0x0b,
  String = 0x10,
  EmptyString = 0x11,
  RegExp = 0x12,
  Reference = 0x13,
  /** Something that travels beside the bytes, such as a port. Never valid in stored bytes. */
  CarriedObject = 0x14,
  ArrayBuffer = 0x15,
  View = 0x16,
  /** Never valid in stored bytes. */
  TransferredBuffer = 0x17,
  BoxedTrue = 0x18,
  BoxedFalse = 0x19,
  BoxedString = 0x1a,
  BoxedEmptyString = 0x1b,
  BoxedNumber = 0x1c,
  Set = 0x1d,
  Map = 0x1e,
  MapEnd = 0x1f,
  SetEnd = 0x20,
  CryptoKey = 0x21,
  /** Never valid in stored bytes. */
  SharedBuffer = 0x22,
  BigInt = 0x2f,
  BoxedBigInt = 0x30,
  DOMException = 0x33,
  ResizableBuffer = 0x36,
  Error = 0x37,
  /** Version 16 only. */
  ErrorWithCause = 0x38,
  KeyObject = 0xfc,
  X509Certificate = 0xfd,
  Blob = 0xfe,
}

/** 32-bit words that stand where a string header or an array index could. They are given as signed numbers, which engines handle faster. */
export enum Mark {
  /** ff ff ff ff */
  End = -1,
  /** fe ff ff ff */
  StringReference = -2,
  /** fd ff ff ff */
  ArrayProperties = -3,
  /** The top bit, which is set in the length of a string that is stored as Latin-1. */
  Latin1 = -0x8000_0000,
}

/** The byte that opens each fact of the annex. A reference to the object that it is about follows. `docs/formats/annex.md` has the layout. */
export enum Fact {
  /** Own properties that the payload before the annex (the "standard view") leaves out. */
  Properties = 1,
  /** The object is an instance of a registered class. */
  Instance = 2,
  /** The object is a box that stands for a value of a registered type. */
  Encoded = 3,
  /** The object is an AggregateError, a SuppressedError or a Buffer, or has no prototype. */
  Builtin = 4,
  /** Own properties whose keys `Symbol.for` makes. */
  SymbolProperties = 5,
  /** The version of the object's registered type, if that is above 1. */
  Version = 6,
}

/** The format versions, named for what each one adds. */
export enum Version {
  /** Bun 1.3: Dates, RegExps, Errors and host objects stay out of the object pool. */
  Legacy = 13,
  /** Bun 1.4 and later. */
  Standard = 14,
  /** Every Error ends in a byte that says whether a cause follows. */
  CauseMarkers = 15,
  /** An Error with a cause has a tag of its own. */
  CauseTag = 16,
}

/** Where a Blob record keeps its content. */
export enum BlobStore {
  Path = 0,
  Memory = 1,
  Empty = 2,
}
