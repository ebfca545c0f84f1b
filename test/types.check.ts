// Nothing here runs. `test/runtimes/types.test.ts` has the compiler check it.
import { expectTypeOf } from "vitest";
import type * as core from "../src/index.ts";
import type { Journal } from "../src/journal.ts";
import type * as live from "../src/live.ts";
import type * as rich from "../src/rich.ts";

interface Tree {
  name: string | null;
  at?: Date;
  pair: [1n, Uint8Array];
  children: Tree[];
  links: Map<string, Set<Tree>>;
  extra: unknown;
}
type Json = string | number | Json[] | { [key: string]: Json };
declare class Money {
  cents: number;
  format(): string;
}
declare const tree: Tree;
declare const json: Json;
declare const withLink: { link: URL; tag: symbol };
declare const withMethod: { rows: { run?: () => void }[] };
declare const withPromise: Map<string, string | Promise<number>>;
declare const price: { price: Money };
declare const page: {
  total: PromiseLike<Tree>;
  rows: AsyncGenerator<{ more?: Promise<void> }>;
  file: ReadableStream<Uint8Array>;
};
declare const badPage: { rows: AsyncGenerator<{ run(): void }> };

tree satisfies core.Serializable<Tree>;
tree satisfies rich.Serializable<Tree>;
tree satisfies live.Serializable<Tree>;
json satisfies core.Serializable<Json>;
withLink satisfies rich.Serializable<typeof withLink>;
price satisfies rich.Serializable<typeof price, Money>;
page satisfies live.Serializable<typeof page>;
withPromise satisfies live.Serializable<typeof withPromise>;
// @ts-expect-error
withLink satisfies core.Serializable<typeof withLink>;
// @ts-expect-error
withMethod satisfies core.Serializable<typeof withMethod>;
// @ts-expect-error
withPromise satisfies rich.Serializable<typeof withPromise>;
// @ts-expect-error
price satisfies rich.Serializable<typeof price>;
// @ts-expect-error
page satisfies rich.Serializable<typeof page>;
// @ts-expect-error
badPage satisfies live.Serializable<typeof badPage>;

expectTypeOf<core.Received<Tree>>().toExtend<Tree>();
expectTypeOf<core.Received<Json>>().toExtend<Json>();
expectTypeOf<core.Received<{ price?: Money; error: Error & { code: 1 } }>>().toEqualTypeOf<{
  price?: { cents: number };
  error: Error;
}>();
expectTypeOf<rich.Received<typeof price>>().toEqualTypeOf<{ price: Money }>();
expectTypeOf<live.Received<typeof page>["rows"]>().toExtend<AsyncIterableIterator<{ more?: Promise<void> }>>();
expectTypeOf<live.Received<typeof page>["total"]>().toExtend<Promise<Tree>>();
expectTypeOf<live.Received<typeof page>["file"]>().toEqualTypeOf<ReadableStream<Uint8Array>>();

// An object that only looks like an Error or a view is an object like any other.
type Contact = { name: string; message: string; email: string };
type Fields = { name: string; message: string; [key: string]: string };
declare class HttpError extends Error {
  status: number;
  retry(): void;
}
declare const contact: Contact & { send(): void };
declare const range: { buffer: ArrayBuffer; byteOffset: number; byteLength: number; read(): void };
declare const builtIns: [HttpError, DOMException, AggregateError, ArrayBufferView, DataView, Float64Array];
expectTypeOf<core.Received<Contact>>().toEqualTypeOf<Contact>();
expectTypeOf<core.Received<typeof contact>>().toEqualTypeOf<Contact>();
expectTypeOf<core.Received<Fields>["email"]>().toEqualTypeOf<string>();
expectTypeOf<core.Received<HttpError | Contact>>().toEqualTypeOf<Error | Contact>();
expectTypeOf<live.Received<HttpError>>().toEqualTypeOf<HttpError>();
expectTypeOf<live.Received<Contact & { file: Buffer<ArrayBuffer> }>["file"]>().toEqualTypeOf<Uint8Array<ArrayBuffer>>();
builtIns satisfies core.Serializable<typeof builtIns>;
builtIns satisfies rich.Serializable<typeof builtIns>;
// @ts-expect-error
contact satisfies core.Serializable<typeof contact>;
// @ts-expect-error
contact satisfies rich.Serializable<typeof contact>;
// @ts-expect-error
contact satisfies live.Serializable<typeof contact>;
// @ts-expect-error
range satisfies core.Serializable<typeof range>;

// An array may have a brand or other fields, which are checked and kept as an object's are.
declare const brand: unique symbol;
type Tags = readonly string[] & { readonly __brand: "Tags" };
declare const arrays: { tags: Tags; pair: [1, "a"] & { [brand]: true }; match: RegExpExecArray; rest: [1, ...Date[]] };
declare const callbacks: (() => void)[] & { __brand: "Callbacks" };
declare const paged: string[] & { more?: () => void };
declare const pair: [number, () => void];
arrays satisfies core.Serializable<typeof arrays>;
arrays satisfies rich.Serializable<typeof arrays>;
arrays satisfies live.Serializable<typeof arrays>;
// @ts-expect-error
callbacks satisfies core.Serializable<typeof callbacks>;
// @ts-expect-error
paged satisfies rich.Serializable<typeof paged>;
// @ts-expect-error
pair satisfies core.Serializable<typeof pair>;
expectTypeOf<core.Received<Tags>>().toExtend<Tags>();
expectTypeOf<live.Received<Tags>>().toExtend<Tags>();
expectTypeOf<core.Received<RegExpExecArray>["index"]>().toEqualTypeOf<number>();
expectTypeOf<core.Received<[Money, 1?]>>().toEqualTypeOf<[{ cents: number }, 1?]>();
expectTypeOf<live.Received<[PromiseLike<1>, ...Date[]]>>().toEqualTypeOf<[Promise<1>, ...Date[]]>();
expectTypeOf<live.Received<Date[] & { total: PromiseLike<1> }>["total"]>().toEqualTypeOf<Promise<1>>();

declare const answer: (signal: AbortSignal) => {
  data: Buffer<ArrayBuffer>;
  words: AsyncGenerator<string, { count: number }>;
};
answer satisfies live.Serializable<typeof answer>;
expectTypeOf<live.Received<typeof answer>["data"]>().toEqualTypeOf<Uint8Array<ArrayBuffer>>();
expectTypeOf<live.Received<typeof answer>["words"]>().toExtend<AsyncIterableIterator<string, { count: number }>>();
declare const serializeLive: typeof live.serializeLive;
serializeLive((signal) => signal.aborted);
serializeLive(json as unknown);

declare const journal: Journal<string>;
const toolCalls = [{ id: "c", name: "bash", arguments: "{}" }];
journal.openTurn("t", [{ id: "a" }, { id: "b", input: "text" }]);
journal.openTurn("t", []);
// @ts-expect-error
journal.openTurn("t", toolCalls);
// @ts-expect-error
journal.openTurn("t", [{ id: "a", input: 1 }]);

declare const words: live.Received<typeof answer>["words"];
expectTypeOf(words.return()).toEqualTypeOf<Promise<IteratorResult<string, { count: number }>>>();
declare const rows: live.Received<typeof page>["rows"];
for await (const row of rows) expectTypeOf(row).toEqualTypeOf<{ more?: Promise<void> }>();
