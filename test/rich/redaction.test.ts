// With no options: what is taken for a credential inside an Error, and what is not.
import { expect, test } from "vitest";
import { clone } from "../../src/index.ts";
import { deserialize, serialize } from "../../src/rich.ts";
import { LARGE } from "../support/large.mjs";

const failure = (fields) => Object.assign(new Error("m"), fields);
const copyOf = (fields, options) => ({ ...deserialize(serialize(failure(fields), options)) });
const R = "[redacted]";

// In each, § stands for the secret.
test.each([
  "connect postgres://u:§@db:5432/x failed",
  "redis://:§@a b",
  "postgres://me@corp:§@a b/",
  "dial u:§@tcp(db:3306)/x",
  "https://a.test/?page=2&key=§&sig=§#top",
  "grant_type=client_credentials&client_assertion=§&client_secret=§",
  "API_TOKEN=§ run --token § --password=§ -token § --verbose",
  "curl -u ann:§ --user 'ann:§' http://a.test/",
  "curl -H 'X-Api-Key:§' -H 'PRIVATE-TOKEN: §' -H 'Authorization:§'",
  '{"user":"ann","password":"§","n":1}',
  String.raw`{"body":"{\"password\":\"§\",\"n\":1}"}`,
  '<login><user>ann</user><a:Password type="text">§</a:Password></login>',
  '--b\r\nContent-Disposition: form-data; name="password"\r\n\r\n§\r\n--b--',
  "ALTER USER ann WITH PASSWORD '§' LOGIN",
  "-----BEGIN PRIVATE KEY-----§-----END PRIVATE KEY-----",
  "CREATE USER 'ann' IDENTIFIED BY '§'",
  '"token §" is an invalid header value',
])("%j is redacted, in a text, a message, a stack and bytes", (pattern) => {
  const [text, expected] = ["s3cr3t-0123456789", R].map((part) => pattern.replaceAll("§", part));
  const bytes = new TextEncoder().encode(text);
  expect(copyOf({ text, bytes, buffer: Buffer.from(text) })).toStrictEqual({
    text: expected,
    bytes: new TextEncoder().encode(expected),
    buffer: Buffer.from(expected),
  });
  const copy = deserialize(serialize(new Error(text)));
  expect([copy.message, copy.stack.includes("s3cr3t")]).toEqual([expected, false]);
  expect(copyOf({ text: expected }).text).toBe(expected);
});

test.each([
  ["postgres://u:a'b/c#d@a b/", `postgres://u:${R}@a b/`],
  ['{"auth":{"a":"}","b":["x"]},"apiKeys":["x"],"n":1}', `{"auth":{${R}},"apiKeys":[${R}],"n":1}`],
  ['GET / HTTP/1.1\r\nCookie: a="x"; b=y\r\nHost: a', `GET / HTTP/1.1\r\nCookie: ${R}\r\nHost: a`],
  ["expired: eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln-_x", `expired: ${R}`],
  [String.raw`{"token":"a\"b","n":1}`, `{"token":"${R}","n":1}`],
])("%j becomes %j", (text, expected) => {
  expect(copyOf({ text }).text).toBe(expected);
});

test.each([
  "http://localhost:4873/@scope/name",
  "mailto:ann@example.org npm:zod@3.0.0 node:20@sha256:12345abc",
  "docker run -u 1000:1000 image; git push -u git@host",
  "Unexpected token '<' in JSON; unexpected token IDENTIFIER_OR_KEYWORD",
  "password: too short",
  "    at run (/app/bin/refresh-token:12:5)",
  "<title>Password</title><maxTokens>5</maxTokens>",
  '{"maxTokens":5,"key":"id","tokenType":"x"}',
])("%j stays", (text) => {
  expect(copyOf({ text, bytes: Buffer.from(text) })).toEqual({ text, bytes: Buffer.from(text) });
});

test("a bare key is a credential in a query and in the settings of TLS, and nowhere else", () => {
  const fieldsWith = (key) => ({
    config: { url: "/", params: { key, sig: key, page: 2 }, searchParams: { key }, https: { key } },
    socket: { cert: "c", key },
    issue: { key: "email", params: { key: "email" } },
    maxTokens: 5,
  });
  expect(copyOf(fieldsWith("SECRET"))).toEqual(fieldsWith(R));
});

test("the arguments of a command", () => {
  const argsWith = (secret, login) => ({
    spawnargs: ["--token", secret, "-u", login, "-u", "1000:1000", "--name", "ann"],
    command: { name: "auth", args: secret },
    other: { name: "migrate", args: ["host", "AUTH2", secret, secret] },
    harmless: { name: "get", args: ["key"] },
  });
  expect(copyOf(argsWith("hunter2", "ann:hunter2"))).toEqual(argsWith(R, R));
});

test("bytes are redacted only inside the Error, and onOmitted hears of it", () => {
  const body = Buffer.from("password=SECRET");
  const paths = [];
  const [error, outside] = deserialize(serialize([failure({ body }), body], { onOmitted: (path) => paths.push(path) }));
  expect([`${error.body}`, `${outside}`, paths]).toEqual([`password=${R}`, "password=SECRET", ["value[0].body"]]);
  expect(copyOf({ body }, { redact: false })).toEqual({ body });
  expect(copyOf({ body }, { exact: true })).toEqual({ body });
});

test("a redacted field stays in sight, and a DOMException's message can be named", () => {
  expect(copyOf({ fields: { password: "too short" } })).toEqual({ fields: { password: R } });
  expect(serialize(new DOMException("SECRET"), { redact: ["message"] }).includes("SECRET")).toBe(false);
});

test("a list of headers that many Errors share is written once", () => {
  const sizeFor = (length) => {
    const rawHeaders = Array.from({ length }, (_, i) => [i ? `h${i}` : "Cookie", `v${i}`]).flat();
    const errors = Array.from({ length }, () => failure({ rawHeaders }));
    return serialize(errors, { stacks: false }).length;
  };
  expect(sizeFor(500)).toBeLessThan(13 * sizeFor(50));
});

test.each([
  ['"token":"', "a"],
  ["", "//a:"],
  ["@", " a:b"],
  ["</", "<a>b"],
  ['"auth":', "["],
  ["", "password '"],
  ["", "token a-"],
  [".eyJ", "-eyJa"],
  ["", "a-b:"],
  ["-----BEGIN PRIVATE KEY-----", "a-"],
  ["Bearer ", "A1"],
])("an Error with a long text gets through: %j and then %j", LARGE, (start, unit) => {
  const text = start + unit.repeat(2e7 / unit.length);
  expect(typeof copyOf({ text }).text).toBe("string");
});

test("a key that is a URL is redacted too", () => {
  expect(copyOf({ tried: { "/a?sig=abc&page=2": 1 } }).tried).toEqual({ [`/a?sig=${R}&page=2`]: 1 });
});

test("shared memory inside an Error stays shared, whatever it holds", () => {
  const shared = Buffer.from(new SharedArrayBuffer(9)).fill("token=abc");
  clone(failure({ shared }), { codec: { serialize, deserialize } }).shared[0] = 0;
  expect(shared[0]).toBe(0);
});
