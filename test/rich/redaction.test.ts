// With no options: what is taken for a credential inside an Error, and what is not.
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { clone } from "../../src/index.ts";
import { createCodec, deserialize, serialize } from "../../src/rich.ts";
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
  "postgres://app:§@db",
  String.raw`"postgres:\/\/app:§@db"`,
  '{"password" :\n\t "§"}',
  String.raw`a\nBearer §`,
  "sent bearer § and TOKEN §",
  "password:§ and bad password: §",
  "<password><![CDATA[§]]></password>",
  "run --password=§ now",
  "UPDATE `users` SET `name` = '§', `password` = '§' WHERE `id` = 1",
  "insert into users (name, api_token) values ('§', '§') - no such table",
  'Failed query: insert into "users" ("password") values ($1)\nparams: §',
  'update users set password = "§" where id = 1',
  'INSERT INTO users (name, password) VALUES ("§", "§"), ("§","§")',
  "Key (team, api_token)=(§) already exists.",
  "Failing row contains (§).",
  "Path `password` (`§`, length 3) is shorter than the minimum allowed length (12).",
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
  ...["#a", "/a", "12?a"].map((password) => [`postgres://app:${password}@db`, `postgres://app:${R}@db`]),
  ["--password=p&q -v", `--password=${R} -v`],
  [String.raw`a\neyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln`, String.raw`a\n${R}`],
  [String.raw`insert into t (pw, b) values ('it''s', 'a\'b')`, `insert into t (pw, b) values ('${R}', '${R}')`],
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
  "Expected Basic ISO8601 format",
  "Failed to set cookie: headers already sent",
  "Authorization: missing scope repo:write",
  "insert into auth.users (name) values ('ann'); Key (email)=(a@b.test) already exists.",
  "http://a.test:80/?to=a@b postgres://db:5432/x?user=a@b file:///C:/node_modules/@scope/a.js",
  'insert into "t" ("a", "password") values ($1, $2) on conflict ("a") do update set "b" = "excluded"."b"',
  "scope auth:login is missing",
  "Please select a password from the list, it's needed. Don't reuse one",
  "Unexpected token identifier1 at 3",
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
    command: { name: "auth", args: [secret, secret] },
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
  ["", "select a "],
  ["select ", "a"],
  ["insert into t (pw) ", "'a',"],
  ["Cookie: ", 'a="b"'],
  ["", "<pw><![CDATA["],
  ["", "(pw)=("],
  ["update t set pw = ", '(  "a'],
  ["update t set pw = ", "$$ "],
  ["", 'create user a password "'],
  ["", " row contains ("],
  ["token=aaaaaaaaa1 ", "a"],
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

const S = "s3cr3t";

test.each([`Authorization: Token token="${S}"`, `Cookie: a="x"; sid=${S}`])("%j is gone from the stack too", (text) => {
  expect(serialize(new Error(text)).includes(S)).toBe(false);
});

test.each([
  ["a key", (s) => ({ seen: { [`Bearer ${s}`]: 1 } })],
  ["a boxed String", (s) => ({ boxed: Object(`password=${s}`) })],
  ["an ArrayBuffer", (s) => ({ body: new TextEncoder().encode(`password=${s}`).buffer })],
  ["an object under a doubtful name", (s) => ({ token: { value: s, refresh: s, type: "oauth" } })],
  [
    "objects and lists",
    (s) => ({ cookies: { sid: s }, "set-cookie": [s], passwords: new Set([s]), secret: { a: [[s]] } }),
  ],
  ["bound values", (s) => ({ params: [s, s], sql: "update t set secret = $1 where id = $2" })],
  [
    "an Error about a field",
    (s) => ({ errors: { password: failure({ path: "password", value: s, why: `${s} is short` }) } }),
  ],
  ["one that does not name its field", (s) => ({ errors: { password: failure({ value: s, why: `${s} is short` }) } })],
  [
    "every other text, before or after it",
    (s) => ({
      early: [`a ${s}.`, Buffer.from(s), new Map([[s, 1]])],
      cause: failure({ password: s }),
      late: new URL(`a:${s}`),
    }),
  ],
])("a secret is hidden in %s, whose structure stays", (_, fieldsWith) => {
  const shown = (fields) =>
    inspect(fields, { depth: null })
      .replace(/^\s+at .*\n?/gm, "")
      .replace(/\s+/g, " ");
  const copy = deserialize(serialize(failure(fieldsWith(S)), { stacks: false }));
  expect(shown({ ...copy })).toBe(
    shown({ ...deserialize(serialize(failure(fieldsWith(R)), { redact: false, stacks: false })) }),
  );
});

test("and in bytes that are cut inside a character, or can be resized", () => {
  const cut = Buffer.from(`password=${S} é`).subarray(0, -1);
  const resizable = new Uint8Array(new ArrayBuffer(15, { maxByteLength: 99 }));
  resizable.set(Buffer.from(`password=${S}`));
  for (const body of [cut, resizable]) expect(serialize(failure({ body })).includes(S)).toBe(false);
});

