import { LogError } from "../log/errors.ts";
import type { RecordPosition } from "../log/records.ts";
import { JournalError } from "./errors.ts";

/** A record that may be written once: a turn's opening, or a call's outcome. */
export class Claim {
  /** Where the record is, once it is durable. */
  offset: number | undefined = undefined;
  /** Set if an attempt may or may not have reached the file. Only reopening finds out. */
  doubt: LogError | undefined = undefined;
  /** Fulfils, however it went, when the attempt under way is over. */
  attempt: Promise<void> | undefined = undefined;

  /** Throws if the record may already be in the file, since a second would duplicate it. */
  checkCertain(name: string): void {
    if (this.doubt === undefined) return;
    const message = `${name} may or may not be on file: close and reopen the journal to find out`;
    throw new JournalError("NEEDS_REOPEN", message, { cause: this.doubt });
  }

  /** Follows an append of the record. `onDurable` runs before anyone who waits on the attempt does. */
  async follow(append: Promise<RecordPosition>, onDurable: (offset: number) => void): Promise<void> {
    let finish = (): void => {};
    this.attempt = new Promise((resolve) => {
      finish = resolve;
    });
    try {
      this.offset = (await append).offset;
      onDurable(this.offset);
    } catch (error) {
      if (error instanceof LogError && error.code === "INDETERMINATE") this.doubt = error;
      throw error;
    } finally {
      this.attempt = undefined;
      finish();
    }
  }
}
