/** Node's built-in modules that the core uses where they exist. */
interface Builtins {
  "node:crypto": typeof import("node:crypto");
  "node:util": typeof import("node:util");
  "node:worker_threads": { isMarkedAsUntransferable?(object: object): boolean };
}

/** The global object, for constructors that a runtime may lack. */
export const globals = globalThis as unknown as Record<string, unknown>;

/** The version of Bun, or `undefined` on any other runtime. */
export const BUN_VERSION: string | undefined = globalThis.process?.versions?.bun;

function findBuffer(): BufferConstructor | undefined {
  // Some pages set the global to a stub, to quieten a library that expects Node.
  return typeof globalThis.Buffer?.isBuffer === "function" ? globalThis.Buffer : undefined;
}

/** `undefined` in browsers. */
export const NodeBuffer: BufferConstructor | undefined = /* @__PURE__ */ findBuffer();

/** Bytes that fill an ArrayBuffer of their own: a Buffer where the runtime has that class, and otherwise a Uint8Array. */
export type Bytes = typeof globalThis extends { Buffer: { allocUnsafeSlow(size: number): infer NodeBytes } }
  ? NodeBytes & Uint8Array<ArrayBuffer>
  : Uint8Array<ArrayBuffer>;

/** Modules are remembered, because asking the runtime for one takes as long as writing a small payload. */
const loaded: Partial<Builtins> = { __proto__: null } as Partial<Builtins>;

/** Loads a module without an import, which a browser bundle could not resolve. `undefined` where there is none. */
export function builtin<Name extends keyof Builtins>(name: Name): Builtins[Name] | undefined {
  loaded[name] ??= globalThis.process?.getBuiltinModule?.(name) as Builtins[Name] | undefined;
  return loaded[name];
}
