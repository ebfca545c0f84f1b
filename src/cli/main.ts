import { parseArgs } from "node:util";
import { version } from "../../package.json";
import { DecodeError } from "../core/errors.ts";
import { fingerprint } from "../fingerprint/fingerprint.ts";
import { LogError, messageOf } from "../storage/log/errors.ts";
import { salvage } from "../storage/log/salvage.ts";
import { type ConvertOptions, convert, OUTPUT_FORMATS, OUTPUT_FORMS } from "./convert.ts";
import { INPUT_FORMS, type Input, jsonValuesIn, readInput, readShapes } from "./input.ts";
import { inspect } from "./inspect.ts";
import { followedPayloads, lastPayloadsOf, payloadsOf } from "./payloads.ts";
import { StandIns, valueIn } from "./reading.ts";
import { show } from "./show.ts";
import { print, UsageError, warn } from "./terminal.ts";

const HELP = `Usage: clonewire <command> [file] [options]

Reads the file, or standard input: a payload of the core, of rich mode or of V8, a saved file, a log or a stream of
frames, as raw bytes, hex or base64.

Commands
  inspect   offset, bytes and meaning, side by side
  show      the value, as util.inspect prints it
  hash      the fingerprint of each value; it takes JSON and JSON Lines too
  convert   encode JSON or JSON Lines, or rewrite a payload in another format or version
  salvage   clonewire salvage <log> <new log>: copy the intact records of a damaged log

Options
  --from FORM       raw, hex, base64, json or jsonl (default: told from the content)
  --shapes FILE     the writer's lists of keys, as JSON; inspect does without them
  --json            show: print JSON, with a warning for what it cannot hold
  --tail N          show: only the last N values
  --follow          show: wait for a log's later records, and print them as they come
  --format NAME     convert: bun, v8, rich, or file as save writes it (default: rich for rich mode's input, and otherwise bun)
  --max-version N   convert: 13, 14, 15 (default) or 16; 13 and 14 hold no causes
  --to FORM         convert: raw (default), hex or base64
  -o, --output FILE convert: write there instead of standard output
  -h, --help
  -v, --version

Exit code: 0 done, 1 bad input, 2 bad command line, 3 a file could not be read or written,
4 salvage wrote the new log but found gaps.
`;

enum ExitCode {
  BadInput = 1,
  BadCommandLine = 2,
  FileFailure = 3,
  SalvagedWithGaps = 4,
}

const OPTIONS = {
  from: { type: "string" },
  shapes: { type: "string" },
  json: { type: "boolean" },
  tail: { type: "string" },
  follow: { type: "boolean" },
  format: { type: "string" },
  "max-version": { type: "string" },
  to: { type: "string" },
  output: { type: "string", short: "o" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "v" },
} as const;

/** The options that each command takes. */
const COMMANDS = new Map([
  ["inspect", ["from", "shapes"]],
  ["show", ["from", "shapes", "json", "tail", "follow"]],
  ["salvage", []],
  ["hash", ["from", "shapes"]],
  ["convert", ["from", "shapes", "format", "max-version", "to", "output"]],
]);

function choiceOf<T extends string>(flag: string, value: string | undefined, choices: readonly T[]): T | undefined {
  if (value === undefined || choices.includes(value as T)) return value as T | undefined;
  throw new UsageError(`--${flag} must be one of ${choices.join(", ")}`);
}

