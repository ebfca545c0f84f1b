// Types that check at compile time whether a value can be sent, and that describe the copy which arrives. TypeScript
// sees only an object's members and not its class, so the checks go by members.

// biome-ignore lint/suspicious/noConfusingVoidType: it is what a promise without a result gives
type Primitive = string | number | boolean | bigint | null | undefined | void;
type Callable = ((...parameters: never[]) => unknown) | (abstract new (...parameters: never[]) => unknown);
type Binary = ArrayBuffer | SharedArrayBuffer | DataView | (ArrayBufferView & { readonly BYTES_PER_ELEMENT: number });

/** What every entry point takes, and gives back as the same type. */
type Leaf = Primitive | Binary | Date | RegExp;

/** Types that cannot be copied: functions, promises, streams, and weak containers, whose contents cannot be listed. */
type Opaque =
  | Callable
  | PromiseLike<unknown>
  | ReadableStream
  | { readonly [Symbol.toStringTag]: "WeakMap" | "WeakSet" | "WeakRef" };

/** The classes that rich mode writes without their being registered. */
type StandardClass =
  URL | URLSearchParams | Headers | FormData | { readonly [Symbol.toStringTag]: `Temporal.${string}` };

/** `any` and `unknown` say nothing, and so pass. */
type IsUnknown<T> = unknown extends T ? true : false;

/** Any object with a `name` and a `message` extends `Error`, so this also asks for the optional members, such as `stack`. */
type IsError<T> = T extends Error ? (Required<T> extends Record<keyof Error, unknown> ? true : false) : false;

/** What an array has beside the members of every array: a tuple's elements, a brand, or the `index` of a match. */
type ArrayFields<T> = Omit<T, keyof unknown[]>;

/** Whether an array type has no named field. A mapped type keeps only such an array or tuple as an array. */
type IsPlainArray<T> = keyof ArrayFields<T> extends `${number}` ? true : false;

/** `T`, with `never` in place of each part that is `Refused`. A part that is `Kept` is not looked into. */
type Checked<T, Kept, Refused, HasParts extends boolean> =
  IsUnknown<T> extends true
    ? T
    : T extends Leaf | Kept
      ? T
      : IsError<T> extends true
        ? T
        : HasParts extends true
          ? CheckedPart<T, Kept, Refused>
          : CheckedContainer<T, Kept, Refused, false>;

type CheckedPart<T, Kept, Refused> =
  T extends PromiseLike<infer Item>
    ? PromiseLike<Checked<Item, Kept, Refused, true>>
    : T extends ReadableStream<infer Item>
      ? ReadableStream<Checked<Item, Kept, Refused, true>>
      : T extends AsyncIterable<infer Item>
        ? AsyncIterable<Checked<Item, Kept, Refused, true>>
        : CheckedContainer<T, Kept, Refused, true>;

type CheckedContainer<T, Kept, Refused, HasParts extends boolean> = T extends Opaque | Refused
  ? never
  : T extends ReadonlyMap<infer Key, infer Value>
    ? ReadonlyMap<Checked<Key, Kept, Refused, HasParts>, Checked<Value, Kept, Refused, HasParts>>
    : T extends ReadonlySet<infer Member>
      ? ReadonlySet<Checked<Member, Kept, Refused, HasParts>>
      : T extends readonly (infer Element)[]
        ? readonly Checked<Element, Kept, Refused, HasParts>[] & CheckedFields<ArrayFields<T>, Kept, Refused, HasParts>
        : CheckedFields<T, Kept, Refused, HasParts>;

type CheckedFields<T, Kept, Refused, HasParts extends boolean> = {
  [Key in keyof T]: Checked<T[Key], Kept, Refused, HasParts>;
};

/** `value satisfies Serializable<typeof value>` does not compile if the value has a function, a symbol, a promise or a URL. */
export type CoreSerializable<T> = Checked<T, Blob | CryptoKey, symbol | StandardClass, false>;

/** `value satisfies Serializable<typeof value>` does not compile for a type that rich mode refuses. `Classes` are the registered ones. */
export type RichSerializable<T, Classes = never> = Checked<
  T,
  symbol | StandardClass | Blob | CryptoKey | Classes,
  never,
  false
>;

