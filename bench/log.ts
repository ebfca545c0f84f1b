// Appends and reads against JSON lines with the same fsync policy; memory for a 1 GB log and a large journal; the growth of repair.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, createReadStream, mkdtempSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type Entry, openJournal, readEntries, repairTranscript } from "clonewire/journal";
import { openLog, readLog } from "clonewire/log";
import { builtRelease, LAST_RELEASE } from "../scripts/releases.ts";
import { message, parsed, times } from "./generate.ts";
import { lead, median, pairedRounds, shuffled } from "./paired.ts";
import { ratio, table } from "./report.ts";

const MESSAGES: object[] = parsed(times(500, message));
const APPENDERS = 64;
const TURNS = 50;
const LOG_HEADER_BYTES = 12;
const SEAL_BYTES = 12;
const folder: string = mkdtempSync(join(tmpdir(), "clonewire-bench-"));

async function appendToLog(path: string, values: unknown[]): Promise<void> {
  const log = await openLog(path);
  for (const value of values) await log.append(value);
  await log.close();
}

/** Each of `APPENDERS` waits for its own record before it appends the next. */
async function appendTogether(append: (value: unknown) => Promise<void>): Promise<void> {
  await Promise.all(
    times(APPENDERS, async (start) => {
      for (let i = 0; i < TURNS; i++) await append(MESSAGES[(start + i) % MESSAGES.length]);
    }),
  );
}

async function appendLines(path: string, values: unknown[]): Promise<void> {
  const file = await open(path, "a");
  for (const value of values) {
    await file.write(`${JSON.stringify(value)}\n`);
    await file.sync();
  }
  await file.close();
}

/** Makes a long file without waiting for an fsync a record. */
function repeat(path: string, from: number, copies: number): void {
  if (from === LOG_HEADER_BYTES) truncateSync(path, statSync(path).size - SEAL_BYTES);
  const records = readFileSync(path).subarray(from);
  for (let i = 1; i < copies; i++) appendFileSync(path, records);
}

async function race(label: string, count: number, pair: ((round: number) => Promise<void>)[]): Promise<string[]> {
  const samples: number[][] = [[], []];
  for (let round = 0; round < 7; round++) {
    for (const i of [0, 1]) {
      const start = performance.now();
      await pair[i](round);
      samples[i].push((count * 1000) / (performance.now() - start));
    }
  }
  const [ours, lines] = samples.map(median);
  return [label, ours.toFixed(), lines.toFixed(), ratio(ours / lines)];
}

async function speed(): Promise<string> {
  const [log, lines] = [join(folder, "log0"), join(folder, "lines0")];
  const appends = await race("Durable appends per second", MESSAGES.length, [
    (round) => appendToLog(join(folder, `log${round}`), MESSAGES),
    (round) => appendLines(join(folder, `lines${round}`), MESSAGES),
  ]);
  const shared = await race(`The same, from ${APPENDERS} appenders`, APPENDERS * TURNS, [
    async (round) => {
      const each = await openLog(join(folder, `shared-log${round}`));
      await appendTogether((value) => each.append(value));
      await each.close();
    },
    async (round) => {
      const file = await open(join(folder, `shared-lines${round}`), "a");
      await appendTogether((value) => file.write(`${JSON.stringify(value)}\n`).then(() => file.sync()));
      await file.close();
    },
  ]);
  repeat(log, LOG_HEADER_BYTES, 100);
  repeat(lines, 0, 100);
  const reads = await race("Records read per second", MESSAGES.length * 100, [
    async () => {
      for await (const _ of readLog(log));
    },
    async () => {
      for await (const line of createInterface({ input: createReadStream(lines) })) JSON.parse(line);
    },
  ]);
  return table([["Measure", "clonewire", "JSON lines", "Lead"], appends, shared, reads]);
}

/** In a process of its own, so that the peak is the reader's. */
async function peakMemory(label: string, values: unknown[]): Promise<string[]> {
  const path = join(folder, "large");
  await appendToLog(path, values);
  repeat(path, LOG_HEADER_BYTES, Math.ceil(2 ** 30 / readFileSync(path).length));
  const code = `import { readLog } from "clonewire/log";
    for await (const _ of readLog(process.argv[1]));
    console.log(Math.round(process.resourceUsage().maxRSS / 1024));`;
  const megabytes = execFileSync(process.execPath, ["--input-type=module", "-e", code, path], { encoding: "utf8" });
  rmSync(path);
  return [label, megabytes.trim()];
}