/** Prints the fingerprint of each value, one to a line. A registered class counts by the name that is stored. */
async function hash(input: Input): Promise<void> {
  if (input.kind === "json") {
    for (const value of jsonValuesIn(input)) await print(`${fingerprint(value)}\n`);
    return;
  }
  for await (const payload of payloadsOf(input)) {
    const { revivers, types } = new StandIns();
    await print(`${fingerprint(await valueIn(payload, revivers), { types: types as never })}\n`);
  }
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

async function salvageAndReport(path: string, newPath: string): Promise<void> {
  let gapCount = 0;
  const count = await salvage(path, newPath, ({ offset, byteLength, recordsBefore }) => {
    gapCount++;
    warn(`gap of ${counted(byteLength, "byte")} at byte ${offset}, after ${counted(recordsBefore, "intact record")}`);
  });
  if (gapCount > 0) process.exitCode = ExitCode.SalvagedWithGaps;
  await print(`copied ${counted(count, "record")}, with ${counted(gapCount, "gap")}\n`);
}

async function runCommand(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (flags.help) return print(HELP);
  if (flags.version) return print(`${version}\n`);
  const [command = "", path, ...extra] = positionals;
  const allowed = COMMANDS.get(command);
  if (allowed === undefined)
    throw new UsageError(`expected inspect, show, hash, convert or salvage${command && `, not "${command}"`}`);
  const stray = Object.keys(flags).find((flag) => !allowed.includes(flag));
  if (stray !== undefined) throw new UsageError(`${command} does not take --${stray}`);
  if (command === "salvage") {
    if (extra.length !== 1) throw new UsageError("salvage takes a log, and the name of the new one");
    return salvageAndReport(path, extra[0]);
  }
  if (extra.length > 0) throw new UsageError(`${command} takes one file`);
  if (flags.tail !== undefined && !/^\d+$/.test(flags.tail)) throw new UsageError("--tail must be a whole number");
  const tail = flags.tail === undefined ? undefined : Number(flags.tail);
  const knownShapes = flags.shapes === undefined ? undefined : await readShapes(flags.shapes);
  if (flags.follow) {
    if ((path ?? "-") === "-" || (flags.from ?? "raw") !== "raw")
      throw new UsageError("--follow needs a log's own file");
    return show(followedPayloads(path, tail, knownShapes), flags.json === true, false);
  }
  if (path === undefined && process.stdin.isTTY) throw new UsageError("name a file, or pipe the input");
  const options: ConvertOptions = {
    format: choiceOf("format", flags.format, OUTPUT_FORMATS),
    maxVersion: (Number(choiceOf("max-version", flags["max-version"], ["13", "14", "15", "16"])) || undefined) as 15,
    form: choiceOf("to", flags.to, OUTPUT_FORMS) ?? "raw",
    path: flags.output,
  };
  if ((options.format ?? "bun") !== "bun" && flags["max-version"] !== undefined)
    throw new UsageError("--max-version is for --format bun");
  const takesJson = command === "convert" || command === "hash";
  const input = await readInput(path ?? "-", choiceOf("from", flags.from, INPUT_FORMS), takesJson);
  input.knownShapes = knownShapes;
  try {
    if (command === "inspect") await inspect(input);
    else if (command === "hash") await hash(input);
    else if (command === "convert") await convert(input, options);
    else {
      const payloads = tail === undefined ? payloadsOf(input) : lastPayloadsOf(input, tail);
      await show(payloads, flags.json === true, input.kind === "payload");
    }
  } finally {
    if (input.kind === "log") await input.source.close?.();
  }
}

function fail(error: unknown): void {
  const { code, syscall } = error as NodeJS.ErrnoException;
  const isUsage = error instanceof UsageError || code?.startsWith("ERR_PARSE_ARGS");
  const label = error instanceof DecodeError || error instanceof LogError ? `${code}: ` : "";
  const lacksShapes = [error, (error as Error).cause].some(
    (each) => each instanceof DecodeError && each.code === "UNKNOWN_SHAPE",
  );
  const advice = lacksShapes ? "\nName a JSON file of them with --shapes." : "";
  warn(`${label}${messageOf(error)}${isUsage ? "\nSee clonewire --help." : advice}`);
  if (isUsage) process.exitCode = ExitCode.BadCommandLine;
  else process.exitCode = syscall === undefined ? ExitCode.BadInput : ExitCode.FileFailure;
}

/** Runs the command and sets the exit code. */
export async function main(args: string[]): Promise<void> {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    // A reader such as `head` has had enough.
    if (error.code !== "EPIPE") fail(error);
    process.exit();
  });
  await runCommand(args).catch(fail);
}
