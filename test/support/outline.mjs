// Describes all that rich mode keeps of a value, in a form that does not depend on the runtime.
function contentsOf(object) {
  if (object instanceof Map || object instanceof Set) return [...object];
  if (ArrayBuffer.isView(object))
    return [...new Uint8Array(object.buffer, object.byteOffset, object.byteLength)].join();
  if (object instanceof ArrayBuffer) return new Uint8Array(object).join();
  if (object instanceof DOMException) return [object.name, object.message];
  if (object instanceof URL || object instanceof RegExp) return String(object);
  return [Date, Number, String, Boolean, BigInt].find((Type) => object instanceof Type)?.prototype.valueOf.call(object);
}

export function outline(value, seen = new Map()) {
  if (typeof value === "string") return JSON.stringify(value);
  if (Object(value) !== value)
    return Object.is(value, -0) ? "-0" : `${String(value)}${typeof value === "bigint" ? "n" : ""}`;
  if (seen.has(value)) return `#${seen.get(value)}`;
  seen.set(value, seen.size);
  const isHost = value instanceof URL || value instanceof DOMException;
  const properties = (isHost ? [] : Reflect.ownKeys(value)).map((key) => {
    const mark = Object.prototype.propertyIsEnumerable.call(value, key) ? "" : "~";
    return `${mark}${outline(key)}:${outline(value[key], seen)}`;
  });
  const name = Object.getPrototypeOf(value)?.constructor.name;
  return `${name}(${outline(contentsOf(value), seen)}){${properties.sort()}}`;
}
