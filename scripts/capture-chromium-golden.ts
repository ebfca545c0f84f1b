// Has a real Chromium store values in IndexedDB, and takes their bytes from its files. It does not load clonewire.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromiumIn } from "./chromium.ts";
import { addGolden } from "./golden-file.ts";

const STORE = `new Promise((resolve) => {
  const request = indexedDB.open("golden");
  request.onupgradeneeded = () => request.result.createObjectStore("values");
  request.onsuccess = () => {
    const value = { first: "€", list: [1n, new Date(5)], bytes: Uint16Array.of(1, 2), error: new TypeError("m", { cause: 7 }) };
    Object.assign(value, { self: value, last: "THE END" });
    const transaction = request.result.transaction("values", "readwrite", { durability: "strict" });
    transaction.objectStore("values").put(value, 1);
    transaction.oncomplete = resolve.bind(null, 0);
  };
})`;
/** From Chromium's header to the end of that object: its last string, its end tag and its count. */
const PAYLOAD = /\xff.\xfe.{12}\xff.o".first.*?THE END\{./s;

const profile = mkdtempSync(join(tmpdir(), "clonewire-"));
const context = await launchChromiumIn(profile);
const page = await context.newPage();
await page.route("**/*", (route) => route.fulfill({ contentType: "text/html", body: "" }));
await page.goto("http://localhost/");
await page.evaluate(STORE);
const version = context.browser()?.version();
await context.close();
const files = readdirSync(profile, { recursive: true, withFileTypes: true }).filter(
  (entry) => entry.isFile() && entry.parentPath.includes("IndexedDB"),
);
const found = files
  .map((file) => readFileSync(join(file.parentPath, file.name), "latin1"))
  .join("")
  .match(PAYLOAD);
rmSync(profile, { recursive: true });
if (found === null) throw new Error("the value was not found uncompressed in IndexedDB's files");
const origin = `Captured from IndexedDB in Chromium ${version} by scripts/capture-chromium-golden.ts`;
addGolden("chromium/indexeddb", origin, Buffer.from(found[0], "latin1"));
