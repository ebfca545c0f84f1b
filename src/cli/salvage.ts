import { salvage as copyIntact } from "../storage/log/salvage.ts";
import { print, warn } from "./terminal.ts";

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export async function salvage(path: string, newPath: string): Promise<void> {
  let gapCount = 0;
  const count = await copyIntact(path, newPath, ({ offset, byteLength, recordsBefore }) => {
    gapCount++;
    warn(`gap of ${counted(byteLength, "byte")} at byte ${offset}, after ${counted(recordsBefore, "intact record")}`);
  });
  await print(`copied ${counted(count, "record")}, with ${counted(gapCount, "gap")}\n`);
}
