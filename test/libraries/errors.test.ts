import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import axios from "axios";
import { execa } from "execa";
import got from "got";
import Redis from "ioredis";
import ky from "ky";
import mongoose from "mongoose";
import pg from "pg";
import { DataTypes, Sequelize } from "sequelize";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { z as zod4 } from "zod";
import { z as zod3 } from "zod3";
import { createCodec, deserialize, serialize } from "../../src/rich.ts";
import { failure } from "../support/files.mjs";
import { startRedis } from "../support/servers.mjs";

const server = createServer((_, response) => {
  response.writeHead(404, { "content-type": "application/xml" });
  response.end("<Error><Code>NoSuchKey</Code><Message>gone</Message></Error>");
}).listen(0, "127.0.0.1");
await once(server, "listening");
const endpoint = `http://127.0.0.1:${server.address().port}`;
afterAll(() => server.close().closeAllConnections());

test("axios", async () => {
  const bytes = serialize(await failure(axios.get(endpoint, { proxy: false })));
  expect(bytes.length).toBeLessThan(16_000);
  expect(deserialize(bytes)).toBeInstanceOf(Error);
  expect(deserialize(bytes)).toMatchObject({ code: "ERR_BAD_REQUEST", response: { status: 404 } });
});

test.each([undefined, () => "left out"])("the AWS SDK, with onUncloneable: %s", async (onUncloneable) => {
  const credentials = { accessKeyId: "KEY-ID", secretAccessKey: "SECRET-KEY", sessionToken: "SECRET-TOKEN" };
  const client = new S3Client({
    endpoint,
    region: "us-east-1",
    forcePathStyle: true,
    credentials,
    defaultsMode: "standard",
  });
  const error = await failure(client.send(new GetObjectCommand({ Bucket: "b", Key: "k" })));
  const omitted = [];
  const bytes = createCodec({ onUncloneable, onOmitted: (path) => omitted.push(path) }).serialize(error);
  expect(deserialize(bytes)).toMatchObject({ name: "NoSuchKey", $metadata: { httpStatusCode: 404 } });
  expect(Buffer.from(bytes).toString("latin1")).not.toMatch(/SECRET|KEY-ID/);
  expect(omitted).toEqual(["value.$response"]);
});

test.each([
  [3, zod3],
  [4, zod4],
])("Zod %i", (_, z) => {
  const { error } = z.object({ id: z.number(), kind: z.union([z.string(), z.null()]) }).safeParse({ id: "x", kind: 1 });
  const copy = deserialize(serialize(error));
  expect([copy instanceof Error, copy.name, copy.message]).toEqual([true, "ZodError", error.message]);
  expect(JSON.stringify(copy.issues.map(({ code, path, message }) => [code, path, message]))).toBe(
    JSON.stringify(error.issues.map(({ code, path, message }) => [code, path, message])),
  );
});

const headers = { Authorization: "Bearer SECRET", "PRIVATE-TOKEN": "SECRET", Cookie: "a=SECRET" };
const json = { user: "ann", password: "SECRET", auth: { code: "SECRET" } };
const searchParams = { key: "SECRET", page: "2" };
const auth = { username: "ann", password: "SECRET" };

/** The copy of an Error, whose bytes must hold no credential. */
function safeCopyOf(error) {
  const bytes = serialize(error);
  expect(bytes.toString("latin1").replaceAll("\0", "")).not.toMatch(new RegExp(`SECRET|${btoa("ann:SECRET")}`));
  return deserialize(bytes);
}

test.each([
  [
    "axios",
    () => axios.post(endpoint, json, { headers, auth, params: searchParams, proxy: false }),
    { config: { params: { page: "2" }, data: expect.stringContaining("ann") } },
  ],
  [
    "axios, with a Buffer",
    () => axios.post(endpoint, Buffer.from("password=SECRET"), { proxy: false }),
    { status: 404 },
  ],
  [
    "got",
    () => got.post(endpoint, { headers, json, searchParams, ...auth, https: { key: "SECRET" }, retry: { limit: 0 } }),
    { code: "ERR_NON_2XX_3XX_RESPONSE" },
  ],
  ["ky", () => ky.post(endpoint, { headers, json, searchParams, retry: 0 }), { options: { method: "POST" } }],
  ["fetch", () => fetch(endpoint.replace("//", "//ann:SECRET@")), { name: "TypeError" }],
  ["URL", () => new URL("postgres://ann:SECRET@a b/"), { input: "postgres://ann:[redacted]@a b/" }],
  ["pg", () => new pg.Client("postgres://ann:a#SECRET@127.0.0.1:x/shop"), { code: "ERR_INVALID_URL" }],
  ["execFileSync", () => execFileSync("false", ["--token", "SECRET", "-u", "ann:SECRET"]), { status: 1 }],
  ["execa", () => execa("false", ["--api-key=SECRET", "-H", "X-Auth-Token:SECRET"]), { exitCode: 1 }],
])("with no options, the error of %s loses its credentials and keeps the rest", async (_, action, kept) => {
  expect(safeCopyOf(await failure(Promise.resolve().then(action)))).toMatchObject(kept);
});

test.each([2, 3])("ioredis, when its password is refused in protocol %i", async (protocol) => {
  const { url, stop } = await startRedis();
  onTestFinished(stop);
  const client = new Redis(url, { ...auth, protocol, retryStrategy: null });
  onTestFinished(() => client.disconnect());
  const [error] = await once(
    client.on("error", () => {}),
    "error",
  );
  expect(safeCopyOf(error)).toMatchObject({ message: error.message, command: { name: error.command.name } });
});

test("Sequelize", async () => {
  // Validation fails before any query, so nothing connects.
  const database = new Sequelize("postgres://user:SECRET@127.0.0.1:1/shop");
  const User = database.define("User", { email: { type: DataTypes.STRING, validate: { isEmail: true } } });
  const Team = database.define("Team", {});
  User.belongsTo(Team);
  const user = User.build({ id: 1, email: "a@example.org", Team: { id: 1 } }, { include: [Team], isNewRecord: false });
  const error = await failure(user.update({ email: "nonsense" }));
  expect(() => serialize({ user })).toThrow("class User is not registered");
  for (const bytes of [serialize(error), serialize({ user }, { unregistered: "plain", onUncloneable() {} })])
    expect(Buffer.from(bytes).includes("SECRET")).toBe(false);
  expect(deserialize(serialize(error)).errors).toMatchObject([
    { path: "email", message: "Validation isEmail on email failed", instance: { id: 1 } },
  ]);
});

test("Mongoose", async () => {
  const Item = mongoose.model("Item", new mongoose.Schema({ name: { type: String, required: true }, count: Number }));
  const error = await failure(new Item({ count: "many" }).validate());
  expect(deserialize(serialize(error)).errors).toMatchObject({
    name: { kind: "required", path: "name" },
    count: { name: "CastError", value: "many" },
  });
});
