import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";

/** A process that holds a lock. `bootId`, `pidNamespace` and `startTicks` are known on Linux only. */
export interface Holder {
  pid: number;
  host: string;
  bootId?: string;
  /** A pid means nothing outside its namespace, such as in another container. */
  pidNamespace?: string;
  /** Tells a process from a later one with the same pid. */
  startTicks?: string;
  /** Whether it listens on a socket beside the lock. */
  hasBeacon?: boolean;
}

function ifAvailable(read: () => string): string | undefined {
  try {
    return read().trim();
  } catch {
    return undefined;
  }
}

/** The fields of `/proc/<pid>/stat` that follow the command's name, which may itself hold spaces. */
function statusOf(pid: number | "self"): { state: string; startTicks: string } | undefined {
  const fields = ifAvailable(() => readFileSync(`/proc/${pid}/stat`, "latin1"))
    ?.replace(/^.*\) /s, "")
    .split(" ");
  return fields && { state: fields[0], startTicks: fields[19] };
}

export function thisProcess(): Holder {
  return {
    pid: process.pid,
    host: hostname(),
    bootId: ifAvailable(() => readFileSync("/proc/sys/kernel/random/boot_id", "latin1")),
    pidNamespace: ifAvailable(() => readlinkSync("/proc/self/ns/pid")),
    startTicks: statusOf("self")?.startTicks,
  };
}

/** Containers have host names of their own, but share the boot. */
export function sharesKernel(holder: Holder, self: Holder): boolean {
  return holder.bootId === self.bootId && (self.bootId !== undefined || holder.host === self.host);
}

/** Whether the holder's pid shows that it has ended. The answer is `false` whenever that cannot be proved: age is no proof. */
export function isProvablyGone(holder: Holder, self: Holder): boolean {
  if (holder.host !== self.host || !Number.isInteger(holder.pid) || holder.pid <= 0) return false;
  if (holder.bootId !== self.bootId) return holder.bootId !== undefined && self.bootId !== undefined;
  if (holder.pidNamespace !== self.pidNamespace) return false;
  try {
    process.kill(holder.pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ESRCH") return true;
  }
  const status = holder.startTicks === undefined ? undefined : statusOf(holder.pid);
  return status !== undefined && (status.state === "Z" || status.startTicks !== holder.startTicks);
}

/** Whether the very process that took the lock is seen to be running. */
export function isProvablyRunning(holder: Holder, self: Holder): boolean {
  if (holder.bootId !== self.bootId || holder.pidNamespace !== self.pidNamespace) return false;
  return holder.startTicks !== undefined && statusOf(holder.pid)?.startTicks === holder.startTicks;
}
