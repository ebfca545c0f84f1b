// A second implementation of docs/formats/fingerprint.md, which follows that page and shares no code with the package.
import { createHash } from "node:crypto";

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const join = (...pieces) => Buffer.concat(pieces.flat().map((piece) => Buffer.from(piece)));
const fixed = (size, method) => (number) => {
  const bytes = Buffer.alloc(size);
  bytes[method](number);
  return bytes;
};
const u32 = fixed(4, "writeUInt32LE");
const u64 = (count) => join(u32(count), u32(0));
const f64 = (number) =>
  Number.isNaN(number) ? Buffer.from("000000000000f87f", "hex") : fixed(8, "writeDoubleLE")(number);

function text(string) {
  const isWide = /[\u0100-\uffff]/.test(string);
  return join(isWide ? "w" : "s", u32(string.length), Buffer.from(string, isWide ? "utf16le" : "latin1"));
}

function properties(object, child, elementCount = 0) {
  const names = Object.keys(object)
    .filter((key) => !(/^(0|[1-9]\d*)$/.test(key) && key < elementCount))
    .sort();
  const symbolKeys = Object.getOwnPropertySymbols(object)
    .filter((symbol) => Object.getOwnPropertyDescriptor(object, symbol).enumerable)
    .map(Symbol.keyFor)
    .sort();
  return join(
    u32(names.length + symbolKeys.length),
    names.map(text),
    symbolKeys.map((key) => join("y", text(key))),
    [...names, ...symbolKeys.map(Symbol.for)].map((key) => child(object[key])),
  );
}

function elements(array, child) {
  const forms = [];
  let next = 0;
  for (const index of [...Object.keys(array).filter((key) => /^\d+$/.test(key)), array.length].map(Number)) {
    if (index > next) forms.push(join("_", u32(index - next)));
    if (index < array.length) forms.push(child(array[index]));
    next = index + 1;
  }
  return forms;
}

function unregisteredForm(object, child, isRegistered) {
  const builtin = (name, count, content, elementCount) =>
    join("K", text(name), u64(count), content, properties(object, child, elementCount));
  const withParts = (name, parts, elementCount) => builtin(name, parts.length, parts.map(child), elementCount);
  const name = object.constructor?.name;
  if (Array.isArray(object))
    return join("A", u32(object.length), elements(object, child), properties(object, child, object.length));
  if (Object.getPrototypeOf(object) === null) return withParts("null", []);
  if (object instanceof Date) return withParts("Date", [object.getTime()]);
  if (object instanceof RegExp) return withParts("RegExp", [object.source, object.flags, object.lastIndex]);
  if ([Boolean, Number, String, BigInt].some((Box) => object instanceof Box))
    return withParts(name, [object.valueOf()], object.length);
  if (object instanceof Error) {
    const parts = [object.name, object.message, Object.hasOwn(object, "cause"), object.cause, object.errors];
    return withParts(isRegistered ? "Error" : name, parts);
  }
  if (object instanceof Set) return builtin("Set", object.size, [...object].map(child).sort(Buffer.compare));
  if (object instanceof Map)
    return builtin("Map", 2 * object.size, [...object].map((entry) => join(entry.map(child))).sort(Buffer.compare));
  if (ArrayBuffer.isView(object)) {
    const bytes = Buffer.from(object.buffer, object.byteOffset, object.byteLength);
    return builtin(name, bytes.length, bytes, object.length);
  }
  if (object.byteLength !== undefined) return builtin(name, object.byteLength, Buffer.from(object));
  return join("O", properties(object, child));
}

function objectForm(object, types, child) {
  const encoded = (name, data) => join("E", text(name), u64(1), child(data), u32(0));
  const prototype = Object.getPrototypeOf(object);
  const [name, type] = Object.entries(types).find(([, each]) => (each.class ?? each).prototype === prototype) ?? [];
  if (type?.encode) return encoded(name, type.encode(object));
  if (type) return join("C", text(name), unregisteredForm(object, child, true));
  if (object instanceof URL) return encoded("URL", object.href);
  if (object instanceof URLSearchParams || object instanceof Headers)
    return encoded(object.constructor.name, [...object]);
  return unregisteredForm(object, child, false);
}

function wholeForm(value, types, open) {
  if (value === undefined) return join("u");
  if (value === null) return join("l");
  if (typeof value === "boolean") return join(value ? "t" : "f");
  if (typeof value === "number") return join("n", f64(value));
  if (typeof value === "string") return text(value);
  if (typeof value === "bigint") return join("i", text(value.toString(16)));
  if (typeof value === "symbol") return join("y", text(Symbol.keyFor(value)));
  if (open.includes(value)) return join("^", u32(open.length - open.indexOf(value)));
  return objectForm(value, types, (child) => form(child, types, [...open, value]));
}

function form(value, types, open) {
  const whole = wholeForm(value, types, open);
  return whole.length > 1024 ? join("#", sha256(whole)) : whole;
}

export const plainFingerprint = (value, types = {}) => sha256(form(value, types, []));
