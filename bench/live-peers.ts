// Each streaming serializer as a way from a value to bytes and back.
import { deserializeLive, serializeLive } from "clonewire/live";
import { fromCrossJSON, toCrossJSONStream } from "seroval";
import * as serovalBinary from "seroval/binary";
import { decode, encode } from "turbo-stream";

export type Send = <T>(value: T) => Promise<T>;

/** seroval leaves the transport to its user, who is here as careful as its interface allows. */
function pushed<Chunk>(
  start: (controller: ReadableStreamDefaultController<Chunk>) => () => void,
): ReadableStream<Chunk> {
  let stop: () => void;
  return new ReadableStream({
    start(controller): void {
      stop = start(controller);
    },
    cancel: () => stop(),
  });
}

async function viaSerovalJson<T>(value: T): Promise<T> {
  const [encoder, decoder, refs] = [new TextEncoder(), new TextDecoder(), new Map()];
  const reader = pushed<Uint8Array>((controller) =>
    toCrossJSONStream(value, {
      onParse: (node) => controller.enqueue(encoder.encode(JSON.stringify(node))),
      onError: () => {},
      onDone: () => controller.close(),
    }),
  ).getReader();
  const parse = (chunk: Uint8Array | undefined): T => fromCrossJSON(JSON.parse(decoder.decode(chunk)), { refs });
  async function readRest(): Promise<void> {
    for (let next = await reader.read(); !next.done; next = await reader.read()) parse(next.value);
  }
  const root = parse((await reader.read()).value);
  readRest();
  return root;
}

async function viaSerovalBinary<T>(value: T): Promise<T> {
  const reader = pushed<Uint8Array>((controller) =>
    serovalBinary.serialize(value, {
      refs: new Map(),
      onSerialize: (chunk) => controller.enqueue(chunk),
      onError: () => {},
      onDone: () => controller.close(),
    }),
  ).getReader();
  return (await serovalBinary.deserialize<T>({ read: async () => (await reader.read()).value, onError: () => {} }))
    .value;
}

/** Its stream is one of strings. This turns them into bytes and back in one step, which costs less than two TransformStreams. */
function viaTurboStream<T>(value: T): Promise<T> {
  const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
  const texts = encode(value, { redactErrors: false }).getReader();
  return decode(
    new ReadableStream({
      async pull(controller): Promise<void> {
        const { done, value: text } = await texts.read();
        if (done) controller.close();
        else controller.enqueue(decoder.decode(encoder.encode(text)));
      },
      cancel: (reason) => texts.cancel(reason),
    }),
  );
}

export const PEERS: Record<string, Send> = {
  // The others mask no errors, so this does not either.
  clonewire: (value) => deserializeLive(serializeLive(value, { onError: (error) => error })),
  "seroval (JSON)": viaSerovalJson,
  "seroval (binary)": viaSerovalBinary,
  "turbo-stream": viaTurboStream,
};
