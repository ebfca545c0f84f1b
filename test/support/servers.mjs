// Real servers, each on a free port of the loopback address and with a folder of its own.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

const DEBIAN_POSTGRES = "/usr/lib/postgresql";
/** Postgres refuses to run as root, so there it runs as nobody. */
const USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "clonewire-"));
  if (USER.uid !== undefined) chownSync(folder, USER.uid, USER.gid);
  return folder;
}

/** Resolves, with a function that stops the server, once it prints that it is ready. */
async function start(command, args, cwd) {
  const child = spawn(command, args, { cwd, ...USER });
  let printed = "";
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        printed += chunk;
        if (/ready to accept connections|start worker processes/i.test(printed)) resolve();
      });
    }
    child.on("error", reject).on("exit", () => reject(new Error(`${command} ended early: ${printed}`)));
  });
  return async () => {
    child.kill("SIGINT");
    await once(child, "exit");
    rmSync(cwd, { recursive: true, force: true });
  };
}

export async function startRedis() {
  const port = await freePort();
  const stop = await start("redis-server", ["--bind", "127.0.0.1", "--port", `${port}`, "--save", ""], newFolder());
  return { url: `redis://127.0.0.1:${port}`, stop };
}

export async function startPostgres() {
  const [port, cwd] = [await freePort(), newFolder()];
  // Debian keeps these programs off the PATH.
  const program = (name) =>
    existsSync(DEBIAN_POSTGRES) ? join(DEBIAN_POSTGRES, readdirSync(DEBIAN_POSTGRES).at(-1), "bin", name) : name;
  execFileSync(program("initdb"), ["-D", "data", "-U", "test", "--auth=trust", "--no-sync"], {
    cwd,
    ...USER,
    stdio: "pipe",
  });
  const stop = await start(program("postgres"), ["-D", "data", "-h", "127.0.0.1", "-p", `${port}`, "-k", cwd], cwd);
  return { url: `postgres://test@127.0.0.1:${port}/postgres`, stop };
}

/** A reverse proxy with nginx's own defaults. The rest of its settings only keep its files in its folder. */
export async function startNginx(upstream) {
  const [port, cwd] = [await freePort(), newFolder()];
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(cwd, "nginx.conf"),
    `daemon off; pid nginx.pid; error_log stderr notice; events {}
     http { access_log off; ${folders.join(" ")} server { listen 127.0.0.1:${port}; location / { proxy_pass ${upstream}; } } }`,
  );
  // Debian keeps this program off a user's PATH.
  const program = existsSync("/usr/sbin/nginx") ? "/usr/sbin/nginx" : "nginx";
  return {
    url: `http://127.0.0.1:${port}`,
    stop: await start(program, ["-e", "stderr", "-p", cwd, "-c", "nginx.conf"], cwd),
  };
}
