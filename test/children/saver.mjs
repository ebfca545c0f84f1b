// Saves ever newer values until it is killed, and says when each is durable.
import { save } from "../../dist/file.js";

for (let count = Number(process.argv[3]); ; count++) {
  await save(process.argv[2], { count, data: Buffer.alloc(2e6, count) });
  console.log(count);
}
