// With this runtime's own `node:v8`: reads the payload given as hex, and writes one.
import { deserialize, serialize } from "node:v8";
import { outgoing, summary } from "../support/exchange.mjs";

let read;
try {
  read = summary(deserialize(Buffer.from(process.argv[2], "hex")));
} catch {
  read = "refused";
}
console.log(JSON.stringify({ read, written: Buffer.from(serialize(outgoing())).toString("hex") }));
