// Describes a graph as text, identity included, without using the codec. Runs in every runtime.

const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const isBuffer = (value) => globalThis.Buffer?.isBuffer?.(value) ?? false;

function primitive(value) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

/**
 * `buffers: false` shows Buffers as Uint8Arrays; `identity: false` shows a repeated leaf type in full, as v13 does;
 * `stores: false` shows a view as its own bytes alone, as Node's host objects do.
 */
export function snapshot(root, { buffers = true, causes = true, stacks = true, identity = true, stores = true } = {}) {
  const ids = new Map();
  const lines = [];

  function properties(value, indent) {
    // A hidden array element is written like any other.
    const keys = Array.isArray(value)
      ? Object.getOwnPropertyNames(value).filter((key) => key !== "length")
      : Object.keys(value);
    for (const key of keys) show(value[key], indent, `${JSON.stringify(key)}: `);
  }

  function showError(error, indent, line) {
    line(`${Object.getPrototypeOf(error).name}`);
    for (const key of ["message", stacks && "stack", causes && "cause"]) {
      const present = key === "stack" ? error.stack !== undefined : key && Object.hasOwn(error, key);
      if (present) show(error[key], indent, `${key}: `);
    }
  }

  function show(value, indent, label) {
    if (typeof value !== "object" || value === null) return void lines.push(indent + label + primitive(value));
    if (ids.has(value)) return void lines.push(`${indent}${label}-> #${ids.get(value)}`);
    const type = Object.prototype.toString.call(value).slice(8, -1);
    const line = (text) => lines.push(`${indent}${label}#${id} ${text}`);
    const id = ids.size;
    ids.set(identity || !["Date", "RegExp", "Error", "DOMException"].includes(type) ? value : {}, id);
    const inner = `${indent} `;
    if (type === "DOMException") line(`DOMException ${primitive(value.name)} ${primitive(value.message)}`);
    else if (type === "Error") showError(value, inner, line);
    else if (type === "Date") line(`Date ${value.getTime()}`);
    else if (type === "RegExp") line(`RegExp ${primitive(value.source)} ${value.flags}`);
    else if (["Boolean", "Number", "String", "BigInt"].includes(type)) line(`boxed ${primitive(value.valueOf())}`);
    else if (type.endsWith("ArrayBuffer")) line(`bytes max ${value.maxByteLength} ${hex(new Uint8Array(value))}`);
    else if (ArrayBuffer.isView(value) && !stores) {
      line(
        `${isBuffer(value) ? "Buffer" : type} ${hex(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))}`,
      );
    } else if (ArrayBuffer.isView(value)) {
      line(`${buffers && isBuffer(value) ? "Buffer" : type} at ${value.byteOffset} length ${value.byteLength}`);
      show(value.buffer, inner, "buffer: ");
    } else {
      line(type === "Array" ? `Array(${value.length})` : type);
      if (type === "Map") for (const entry of value) for (const half of entry) show(half, inner, "");
      if (type === "Set") for (const member of value) show(member, inner, "");
      properties(value, inner);
    }
  }

  show(root, "", "");
  return lines.join("\n");
}
