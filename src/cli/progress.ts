/** Work that is done sooner than this shows no bar. */
const QUIET_MS = 300;
const REDRAW_MS = 100;
const WIDTH = 30;

/** A progress bar on standard error, if that is a terminal. */
export class Progress {
  readonly #label: string;
  readonly #total: number;
  #nextDraw: number = performance.now() + QUIET_MS;
  #isShown = false;

  constructor(label: string, total: number) {
    this.#label = label;
    this.#total = total;
  }

  show(done: number): void {
    if (!process.stderr.isTTY || performance.now() < this.#nextDraw) return;
    this.#nextDraw = performance.now() + REDRAW_MS;
    this.#isShown = true;
    const share = Math.min(done / this.#total, 1);
    process.stderr.write(`\r${this.#label} [${"#".repeat(share * WIDTH).padEnd(WIDTH)}] ${Math.floor(share * 100)}%`);
  }

  end(): void {
    if (this.#isShown) process.stderr.write("\r\x1b[K");
  }
}
