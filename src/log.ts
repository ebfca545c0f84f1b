export { LogError, type LogErrorCode } from "./storage/log/errors.ts";
export { type LogRecord, type ReadLogOptions, readLog, readRecords } from "./storage/log/reader.ts";
export type { RecordPosition } from "./storage/log/records.ts";
export type { TornTail } from "./storage/log/scanner.ts";
export { type Log, type OpenLogOptions, openLog } from "./storage/log/writer.ts";
