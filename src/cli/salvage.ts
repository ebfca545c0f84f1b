import { salvage as copyIntact } from "../storage/log/salvage.ts";
import { print, warn } from "./terminal.ts";

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export async function salvage(path: string, newPath: string): Promise<void> {
  let gapCount = 0;
  const count = await copyIntact(path, newPath, ({ offset, byteLength, recordsBefore }) => {
    gapCount++;
    warn(`gap of ${counted(byteLength, "byte")} at byte ${offset}, after ${counted(recordsBefore, "intact record")}`);
  }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "EEXIST")
      error.message = `${newPath} exists already, and salvage overwrites nothing: name a new file`;
    throw error;
  });
  await print(`copied ${counted(count, "record")}, with ${counted(gapCount, "gap")}\n`);
}
