import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";

/** Larger files are stored compressed. */
const PLAIN_MAX_CHARS = 8192;

/** Adds `golden/<name>.hex`: a line of origin, then hex. An existing file is never replaced. */
export function addGolden(name: string, origin: string, bytes: Uint8Array): void {
  const path = `golden/${name}.hex`;
  if (existsSync(path) || existsSync(`${path}.gz`)) return;
  const text = `# ${origin}\n${Buffer.from(bytes)
    .toString("hex")
    .replace(/.{1,64}/g, "$&\n")}`;
  mkdirSync(dirname(path), { recursive: true });
  if (text.length > PLAIN_MAX_CHARS) writeFileSync(`${path}.gz`, gzipSync(text));
  else writeFileSync(path, text);
}