test.each([
  { fieldErrors: { password: ["Must have 12 characters"], token: "Required" } },
  { data: { password: ["This field is required."], secret: { _errors: ["Required"] } } },
  { token: { id: 7, kind: "word" }, other: { token: { id: "usdc", symbol: "USDC" } } },
  { token: { type: "ident", line: 3 }, other: { token: "USDC" } },
  { authorization: { id: "ch_3Abc1234", cents: 500, currency: "usd", at: new Date(0) } },
  { sql: "select name from users where id = $1", params: ["ann"] },
  { image: Buffer.concat([Buffer.alloc(200, 0xff), Buffer.from(" pw=1")]) },
])("%j is kept", (fields) => {
  expect(copyOf(fields)).toEqual(fields);
});

test("a secret is sought only in its own Error, as a word if it is short, and not if it is a setting", () => {
  const errors = [
    failure({ password: "abc", credentials: "include", text: "abc abcd include" }),
    failure({ text: "abc" }),
  ];
  const paths = [];
  const copies = deserialize(serialize(errors, { stacks: false, onOmitted: (path) => paths.push(path) }));
  expect(copies.map(({ text }) => text)).toEqual([`${R} abcd include`, "abc"]);
  expect(paths).toEqual(["value[0].password", "value[0].credentials", "value[0].text"]);
});

test("keys and members that differ only in their secrets stay apart", () => {
  const urls = ["redis://a:one@db", "redis://a:two@db"];
  const { map, set, object } = copyOf({
    map: new Map(urls.map((url, i) => [url, i])),
    set: new Set(urls),
    object: { [urls[0]]: 0, [urls[1]]: 1 },
  });
  const keys = [`redis://a:${R}@db`, `redis://a:${R}@db (2)`];
  expect([[...map], [...set], Object.entries(object)]).toEqual([
    keys.map((key, i) => [key, i]),
    keys,
    keys.map((key, i) => [key, i]),
  ]);
});

test("unredacted exempts a name wherever it stands", () => {
  const fields = { pageToken: "a1b2c3", url: "/?pageToken=a1b2c3", credentials: { region: "x" }, cardType: "visa" };
  const options = { unredacted: ["PAGETOKEN", /^region$/, "cardType"], redact: [/^card/] };
  expect(copyOf({ ...fields, card: 1, token: "t" }, options)).toEqual({ ...fields, card: R, token: R });
});

test("a text that many rows share is searched once", () => {
  let count = 0;
  const counting = Object.assign(/x/, {
    [Symbol.search]: (name) => {
      count += Number(name === "label");
      return -1;
    },
  });
  serialize(failure({ rows: Array.from({ length: 100 }, () => ({ text: "label=1" })) }), { redact: [counting] });
  expect(count).toBe(1);
});

test.each([
  { kafkaMessage: { password: "swordfish" }, errors: { password: "swordfish", secret: Object("swordfish") } },
  { token: { access: "swordfishes", bytes: Buffer.from("swordfish") }, passwords: ["swordfish is my word"] },
  { a: "Authorization: Negotiate swordfish" },
  { a: "authorization: Token swordfish was refused" },
  { query: { text: "insert into t (password) values ($1)" }, params: ["swordfish"] },
  { sql: "insert into t (dir, n, password) values ('C:\\', 1, 'swordfish')" },
  { sql: "update t set dir = 'C:\\' , password = 'swordfish' where a = 'b'" },
  { sql: "update t set dir = 'C:\\' , password = $1 where a = 'b'", params: ["swordfish"] },
  { sql: "insert into t (password, a) values ('x\\', ''swordfish', 'it\\')swordfish')" },
  { sql: 'insert into t (password, a) values ("x\\"swordfish", 1)' },
  { sql: "select a from remote($$ update t set password = md5('swordfish') $$)" },
  { sql: "CREATE USER ann PASSWORD 'swordfish\r'" },
  { sql: "INSERT INTO t$$a (price, password) VALUES ('$$', 'swordfish')" },
  { token: { id: "tok_1swordfish" } },
  { data: [{ Token: { id: "gAAAAABswordfish-x", expires: 5 } }] },
  { sql: "INSERT\nINTO t (a, password) -- it's new\nvalues ('C:\\', 'swordfish')" },
])("a secret of small letters is hidden in %j", (fields) => {
  expect(serialize(failure(fields)).includes("swordfish")).toBe(false);
});

test("a sweep leaves a URL readable, loses no entry, and reaches an Error that shares the secret's object", () => {
  const config = { password: S };
  const map = new Map([
    [S, 1],
    [R, 2],
  ]);
  const errors = [
    failure({ config, map, url: new URL("redis://a:redis@redis/") }),
    failure({ config, text: `tried ${S}` }),
  ];
  const [first, second] = deserialize(serialize(errors));
  expect([first.url.host, [...first.map.values()], second.text]).toEqual(["redis", [1, 2], `tried ${R}`]);
});