async function journalMemory(): Promise<string> {
  const path = join(folder, "journal");
  const journal = await openJournal(path);
  for (const turn of times(5000, () => randomUUID())) {
    const ids = times(10, () => randomUUID());
    await Promise.all([
      journal.openTurn(
        turn,
        ids.map((id) => ({ id })),
      ),
      ...ids.map((id) => journal.settle(turn, id, { kind: "result", value: id.repeat(50) })),
    ]);
  }
  await journal.close();
  const code = `import { openJournal } from "clonewire/journal";
    const held = () => (gc(), gc(), process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers);
    const before = held();
    const journal = await openJournal(process.argv[1]);
    console.log(((held() - before) / 1e6).toFixed(1));
    await journal.close();`;
  const held = execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "-e", code, path], {
    encoding: "utf8",
  });
  return `An open journal of 50,000 settled calls, in ${(statSync(path).size / 1e6).toFixed()} MB, holds ${held.trim()} MB.`;
}

/** Durable appends, in short turns, against the last release and a twin. */
async function againstRelease(entry: "log" | "journal"): Promise<string> {
  const appenders = await Promise.all(
    ["../dist", "../.release/twin", builtRelease()].map(async (build, i) => {
      const module = await import(new URL(`${build}/${entry}.js`, import.meta.url).href);
      return (module.openLog ?? module.openJournal)(join(folder, `${entry}-paired-${i}`));
    }),
  );
  const samples: number[][] = appenders.map(() => []);
  for (let round = 0; round < 300; round++) {
    for (const i of shuffled(appenders.length)) {
      const start = performance.now();
      for (const value of MESSAGES.slice(round, round + 10))
        await appenders[i][entry === "log" ? "append" : "note"](value);
      samples[i].push(performance.now() - start);
    }
  }
  await Promise.all(appenders.map((each) => each.close()));
  return `Appends to a ${entry} run at ${ratio(lead(samples[0], samples[2]))} release ${LAST_RELEASE}, and ${ratio(lead(samples[0], samples[1]))} the twin.`;
}

async function resuming(): Promise<string> {
  const path = join(folder, "followed");
  const journal = await openJournal(path);
  while (statSync(path).size < 1e8)
    await Promise.all(times(2000, (i) => journal.note(MESSAGES.slice(i % 400, (i % 400) + 8))));
  await journal.close();
  const cursors: string[] = [];
  const start = performance.now();
  for await (const { cursor } of readEntries(path)) cursors.push(cursor);
  const middle = performance.now();
  for await (const _ of readEntries(path, { from: cursors.at(-100) }));
  return `Resuming 100 entries before the end of a 100 MB journal takes ${((performance.now() - middle) / (middle - start)).toFixed(4)} of the time to read it all.`;
}

function repairGrowth(): string {
  const history = (count: number): Entry[] => [
    ...times<Entry>(count, (i) => ({ type: "call", turn: `T${i}`, id: "a", input: i })),
    ...times<Entry>(count, (i) => ({
      type: "outcome",
      turn: `T${count - 1 - i}`,
      id: "a",
      outcome: { kind: "cancel" },
    })),
  ];
  const [small, large] = pairedRounds(
    [10_000, 100_000].map(history).map((entries) => () => repairTranscript(entries)),
    41,
  );
  return `Repairing 100,000 calls in reverse order takes ${ratio(lead(small, large))} the time of 10,000.`;
}

try {
  const memory = [
    await peakMemory("300-byte records", MESSAGES),
    await peakMemory("1 MB Buffers", [Buffer.alloc(2 ** 20)]),
  ];
  console.log(
    `${table([["Reading a 1 GB log of", "Peak memory, MB"], ...memory])}\n\n${await speed()}\n\n${await journalMemory()}\n${repairGrowth()}`,
  );
  console.log(`${await againstRelease("log")}\n${await againstRelease("journal")}\n${await resuming()}`);
} finally {
  rmSync(folder, { recursive: true });
}
