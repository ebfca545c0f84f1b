import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { inspect } from "node:util";
import Big from "big.js";
import * as bson from "bson";
import { fingerprint } from "clonewire/fingerprint";
import { createCodec, deserialize, serialize } from "clonewire/rich";
import { bsonTypes, dayjsTypes, decimalTypes, immutableTypes, luxonTypes, momentTypes } from "clonewire/types";
import dayjs from "dayjs";
import Decimal from "decimal.js";
import * as Immutable from "immutable";
import moment from "moment-timezone";
import mongoose from "mongoose";
import { expect, test } from "vitest";
import { ZodError, z } from "zod";
import { shown, types, VALUES } from "../support/library-values.mjs";
import { ROOT } from "../support/programs.mjs";

const require = createRequire(import.meta.url);
const codec = createCodec({ types });
const copyOf = (value) => codec.deserialize(codec.serialize(value));
const keyOf = (value) => fingerprint(value, { types });

/** Loads a module anew, as a second version in `node_modules` would be. */
function secondCopyOf(name) {
  const path = require.resolve(name);
  const first = require.cache[path];
  delete require.cache[path];
  const second = require(name);
  require.cache[path] = first;
  return second;
}

test("the stored forms are the golden ones", () => {
  const show = (value) => inspect(value, { depth: null, breakLength: Infinity, compact: 99 });
  const decoding = (name) => (data) => ({ [inspect.custom]: () => `${name}(${show(data)})` });
  const showing = Object.fromEntries(
    Object.entries(types).map(([name, type]) => [name, { ...type, decode: decoding(name) }]),
  );
  const forms = Object.entries(deserialize(codec.serialize(VALUES), { types: showing }));
  const golden = readFileSync(`${ROOT}golden/library-types/forms.txt`, "utf8").trim().split("\n").slice(2);
  expect(forms.map(([name, form]) => `${name} = ${show(form)}`)).toEqual(golden);
});

test.each([
  ["UTC", "Asia/Tokyo"],
  ["Asia/Tokyo", "America/New_York"],
  ["Pacific/Chatham", "UTC"],
])("values that are written in %s are the same in %s", (from, to) => {
  const run = (TZ, ...args) =>
    JSON.parse(execFileSync(process.execPath, [`${ROOT}test/children/library-values.mjs`, ...args], { env: { TZ } }));
  const written = run(from);
  const { read, made } = run(to, written.text);
  const isFixed = ([name]) => /zone|offset|UTC/.test(name);
  const withoutName = (rows) => rows.map(([name, [isOfClass, text], key]) => [name, isOfClass, text.slice(0, 4), key]);
  expect(read.filter((row) => !isFixed(row))).toEqual(made.filter((row) => !isFixed(row)));
  expect(withoutName(read.filter(isFixed))).toEqual(withoutName(written.made.filter(isFixed)));
  expect(written.read).toEqual(written.made);
  expect(new Set(read.map(([, , key]) => key)).size).toBe(read.length);
});

test("they keep their type inside an Error", () => {
  const { values } = copyOf(Object.assign(new Error("m"), { values: VALUES }));
  for (const [name, value] of Object.entries(VALUES)) expect(shown(values[name], name)).toEqual(shown(value, name));
});

test("equal values get one key, and a second copy of a library is recognised", async () => {
  const [otherImmutable, { DateTime }] = [secondCopyOf("immutable"), secondCopyOf("luxon")];
  const pairs = [
    [new Decimal("1.50"), new (secondCopyOf("decimal.js"))("15e-1")],
    [new Decimal("1000"), new (Decimal.clone({ toExpPos: 1 }))("1000")],
    [new Big("2"), new (secondCopyOf("big.js"))("2.0")],
    [VALUES["bignumber, infinite"], new (secondCopyOf("bignumber.js"))("-Infinity")],
    [dayjs(5), secondCopyOf("dayjs")(5)],
    [moment(5), secondCopyOf("moment")(5)],
    [VALUES["luxon, invalid"], DateTime.invalid("why", "because")],
    [VALUES.ObjectId, new mongoose.Types.ObjectId(`${VALUES.ObjectId}`)],
    [VALUES.UUID, new mongoose.mongo.UUID(`${VALUES.UUID}`)],
    [VALUES.Timestamp, new mongoose.mongo.Timestamp({ t: 2 ** 32 - 1, i: 2 })],
    [Immutable.Map({ a: 1, b: 2 }), otherImmutable.Map({ b: 2, a: 1 })],
    [Immutable.OrderedMap({ a: 1 }), otherImmutable.OrderedMap({ a: 1 })],
    [Immutable.OrderedSet([1]), otherImmutable.OrderedSet([1])],
  ];
  for (const [ours, theirs] of pairs) {
    expect(keyOf(theirs), `${ours}`).toBe(keyOf(ours));
    expect(Object.getPrototypeOf(copyOf(theirs))).toBe(Object.getPrototypeOf(ours));
  }
});

