import { describe, expect, test } from "vitest";
import { createCodec, deserialize } from "../../src/rich.ts";
import { golden, thrown } from "../support/bytes.mjs";
import { Point } from "../support/rich-cases.mjs";

// scripts/capture-release-golden.mjs shows the value.
const STORED = golden("release-0.2.0/classes");
class Person {}
class Failure extends Error {}
class Tags extends Set {}
class Money {}
const AS_STORED = {
  User: Person,
  Failure,
  Tags,
  Money: {
    class: Money,
    encode: Object,
    create: () => new Money(),
    decode: (data, money) => Object.assign(money, data),
  },
};

/** Reads the stored value with some types changed, and checks all its links. */
function read({ without, ...changes }, options) {
  const types = { ...AS_STORED, ...changes };
  delete types[without];
  const value = createCodec({ types }).deserialize(STORED, options);
  const { ann, byUser, failure, tags } = value;
  const [[bob, pay]] = byUser;
  const pairs = [
    [ann.self, ann],
    [ann.friend, bob],
    [bob.friend, ann],
    [ann.pay, pay],
    [failure.cause, bob],
    [failure.pay, pay],
    [failure.self, failure],
    [[...tags][1], bob],
  ];
  for (const [link, target] of pairs) expect(link).toBe(target);
  return { ...value, bob, pay };
}

describe("what release 0.2.0 stored is read", () => {
  test("after a rename", () => {
    const { ann, pay } = read({ without: "User", Person: { class: Person, aliases: ["User"] } });
    expect([ann.constructor, ann.name, pay.owner === ann]).toEqual([Person, "Ann Lee", true]);
  });

  test.each([
    ["a new object", ({ name, ...rest }, from) => ({ ...rest, first: name.split(" ")[0], from })],
    [
      "the data itself",
      (data, from) => delete Object.assign(data, { first: data.name.split(" ")[0], from }).name && data,
    ],
  ])("after a change of fields, where migrate returns %s", (_, migrate) => {
    const { ann, bob } = read({ User: { class: Person, version: 3, migrate } });
    expect([ann.constructor, ann.first, bob.first, ann.from, "name" in ann]).toEqual([Person, "Ann", "Bob", 1, false]);
  });

  test("after a field is added to an Error, a Set and encoded data", () => {
    const migrate = (data) => ({ ...data, added: 1 });
    const { failure, tags, pay } = read({
      Failure: { class: Failure, version: 2, migrate },
      Tags: { class: Tags, version: 2, migrate },
      Money: { ...AS_STORED.Money, version: 2, migrate },
    });
    expect([failure, tags, pay].map((each) => [each.constructor, each.added])).toEqual([
      [Failure, 1],
      [Tags, 1],
      [Money, 1],
    ]);
    expect([failure.message, failure.stack, failure.status, tags.size, pay.cents]).toEqual([
      "no",
      "the stack",
      404,
      2,
      250,
    ]);
  });

  test("after a switch from a class to encode and decode", () => {
    const decode = ([fields], created) => Object.assign(created, fields);
    const migrate = (data) => [{ ...data, cause: data.cause }];
    const { ann, failure } = read({
      User: { class: Person, version: 2, migrate, encode: Array.of, decode, create: () => new Person() },
      Failure: { class: Failure, version: 2, migrate, encode: Array.of, decode, create: () => new Failure("new") },
    });
    expect([ann.constructor, ann.name, failure.message, failure.status]).toEqual([Person, "Ann Lee", "new", 404]);
  });

  test("after a switch from encode and decode to a class", () => {
    const { ann, pay } = read({
      Money: { class: Money, version: 2, migrate: ({ cents, owner }) => ({ euros: cents / 100, owner }) },
    });
    expect([pay.constructor, Object.keys(pay), pay.euros, pay.owner === ann]).toEqual([
      Money,
      ["euros", "owner"],
      2.5,
      true,
    ]);
  });

  test.each(["User", "Failure", "Tags", "Money"])('without the class %s, if unknownTypes is "plain"', (without) => {
    expect(thrown(() => read({ without })).code).toBe("UNKNOWN_TYPE");
    const { ann, failure, tags, pay } = read({ without }, { unknownTypes: "plain" });
    const expected = {
      User: Person,
      Failure,
      Tags,
      Money,
      [without]: { Failure: Error, Tags: Set }[without] ?? Object,
    };
    expect([ann, failure, tags, pay].map((each) => each.constructor)).toEqual(Object.values(expected));
    expect([failure.status, failure.message, (pay.value ?? pay).owner === ann]).toEqual([404, "no", true]);
  });
});

test.each([
  [Error, { message: "m", code: 1 }, (copy) => [String(copy), Object.keys(copy)], ["Error: m", ["code"]]],
  [Map, new Map([[1, 2]]), (copy) => copy.get(1), 2],
  [Array, [1, 2], (copy) => [Array.isArray(copy), copy.length], [true, 2]],
  [Date, new Date(5), (copy) => copy.getTime(), 5],
])("encoded data migrates to a subclass of %o", (Base, data, look, expected) => {
  class Own extends Base {}
  const bytes = createCodec({ types: { Own: { class: Point, encode: () => 1, decode: Object } } }).serialize(
    new Point(),
  );
  const copy = createCodec({ types: { Own: { class: Own, version: 2, migrate: () => data } } }).deserialize(bytes);
  expect([copy.constructor, look(copy)]).toEqual([Own, expected]);
});

describe("versions", () => {
  const at = (version, more) => createCodec({ types: { Point: { class: Point, version, ...more } } });

  test("are read from an annex, and are 1 unless given", () => {
    expect(at(2).deserialize(golden("annex-2/version"))).toStrictEqual(new Point());
    expect(at(1).serialize(new Point())).toEqual(createCodec({ types: { Point } }).serialize(new Point()));
  });

  test("migrate hears the stored version, may wrap its data, and is not called for today's", () => {
    const codec = at(3, { migrate: (data, from) => ({ from, data }) });
    expect({ ...codec.deserialize(golden("annex-2/version")) }).toStrictEqual({ from: 2, data: { x: 1 } });
    expect(codec.deserialize(codec.serialize(new Point()))).toStrictEqual(new Point());
  });

  test.each([1, 3])("a reader at version %i without migrate does not know version 2", (version) => {
    const bytes = golden("annex-2/version");
    expect(thrown(() => at(version).deserialize(bytes))).toMatchObject({
      code: "UNKNOWN_TYPE",
      message: expect.stringMatching(`version 2.*version ${version}`),
    });
    expect(at(version).deserialize(bytes, { unknownTypes: "plain" })).toStrictEqual({ x: 1 });
    expect(deserialize(bytes, { unknownTypes: "plain" })).toStrictEqual({ x: 1 });
  });

  test.each([
    ["throws", () => JSON.parse("{")],
    ["returns nothing", () => {}],
    ["is async", async (data) => data],
    ["returns a Map", () => new Map()],
  ])("a migrate that %s is named with both versions", (_, migrate) => {
    expect(thrown(() => at(5, { migrate }).deserialize(golden("annex-2/version")))).toMatchObject({
      code: "MALFORMED",
      message: expect.stringContaining('type "Point" could not be migrated from version 2 to version 5'),
      cause: expect.any(Error),
    });
  });

  test.each([
    { version: 0 },
    { version: 1.5 },
    { aliases: "Old" },
    { aliases: ["Other"] },
    { migrate: Object },
    { encode: Object },
  ])("the entry %o is refused", (entry) => {
    expect(() => createCodec({ types: { Point: { class: Point, ...entry }, Other: Person } })).toThrow(/^types? "/);
  });
});