/** Like `RichSerializable`, for a live value, which may also have promises, async iterables and streams. */
export type LiveSerializable<T, Classes = never> = T extends (signal: AbortSignal) => infer Root
  ? (signal: AbortSignal) => CheckedLive<Root, Classes>
  : CheckedLive<T, Classes>;

type CheckedLive<T, Classes> = Checked<T, symbol | StandardClass | Blob | Classes, CryptoKey, true>;

/** What the core's reader gets for a `T`: an instance has lost its methods, and an Error its own fields. */
export type CoreReceived<T> =
  IsUnknown<T> extends true
    ? T
    : T extends Leaf | Blob | CryptoKey | DOMException
      ? T
      : IsError<T> extends true
        ? Error
        : T extends Opaque | symbol | StandardClass
          ? never
          : T extends ReadonlyMap<infer Key, infer Value>
            ? Map<CoreReceived<Key>, CoreReceived<Value>>
            : T extends ReadonlySet<infer Member>
              ? Set<CoreReceived<Member>>
              : T extends readonly (infer Element)[]
                ? IsPlainArray<T> extends false
                  ? CoreReceived<Element>[] & CoreFields<ArrayFields<T>>
                  : Element[] extends T
                    ? CoreReceived<Element>[]
                    : { [Key in keyof T]: CoreReceived<T[Key]> }
                : CoreFields<T>;

type CoreFields<T> = { [Key in keyof T as IsCopied<Key, T[Key]> extends true ? Key : never]: CoreReceived<T[Key]> };

/** The core copies neither a method nor what is under a symbol. */
type IsCopied<Key, Value> = Key extends symbol
  ? false
  : IsUnknown<Value> extends true
    ? true
    : [Value] extends [Callable]
      ? false
      : true;

/** What rich mode's reader gets for a `T`, which is an equal value. */
export type RichReceived<T> = T;

/** What `deserializeLive` gives for a `T`: each part is a promise, a stream or an async iterator. `Classes` are the registered ones. */
export type LiveReceived<T, Classes = never> =
  IsUnknown<T> extends true
    ? T
    : T extends (signal: AbortSignal) => infer Root
      ? Arrived<Awaited<Root>, Classes>
      : Arrived<T, Classes>;

/** The type in which a live value arrives. A Buffer is typed as a Uint8Array, since the reader may be a browser. */
type Arrived<T, Classes = never> =
  IsUnknown<T> extends true
    ? T
    : T extends Uint8Array<infer Memory> & { readUInt8: Callable }
      ? Uint8Array<Memory>
      : T extends Leaf | symbol | StandardClass | Blob | Callable | Classes
        ? T
        : IsError<T> extends true
          ? T
          : T extends PromiseLike<infer Item>
            ? Promise<Arrived<Item, Classes>>
            : T extends ReadableStream<infer Item>
              ? ReadableStream<Arrived<Item, Classes>>
              : T extends AsyncGenerator<infer Item, infer Result, never>
                ? ArrivedIterator<Arrived<Item, Classes>, Arrived<Result, Classes>>
                : T extends AsyncIterable<infer Item>
                  ? ArrivedIterator<Arrived<Item, Classes>>
                  : T extends ReadonlyMap<infer Key, infer Value>
                    ? Map<Arrived<Key, Classes>, Arrived<Value, Classes>>
                    : T extends ReadonlySet<infer Member>
                      ? Set<Arrived<Member, Classes>>
                      : T extends readonly (infer Element)[]
                        ? IsPlainArray<T> extends false
                          ? Arrived<Element, Classes>[] & ArrivedFields<ArrayFields<T>, Classes>
                          : Element[] extends T
                            ? Arrived<Element, Classes>[]
                            : ArrivedFields<T, Classes>
                        : ArrivedFields<T, Classes>;

type ArrivedFields<T, Classes> = { [Key in keyof T]: Arrived<T[Key], Classes> };

/** The iterator of a live part, which can always be ended. */
// biome-ignore lint/suspicious/noExplicitAny: it is the default of the language's own iterators too
interface ArrivedIterator<Item, Result = any> extends AsyncIterableIterator<Item, Result> {
  return(value?: Result): Promise<IteratorResult<Item, Result>>;
}
