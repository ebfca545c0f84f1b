export { LogError, type LogErrorCode } from "./storage/log/errors.ts";
export { type ReadLogOptions, readLog } from "./storage/log/reader.ts";
export type { TornTail } from "./storage/log/scanner.ts";
export { type Log, type OpenLogOptions, openLog } from "./storage/log/writer.ts";
