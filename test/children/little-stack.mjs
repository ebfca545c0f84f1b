// Copies a deep value in each way, and prints how each copy compares with it. The caller gives this process little stack.
import { clone, deserialize, serialize } from "clonewire";
import * as v8 from "clonewire/v8";

const wrappers = [(inner) => [1, inner], (inner) => ({ inner }), (inner) => new Map([["€", inner]])];
const value = Array.from({ length: 5000 }).reduce((inner, _, i) => wrappers[i % 3](inner), new Set([1.5, 7n]));
const copies = [deserialize(serialize(value)), v8.deserialize(v8.serialize(value)), clone(value)];
console.log(JSON.stringify(copies.map((copy) => Buffer.compare(serialize(copy), serialize(value)))));
