// Exchanges Blobs and keys with a stock Bun, and prints what each side made and what the other side got.
import { deserializeAsync, serializeAsync } from "clonewire";
import { fromHex, toHex } from "../support/bytes.mjs";
import { describeHost, hostValues } from "../support/host-values.mjs";
import { report } from "../support/programs.mjs";

const [bun, level] = process.argv.slice(2);
const values = await hostValues(Number(level));
const bytes = await serializeAsync(values, { maxVersion: level === "0" ? 13 : 14 });
const { read, written, described } = await report(bun, "host-bun", toHex(bytes), level);
const got = await Promise.all((await deserializeAsync(fromHex(written))).map(describeHost));
console.log(JSON.stringify({ made: [await Promise.all(values.map(describeHost)), described], got: [read, got] }));
