import { reactive, readonly } from "@vue/reactivity";
import { ObjectId } from "bson";
import Decimal from "decimal.js";
import { createDraft, enableMapSet } from "immer";
import { makeAutoObservable, observable } from "mobx";
import { describe, expect, test } from "vitest";
import * as core from "../../src/index.ts";
import * as rich from "../../src/rich.ts";
import * as v8 from "../../src/v8.ts";
import { thrown } from "../support/bytes.mjs";
import { snapshot } from "../support/snapshot.mjs";

enableMapSet();
const state = () => ({
  map: new Map([["a", { n: 1 }]]),
  set: new Set([2, { n: 3 }]),
  empty: new Map(),
  data: new Map([[1, Buffer.alloc(1)]]),
});

describe.each([
  ["the core", (value) => core.deserialize(core.serialize(value))],
  ["rich mode", (value) => rich.deserialize(rich.serialize(value))],
  ["V8's format", (value) => v8.deserialize(v8.serialize(value))],
  ["clone", core.clone],
])("%s", (_, copy) => {
  test.each([
    ["an immer draft", createDraft],
    ["Vue's reactive", reactive],
    ["Vue's readonly", readonly],
    ["MobX's observable", observable],
  ])("carries the collections of %s", (_, wrap) => {
    const [wrapped, plain] = [wrap(state()), state()];
    for (const { map, set } of wrap === readonly ? [] : [wrapped, plain]) {
      map.set("b", 2);
      set.delete(2);
    }
    expect(snapshot(copy({ ...wrapped }))).toBe(snapshot(plain));
  });
});

test("Decimal.js can be registered as a class", () => {
  const codec = rich.createCodec({ types: { Decimal } });
  const copy = codec.deserialize(codec.serialize([new Decimal("0.1")]))[0];
  expect([copy.constructor, copy.plus("0.2").toString()]).toEqual([Decimal, "0.3"]);
});

test("an ObjectId follows the rule for unregistered classes", () => {
  const id = new ObjectId("0123456789abcdef01234567");
  expect(rich.parse(rich.stringify({ id, at: new Date(5) }, { unregistered: "toJSON" }))).toEqual({
    id: id.toHexString(),
    at: new Date(5),
  });
  const { stringify } = rich.createCodec({ unregistered: "refuse" });
  expect(thrown(() => stringify({ list: [id] }))).toMatchObject({ code: "UNCLONEABLE", path: "value.list[0]" });
});

test("a MobX class that is registered without encode is refused with a hint", () => {
  class Store {
    count = 1;
    constructor() {
      makeAutoObservable(this);
    }
  }
  expect(() => rich.serialize(new Store(), { types: { Store } })).toThrow("give it encode and decode");
});
