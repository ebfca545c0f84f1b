// Copies the values that only some runtimes have, or have in a form of their own, and prints what came back.
import { openAsBlob } from "node:fs";
import { fileURLToPath } from "node:url";
import * as core from "../../dist/index.js";
import { createCodec } from "../../dist/rich.js";

const rich = createCodec();
const copyOf = async (value, options) => rich.deserializeAsync(await rich.serializeAsync(value, options));
const outcomeOf = (action) =>
  Promise.resolve()
    .then(action)
    .catch((error) => error.code ?? error.message);

const CHECKS = {
  async namelessBlob() {
    const form = new FormData();
    form.append("upload", new Blob(["abc"]));
    return (await copyOf(form)).get("upload").text();
  },
  clonedNamelessBlob() {
    const form = new FormData();
    form.append("upload", new Blob(["abc"]));
    const blob = form.get("upload");
    return (core.clone(blob).name ?? "") === (blob.name ?? "");
  },
  slicedBlob: async () => (await copyOf(new Blob(["xabc"]).slice(1))).text(),
  fileBlob: async () => (await (await copyOf(await openAsBlob(fileURLToPath(import.meta.url)))).text()).slice(0, 9),
  rawJSON: JSON.rawJSON && (() => copyOf([JSON.rawJSON("1")])),
  quota:
    globalThis.QuotaExceededError &&
    (async () => {
      const { name, quota, requested } = await copyOf(new QuotaExceededError("m", { quota: 1, requested: 2 }));
      return [name, quota, requested];
    }),
  exactQuota: globalThis.QuotaExceededError && (() => copyOf(new QuotaExceededError("m"), { exact: true })),
  wasmMemory:
    WebAssembly.Memory.prototype.toResizableBuffer &&
    (async () => {
      const store = new WebAssembly.Memory({ initial: 1, maximum: 2 }).toResizableBuffer();
      const view = new Uint8Array(store).fill(7);
      const copies = [await copyOf(view), core.deserialize(core.serialize(view)), core.clone(view)];
      return [store.byteLength, ...copies.map((copy) => copy.length * copy.at(-1))];
    }),
};

const results = {};
for (const [name, check] of Object.entries(CHECKS)) if (check) results[name] = await outcomeOf(check);
console.log(JSON.stringify(results));
