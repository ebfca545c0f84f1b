// The collections of Immutable.js. One whose order does not count is stored as a Map or Set, so that equal ones get one fingerprint.
import { COLLECTION } from "../rich/types/registry.ts";
import { checkImport, entryFor, type Foreign, type LibraryTypes } from "./entries.ts";

/** Types for Immutable's List, Stack, Map, OrderedMap, Set and OrderedSet. */
export function immutableTypes(library: object): LibraryTypes {
  const Immutable: Foreign = library;
  checkImport(typeof Immutable?.OrderedMap === "function", "immutableTypes", 'import * as Immutable from "immutable"');
  const types: LibraryTypes = {};
  // `isMap` and `isSet` also accept the ordered kinds, which `entryFor` rules out by their longer prototype chain.
  for (const name of ["List", "Stack", "Map", "OrderedMap", "Set", "OrderedSet"]) {
    const make = Immutable[name];
    const entry = entryFor<unknown>(make(), {
      is: (value) => make[`is${name}`](value),
      encode: (value) => (name === "Map" ? new Map(value) : name === "Set" ? new Set(value) : [...value]),
      decode: (data) => make(data),
    });
    types[`Immutable.${name}`] = Object.assign(entry, { [COLLECTION]: true });
  }
  return types;
}
