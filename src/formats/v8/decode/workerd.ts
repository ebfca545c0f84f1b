// The host objects of Cloudflare's workerd, as a Durable Object stores them. Each starts with a varint for its type.
// Node uses the same small numbers for its views, so this is tried only on a payload that cannot be read as Node's.
import type { Reader } from "../../../bytes/reader.ts";
import { define } from "../../../core/intrinsics.ts";
import { globals } from "../../../core/platform.ts";
import { createError } from "../../../values/errors.ts";
import { globalType } from "../../../values/keys.ts";
import { Tag, WorkerdType } from "../tags.ts";
import { type Decoder, Phase } from "./decoder.ts";
import { readTag, readVarint } from "./scalars.ts";

/** The names of Errors, by workerd's number for them. The number 0 says that the name follows. */
const WORKERD_ERROR_NAMES: readonly (string | undefined)[] = [
  undefined,
  "Error",
  "TypeError",
  "RangeError",
  "ReferenceError",
  "SyntaxError",
  "WasmCompileError",
  "WasmLinkError",
  "WasmRuntimeError",
  "WasmSuspendError",
  "EvalError",
  "URIError",
  "AggregateError",
  "SuppressedError",
];

/** workerd numbers the kinds of guard that Headers can have from 0 up to this. */
const LAST_HEADERS_GUARD = 3;

/** Layout: varint length, UTF-8. */
function readWorkerdText(input: Reader): string {
  return input.utf8(readVarint(input));
}

/** Layout: varint type, the name as a string if the type is 0, the message as a string, an object of the other own properties. */
function readError(decoder: Decoder): Error {
  const { input, objects } = decoder;
  const standardName = WORKERD_ERROR_NAMES[input.choice("Error type", WORKERD_ERROR_NAMES.length - 1)];
  const name = standardName ?? decoder.string();
  const error = createError(Error, decoder.string());
  const Type = standardName === undefined ? undefined : (globals[standardName] as ErrorConstructor | undefined);
  if (Type === undefined) define(error, "name", name, false);
  else Object.setPrototypeOf(error, Type.prototype);
  delete error.stack;
  if (readTag(input) !== Tag.Object) input.fail("MALFORMED", "expected an object", input.offset - 1);
  // The object of properties takes an id of its own.
  objects.add(error);
  return decoder.open(error, Phase.ErrorProperties).target as Error;
}

/** Layout: the name, the message and the stack, each as text. */
function readDOMException(input: Reader, at: number): DOMException {
  const [name, message, stack] = [readWorkerdText(input), readWorkerdText(input), readWorkerdText(input)];
  const error = new (globalType<typeof DOMException>("DOMException", at))(message, name);
  define(error, "stack", stack, false);
  return error;
}

/** Layout: varint guard, varint count, and for each header a varint for a common name, or 0 and the name, then the value. */
function skipHeaders(input: Reader): void {
  input.choice("guard", LAST_HEADERS_GUARD);
  for (let count = readVarint(input); count > 0; count--) {
    if (readVarint(input) === 0) readWorkerdText(input);
    readWorkerdText(input);
  }
}

/** Whether the next bytes look like a `type` that we recognise but cannot read. It may throw if they do not. */
function isUnreadType(input: Reader, type: WorkerdType): boolean {
  if (type === WorkerdType.Headers) {
    skipHeaders(input);
    return true;
  }
  // A Request starts with its URL, a Response with its body, which is null in storage, and the old DOMException with its name.
  if (type === WorkerdType.Request) return readWorkerdText(input).includes(":") && readTag(input) === Tag.Object;
  if (type === WorkerdType.Response) return readTag(input) === Tag.Null && readTag(input) === Tag.Object;
  return type === WorkerdType.OldDOMException && readWorkerdText(input) !== "" && readTag(input) === Tag.Error;
}

export function readWorkerdObject(decoder: Decoder, at: number): object {
  const { input } = decoder;
  const type: WorkerdType = readVarint(input);
  if (type === WorkerdType.Error) return readError(decoder);
  if (type === WorkerdType.DOMException) return readDOMException(input, at);
  if (!isUnreadType(input, type)) input.fail("MALFORMED", "invalid host object", at);
  return input.fail(
    "UNSUPPORTED_TYPE",
    `only Cloudflare's workerd, which wrote this ${WorkerdType[type]} object, can read it`,
    at,
  );
}
