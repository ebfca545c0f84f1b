// Stock Bun: describes the values in the payload given as hex, and writes values of its own.
import { deserialize, serialize } from "node:v8";
import { describeHost, hostValues } from "../support/host-values.mjs";

const values = await hostValues(Number(process.argv[3]));
const read = await Promise.all(deserialize(Buffer.from(process.argv[2], "hex")).map(describeHost));
const written = Buffer.from(serialize(values)).toString("hex");
console.log(JSON.stringify({ read, written, described: await Promise.all(values.map(describeHost)) }));
