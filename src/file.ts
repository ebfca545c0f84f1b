export { type LoadOptions, load } from "./storage/file/load.ts";
export { type SaveOptions, save } from "./storage/file/save.ts";
