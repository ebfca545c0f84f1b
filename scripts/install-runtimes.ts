// Installs what the slow tests need from npm: other versions of Node, Bun, Deno and workerd, and some large libraries.
import { EXPRESS, installed, JEST } from "../test/support/extras.mjs";
import { EXTRA_RUNTIMES, WORKERD } from "../test/support/programs.mjs";

for (const packages of [...[...EXTRA_RUNTIMES, WORKERD].map((runtime) => [runtime]), EXPRESS, JEST])
  installed(packages);