test("one line carries a row of Mongoose", () => {
  const { ObjectId, Decimal128, UUID } = mongoose.Schema.Types;
  const Order = mongoose.model(
    "Order",
    new mongoose.Schema({ by: [ObjectId], price: Decimal128, file: Buffer, id2: UUID, tags: Map }),
  );
  const row = new Order({
    by: [`${VALUES.ObjectId}`],
    price: "1.10",
    file: Buffer.from("a"),
    tags: { a: 1 },
  }).toObject();
  const rows = createCodec({ types: bsonTypes(mongoose) });
  expect(rows.deserialize(rows.serialize(row))).toStrictEqual(row);
});

test("what a reader cannot keep is an error, and a subclass is not taken for its library's class", () => {
  const bare = createCodec({
    types: {
      ...dayjsTypes(secondCopyOf("dayjs")),
      ...momentTypes(secondCopyOf("moment")),
      ...decimalTypes({ Decimal: Decimal.clone({ maxE: 9 }) }),
    },
  });
  const read = (name) => () => bare.deserialize(codec.serialize(VALUES[name]));
  expect(read("dayjs, local")).toThrow('the locale "de" is not loaded');
  expect(read("dayjs, UTC")).toThrow("utc plugin");
  expect(read("moment, zone")).toThrow("import moment-timezone");
  expect(read("decimal with more digits than its precision")).toThrow("out of this class's range");
  expect(() => copyOf(new (class UserId extends bson.ObjectId {})())).toThrow(
    "add UserId to types with encode and decode",
  );
  for (const make of [bsonTypes, dayjsTypes, immutableTypes, luxonTypes, momentTypes])
    expect(() => make({})).toThrow(/takes the library itself/);
  expect(() => decimalTypes(Decimal)).toThrow("as in { Decimal }");
});

test.each(Object.entries(VALUES))("the refusal of %s names its ready-made type", (_, value) => {
  const advice = /add \.\.\.(decimal|dayjs|luxon|moment|bson|immutable)Types\(.*\) from clonewire\/types/;
  expect(() => serialize(value)).toThrow(advice);
  expect(() => fingerprint(value)).toThrow(advice);
});

test("an error of Zod, which has no common prototype, is claimed by is", () => {
  const { error } = z.string().safeParse(1);
  const ZodType = {
    class: ZodError,
    is: (value) => value instanceof ZodError,
    encode: ({ issues }) => issues,
    decode: (issues) => new ZodError(issues),
  };
  const options = { types: { ZodError: ZodType } };
  const copy = deserialize(serialize(error, options), options);
  expect([copy instanceof ZodError, copy.issues]).toEqual([true, error.issues]);
});

test("a duration of Day.js keeps its zeros and its NaN, and Immutable's collections are searched inside an Error", () => {
  expect([copyOf(dayjs.duration(3_600_000)).format("HH:mm:ss"), copyOf(dayjs.duration(NaN)).asMilliseconds()]).toEqual([
    "01:00:00",
    NaN,
  ]);
  const configWith = (password) =>
    Immutable.Map({
      password,
      more: Immutable.OrderedMap({ secret: password }),
      tried: Immutable.List([`a ${password}`]),
    });
  expect(
    copyOf(Object.assign(new Error(), { config: configWith("s3cr3t") })).config.equals(configWith("[redacted]")),
  ).toBe(true);
});
