import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { inspect } from "node:util";
import { GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import axios from "axios";
import { drizzle } from "drizzle-orm/node-postgres";
import { integer, pgTable, text } from "drizzle-orm/pg-core";
import { execa } from "execa";
import got from "got";
import Redis from "ioredis";
import knex from "knex";
import ky from "ky";
import mongoose from "mongoose";
import mysql from "mysql2";
import pg from "pg";
import { DataTypes, Sequelize } from "sequelize";
import { DataSource, EntitySchema } from "typeorm";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { z as zod4 } from "zod";
import { z as zod3 } from "zod3";
import { createCodec, deserialize, serialize } from "../../src/rich.ts";
import { failure } from "../support/files.mjs";
import { startPostgres, startRedis } from "../support/servers.mjs";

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

test("Mongoose says why a password is refused, and not what it was", async () => {
  const User = mongoose.model("User", new mongoose.Schema({ password: { type: String, minlength: 12 } }));
  const { password } = safeCopyOf(await failure(new User({ password: "SECRET" }).validate())).errors;
  expect(password).toBeInstanceOf(Error);
  expect(password).toMatchObject({
    kind: "minlength",
    path: "password",
    message: expect.stringContaining("is shorter"),
  });
});

describe("a failed insert", async () => {
  const { url, stop } = await startPostgres();
  const client = new pg.Client(url);
  await client.connect();
  await client.query("create table users (id int primary key, password text unique, email text not null)");
  await client.query("insert into users values (1, 'SECRET-taken', 'a')");
  afterAll(() => client.end().then(stop));
  const closing = (promise, close) => promise.then((result) => result).finally(close);
  const INSERTS = {
    pg: (row) => client.query("insert into users (id, password, email) values ($1, $2, $3)", Object.values(row)),
    Drizzle: (row) =>
      drizzle(client)
        .insert(pgTable("users", { id: integer(), password: text(), email: text() }))
        .values(row),
    knex(row) {
      const database = knex({ client: "pg", connection: url, compileSqlOnError: true });
      return closing(database("users").insert(row), () => database.destroy());
    },
    Sequelize(row) {
      const database = new Sequelize(url, { logging: false });
      const User = database.define("user", { password: DataTypes.TEXT, email: DataTypes.TEXT }, { timestamps: false });
      return closing(User.create(row), () => database.close());
    },
    async TypeORM(row) {
      const columns = { id: { type: "int", primary: true }, password: { type: "text" }, email: { type: "text" } };
      const source = await new DataSource({
        type: "postgres",
        url,
        entities: [new EntitySchema({ name: "users", columns })],
      }).initialize();
      return closing(source.getRepository("users").insert(row), () => source.destroy());
    },
  };
  const ROWS = [
    [{ id: 1, password: "SECRET", email: "b" }, "users_pkey"],
    [{ id: 2, password: "SECRET-taken", email: "b" }, "users_password_key"],
    [{ id: 2, password: "it's a SECRET", email: null }, "not-null"],
  ];

  test.each(Object.keys(INSERTS))("with %s keeps its reason and loses the password", async (name) => {
    for (const [row, reason] of ROWS)
      expect(inspect(safeCopyOf(await failure(INSERTS[name](row))), { depth: null })).toContain(reason);
  });

  test.each([
    ["insert into users set ?", { id: 1, password: "it's a SECRET" }],
    ["insert into users (id, password) values (?, ?)", [1, "SECRET"]],
  ])("with mysql2, against a mock that refuses %j", async (sql, values) => {
    const mock = mysql.createServer((peer) => {
      peer.serverHandshake({
        protocolVersion: 10,
        serverVersion: "8",
        connectionId: 1,
        statusFlags: 2,
        characterSet: 8,
        capabilityFlags: 0xf7ff,
      });
      peer
        .on("error", () => {})
        .on("query", () =>
          peer.writeError({ code: 1062, message: `Duplicate entry '${values.password ?? values[1]}' for key 'x'` }),
        );
    });
    await once(mock._server.listen(0, "127.0.0.1"), "listening");
    const connection = mysql.createConnection({ host: "127.0.0.1", port: mock._server.address().port }).promise();
    onTestFinished(() => void [connection.destroy(), mock.close()]);
    expect(safeCopyOf(await failure(connection.query(sql, values)))).toMatchObject({ code: "ER_DUP_ENTRY" });
  });
});
