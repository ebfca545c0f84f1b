// Has release 0.2.0 write registered classes, which later releases must read and migrate.
import { addGolden } from "./golden-file.ts";
import { importRelease } from "./releases.ts";

const { createCodec } = await importRelease("rich", "0.2.0");

class User {}
class Failure extends Error {}
class Tags extends Set {}
class Money {}
const encode = ({ cents, owner }) => ({ cents, owner });
const codec = createCodec({
  types: { User, Failure, Tags, Money: { class: Money, encode, decode: String, create: Object } },
});

const [ann, bob] = ["Ann Lee", "Bob Ray"].map((name) => Object.assign(new User(), { name }));
Object.assign(ann, { self: ann, friend: bob, pay: Object.assign(new Money(), { cents: 250, owner: ann }) });
Object.assign(bob, { friend: ann });
const failure = Object.assign(new Failure("no", { cause: bob }), { status: 404, pay: ann.pay });
Object.defineProperty(failure, "stack", { value: "the stack" });
failure.self = failure;
const value = { ann, byUser: new Map([[bob, ann.pay]]), failure, tags: new Tags(["a", bob]) };
addGolden(
  "release-0.2.0/classes",
  "Written by release 0.2.0 (1ba2cf0) through scripts/capture-release-golden.mjs",
  codec.serialize(value),
);
