/** Node's built-in modules that the core uses where they exist. */
interface Builtins {
  "node:crypto": typeof import("node:crypto");
  "node:util": typeof import("node:util");
}

/** The global object, for constructors that a runtime may lack. */
export const globals = globalThis as unknown as Record<string, unknown>;

/** `undefined` in browsers. */
export const NodeBuffer: BufferConstructor | undefined = globalThis.Buffer;

/** Loads a module without an import, which a browser bundle could not resolve. `undefined` where there is none. */
export function builtin<Name extends keyof Builtins>(name: Name): Builtins[Name] | undefined {
  return globalThis.process?.getBuiltinModule?.(name) as Builtins[Name] | undefined;
}

/** Below this, zeroing memory costs less than the detour that avoids it. */
const UNZEROED_MIN_BYTES = 4096;

/** Bytes with an ArrayBuffer of their own. They may hold anything: the caller must overwrite them all. */
export function allocate(byteLength: number): Uint8Array<ArrayBuffer> {
  return byteLength >= UNZEROED_MIN_BYTES && NodeBuffer
    ? new Uint8Array(NodeBuffer.allocUnsafeSlow(byteLength).buffer as ArrayBuffer)
    : new Uint8Array(byteLength);
}

/** A copy with an ArrayBuffer of its own. */
export function copyOf(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  const copy = allocate(bytes.length);
  copy.set(bytes);
  return copy;
}
