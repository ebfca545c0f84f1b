export { bsonTypes } from "./libraries/bson.ts";
export { dayjsTypes, luxonTypes, momentTypes } from "./libraries/dates.ts";
export { decimalTypes } from "./libraries/decimals.ts";
export type { LibraryTypes } from "./libraries/entries.ts";
export { immutableTypes } from "./libraries/immutable.ts";
