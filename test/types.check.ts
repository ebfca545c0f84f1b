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
expectTypeOf<live.Received<typeof page>["rows"]>().toEqualTypeOf<AsyncIterableIterator<{ more?: Promise<void> }>>();
expectTypeOf<live.Received<typeof page>["total"]>().toExtend<Promise<Tree>>();
expectTypeOf<live.Received<typeof page>["file"]>().toEqualTypeOf<ReadableStream<Uint8Array>>();

declare const answer: (signal: AbortSignal) => {
  data: Buffer<ArrayBuffer>;
  words: AsyncGenerator<string, { count: number }>;
};
answer satisfies live.Serializable<typeof answer>;
expectTypeOf<live.Received<typeof answer>["data"]>().toEqualTypeOf<Uint8Array<ArrayBuffer>>();
expectTypeOf<live.Received<typeof answer>["words"]>().toEqualTypeOf<AsyncIterableIterator<string, { count: number }>>();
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
