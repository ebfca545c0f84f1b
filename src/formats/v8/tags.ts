/** The byte that opens each value, or ends a container. `docs/formats/v8.md` gives the bodies. */
export enum Tag {
  /** Any number of these may come before any tag. */
  Padding = 0x00,
  Latin1String = 0x22,
  DenseArrayEnd = 0x24,
  Set = 0x27,
  SetEnd = 0x2c,
  Hole = 0x2d,
  Null = 0x30,
  MapEnd = 0x3a,
  Map = 0x3b,
  /** Old writers put a count before a value or key. */
  LegacyCount = 0x3f,
  SparseArrayEnd = 0x40,
  DenseArray = 0x41,
  ArrayBuffer = 0x42,
  ImmutableBuffer = 0x43,
  Date = 0x44,
  False = 0x46,
  Int32 = 0x49,
  Double = 0x4e,
  RegExp = 0x52,
  Utf8String = 0x53,
  True = 0x54,
  Uint32 = 0x55,
  /** Only straight after a buffer. */
  View = 0x56,
  BigInt = 0x5a,
  HostObject = 0x5c,
  Reference = 0x5e,
  Undefined = 0x5f,
  SparseArray = 0x61,
  Utf16String = 0x63,
  /** A WebAssembly memory, which is always shared. */
  WasmMemory = 0x6d,
  BoxedNumber = 0x6e,
  Object = 0x6f,
  /** An object of V8's shared heap. */
  SharedObject = 0x70,
  Error = 0x72,
  BoxedString = 0x73,
  /** An ArrayBuffer that was moved beside the bytes. Never valid in stored bytes. */
  TransferredBuffer = 0x74,
  /** Shared memory, which stayed in the process that wrote the bytes. */
  SharedBuffer = 0x75,
  /** A WebAssembly module that was moved beside the bytes. */
  WasmModule = 0x77,
  BoxedFalse = 0x78,
  BoxedTrue = 0x79,
  BoxedBigInt = 0x7a,
  ObjectEnd = 0x7b,
  ResizableBuffer = 0x7e,
  /** Opens the payload. The version follows. */
  Header = 0xff,
}

/** The parts of an Error, other than its type. */
export enum ErrorPart {
  End = 0x2e,
  Cause = 0x63,
  Message = 0x6d,
  Stack = 0x73,
}

export enum Version {
  Oldest = 13,
  /** Views have flags. */
  ViewFlags = 14,
  /** What Node writes, and so do we. */
  Standard = 15,
  /** Sizes have 64 bits. */
  Newest = 16,
}

/** The flags of a native view. */
export enum ViewFlag {
  TracksLength = 1,
  IsResizable = 2,
}

/** What comes first in a host object of Node's advanced IPC. */
export enum IpcSelector {
  View = 0,
  NativeObject = 1,
}

/** Node's types of host object that are not in `HOST_VIEW_TYPES`. */
export enum HostType {
  Buffer = 10,
  X509Certificate = 14,
}

/** The types of host object that a Durable Object can store. */
export enum WorkerdType {
  Headers = 4,
  Request = 5,
  Response = 6,
  OldDOMException = 7,
  DOMException = 8,
  Error = 10,
}
