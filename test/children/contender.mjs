// Tries to open the log when told to, says how that went, and holds it until standard input ends.
import { once } from "node:events";
import { openLog } from "clonewire/log";

console.log("ready");
await once(process.stdin, "data");
const log = await openLog(process.argv[2]).catch((error) => void console.log(`${error.code} ${error.message}`));
if (log) console.log("opened");
await once(process.stdin.resume(), "end");
await log?.close();
