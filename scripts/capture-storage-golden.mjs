// Has release 0.4.0 write a log whose records are compact payloads, which later releases must read.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { addGolden } from "./golden-file.ts";
import { importRelease } from "./releases.ts";

const ORIGIN = "Written by release 0.4.0 (402eac4) through scripts/capture-storage-golden.mjs";
const folder = mkdtempSync(join(tmpdir(), "clonewire-"));

const { openLog } = await importRelease("log", "0.4.0");
const log = await openLog(join(folder, "log"));
await log.append({ id: 1, tags: new Set(["a"]), link: new URL("a:b") });
await log.append(new Map([[Buffer.from("hi"), 2n]]));
await log.close();
addGolden("release-0.4.0/log", ORIGIN, readFileSync(join(folder, "log")));
rmSync(folder, { recursive: true });
