// Copies the present build to .release/twin. The benchmarks time it beside the original, which shows how much is noise.
import { appendFileSync, cpSync, readdirSync, rmSync } from "node:fs";

rmSync(".release/twin", { recursive: true, force: true });
cpSync("dist", ".release/twin", { recursive: true });
// On Bun, two modules with the very same code both run slower than either would alone. A comment does not set them apart.
for (const name of readdirSync(".release/twin"))
  if (name.endsWith(".js")) appendFileSync(`.release/twin/${name}`, "\nexport const isTwin = true;\n");
