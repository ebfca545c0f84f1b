// `npm run example:answer`: a page that shows an answer as it is written. Its Stop button stops the request behind it too.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { sendLive } from "clonewire/live";
import { buildSync } from "esbuild";

async function listen(port: number, handler: RequestListener): Promise<string> {
  const server = createServer(handler).listen(port, "127.0.0.1");
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

// This stands in for a language model's API. It writes a word every 100 ms, until it is done or its caller leaves.
const WORDS: string[] = "Each word of this answer is sent as soon as it is ready. ".repeat(30).split(" ");
const model: string = await listen(0, (_, response) => {
  let count = 0;
  const timer = setInterval(() => (count < WORDS.length ? response.write(`${WORDS[count++]} `) : response.end()), 100);
  response.on("close", () => {
    clearInterval(timer);
    console.log(`The model ${count < WORDS.length ? "was stopped" : "finished"} after ${count} words.`);
  });
});

async function* wordsFromModel(signal: AbortSignal): AsyncGenerator<string> {
  const { body } = await fetch(model, { signal });
  yield* (body as ReadableStream).pipeThrough(new TextDecoderStream());
}

function answer(signal: AbortSignal): { askedAt: Date; words: AsyncGenerator<string> } {
  return { askedAt: new Date(), words: wordsFromModel(signal) };
}
export type Answer = ReturnType<typeof answer>;

const pathOf = (name: string): string => fileURLToPath(new URL(name, import.meta.url));
const script: string = buildSync({ entryPoints: [pathOf("page.ts")], bundle: true, format: "esm", write: false })
  .outputFiles[0].text;

const url: string = await listen(Number(process.env.PORT ?? 3000), async (request, response) => {
  if (request.url === "/page.js") return void response.setHeader("content-type", "text/javascript").end(script);
  if (request.url !== "/answer")
    return void response.setHeader("content-type", "text/html").end(readFileSync(pathOf("page.html")));
  // A generator can be stopped only at a `yield`. The signal also ends a request that it is still waiting for.
  await sendLive(response, (signal) => answer(signal));
});
console.log(`Open ${url}`);