test.each([31, 32, 33, 64, 100])("a secret of %i characters is swept whole", (length) => {
  const password = Array.from({ length }, (_, i) => String.fromCharCode(0x4e00 + i)).join("");
  expect(copyOf({ password, text: `(${password})` }).text).toBe(`(${R})`);
});

test.each([
  'SELECT * FROM u WHERE password <> "?"',
  'select * from u where password like "?" order by "name"',
  'SELECT * FROM u WHERE token IN ("?", "?")',
  'UPDATE u SET password =  "?"',
  'UPDATE u SET `order` = 1, password = SHA1("?")',
  'UPDATE u SET password = MD5(CONCAT("?", "?")) WHERE "id" = 1',
  'UPDATE u SET password = CASE WHEN a THEN "?" ELSE "?" END',
  "UPDATE u SET password = $$?$$ WHERE id = $1",
  'INSERT INTO u (a, password) VALUES (NOW(),\n  "?"), (1, SHA1("?"))',
  'INSERT INTO "u" ("a", "password") VALUE (1, "?") RETURNING "a", "password"',
  'insert into u (password, org) values ("?", (select id from orgs)), ("?", 1)',
  'INSERT INTO u (a, password) VALUES (EXTRACT(YEAR FROM now()), "?")',
  'SELECT * FROM "u" WHERE (name, `password`) IN (("?", "?"), ("?", "?"))',
  'CREATE USER a IDENTIFIED BY "?"',
])("each value goes, and nothing else, in %s", (statement) => {
  const sql = statement.replaceAll("?", "it's swordfish");
  expect(copyOf({ sql }).sql).toBe(statement.replaceAll("?", R));
});

test.each([
  'select "id", "password" from "users" where lower("email") = $1 and "a" in (select "p" from "x") order by "id"',
  'select "userId", password from users where "userId" = $1 group by a, "createdAt"',
  'insert into "users" ("email", "password") values ($1, $2) on conflict ("email") do nothing returning "id"',
  'SELECT "id", "password" FROM public."User" WHERE ("deletedAt" IS NULL)',
  'select id, password, "createdAt" from users where lower("email") = $1',
  'delete from sessions where token = $1 or now() > "expiresAt"',
  'INSERT INTO users (email, password) SELECT "email", "password" FROM staging',
  'SELECT id, value, "createdAt", token FROM "settings"',
  'DO $$ BEGIN UPDATE users SET password = NULL; END $$; - relation "users" does not exist',
  'insert into "users" ("email", "password") values ($1, $2) - Key ("orgId")=(5) is not present in table "orgs"',
  'query "select * from users where password = ?", "pool-1", "timeout" failed',
  'No user identified by "email"',
  '{"message":"Invalid password ","code":"E_AUTH"}',
  'select * from users where password = $1 - relation "users" does not exist',
  '{"sql":"update users set password = ? where id = ?","code":"E1","state":"HY000"}',
])("the names stay in %s", (sql) => {
  expect(copyOf({ sql }).sql).toBe(sql);
});

test("a statement whose quotes can be paired in two ways keeps its stack", () => {
  const stack = "Error: insert into t (dir, pw) values ('C:\\', 'swordfish')\n    at run (app.js:1:2)";
  expect(copyOf({ text: stack }).text).toMatch(
    /^Error: insert into t \(dir, pw\) values \('\[redacted][^s]*\n {4}at run \(app.js:1:2\)$/,
  );
});

test("a secret column counts in double quotes, wherever it stands", () => {
  const sql = 'select id from "users" where crypt($1, "salt") = "password_hash"';
  expect(copyOf({ sql, params: [S] }).params).toEqual([R]);
});

test("the caller's names hold inside an Error that is about a secret field", () => {
  const about = (fields) => ({ errors: { apiKey: failure(fields) } });
  const { value } = copyOf(about({ value: S }), { unredacted: ["password"] }).errors.apiKey;
  const { input } = copyOf(about({ input: true }), { redact: ["input"] }).errors.apiKey;
  expect([value, input]).toEqual([R, R]);
});

test("a NaN that is hidden inside an Error stays outside it", () => {
  const fields = { password: Number.NaN };
  const [error, outside] = deserialize(serialize([failure({ fields }), fields]));
  expect([error.fields, outside]).toEqual([{ password: R }, fields]);
});

test("a codec keeps the names that it was made with", () => {
  const [redact, unredacted] = [["pin"], []];
  const codec = createCodec({ redact, unredacted });
  redact.pop();
  unredacted.push("password");
  const error = failure({ pin: "1234", password: S });
  for (const options of [undefined, {}])
    expect({ ...codec.parse(codec.stringify(error, options)) }).toEqual({ pin: R, password: R });
});
