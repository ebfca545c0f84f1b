// A beacon is a socket on which a lock's holder listens. It stops answering when its owner goes, however it goes and
// whichever container or thread it ran in, so it is a sign of life that the kernel keeps true.

import { Buffer } from "node:buffer";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chmod, open, rename, rm } from "node:fs/promises";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";

export type Release = () => Promise<void>;

/** A socket's path must fit in about this many bytes. */
const MAX_ADDRESS_BYTES = 100;

export async function listenOn(path: string): Promise<Release> {
  const visitors = new Set<Socket>();
  // The visitor hangs up. If we did so at once, Bun 1.3 could report its connection as refused, and us as gone.
  const server = createServer((socket) => {
    visitors.add(socket);
    socket.on("error", () => {}).on("close", () => visitors.delete(socket));
    socket.resume().unref();
  });
  // Without `exclusive`, a cluster's primary would listen on behalf of all its workers.
  await once(server.listen({ path, exclusive: true }), "listening");
  server.unref();
  return () =>
    new Promise((resolve) => {
      server.close(() => resolve());
      for (const socket of visitors) socket.destroy();
    });
}

/** An address for the socket `name` in `folder` that is short enough, if there is one, valid until it is released. */
async function addressIn(folder: string, name: string): Promise<{ path: string; release: Release } | undefined> {
  const path = join(folder, name);
  if (process.platform === "win32") return undefined;
  if (Buffer.byteLength(path) <= MAX_ADDRESS_BYTES) return { path, release: async () => {} };
  if (process.platform !== "linux") return undefined;
  const handle = await open(folder, "r");
  return { path: `/proc/self/fd/${handle.fd}/${name}`, release: () => handle.close() };
}

/** The name under which a beacon starts. It is no longer than the final one. */
const firstNameOf = (name: string): string => name.replace(/\.sock$/, ".new");

export async function removeBeacon(folder: string, name: string): Promise<void> {
  for (const each of [name, firstNameOf(name)]) await rm(join(folder, each), { force: true });
}

/** Listens on a socket in `folder`. Returns `undefined` where the platform or the file system has none. */
export async function startBeacon(folder: string, name: string, mode: number): Promise<Release | undefined> {
  const address = await addressIn(folder, firstNameOf(name));
  const stop = address && (await listenOn(address.path).catch(address.release));
  if (!stop) return undefined;
  const release: Release = () => removeBeacon(folder, name).finally(stop).finally(address.release);
  await chmod(join(folder, firstNameOf(name)), mode).catch(() => {});
  // A runtime deletes the name that it listened on as it ends. Under another name the socket stays, and shows that it is dead.
  return rename(join(folder, firstNameOf(name)), join(folder, name)).then(
    () => release,
    () => release().then(() => undefined),
  );
}

/** The state of a beacon of this kernel, or `undefined` if that cannot be told. */
export async function askBeacon(folder: string, name: string): Promise<"answers" | "dead" | "missing" | undefined> {
  const address = await addressIn(folder, name);
  if (address === undefined) return undefined;
  const socket = connect(address.path);
  try {
    await once(socket, "connect");
    return "answers";
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // Runtimes differ in their code for a socket that is there but dead, so the folder is asked too.
    if (!existsSync(join(folder, name))) return "missing";
    // Other systems also refuse a connection when a live listener has too many waiting.
    return process.platform === "linux" && (code === "ECONNREFUSED" || code === "ENOENT") ? "dead" : undefined;
  } finally {
    socket.destroy();
    await address.release();
  }
}
