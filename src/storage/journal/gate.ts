import { Queue } from "../../core/queue.ts";

interface GateRequest {
  readonly isAlone: boolean;
  start(): void;
}

/** Lets a journal's requests run side by side, and a compaction alone. All get their turn in the order in which they came. */
export class Gate {
  readonly #waiting = new Queue<GateRequest>();
  #runningCount = 0;
  #isHeld = false;

  /** Whether a request would start at once. */
  get isOpen(): boolean {
    return !this.#isHeld && this.#waiting.length === 0;
  }

  /** Runs a request. It must not wait for a later one. */
  pass<T>(request: () => Promise<T>): Promise<T> {
    if (this.isOpen) return this.#run(request);
    return new Promise((resolve) => this.#waiting.push({ isAlone: false, start: () => resolve(this.#run(request)) }));
  }

  /** Resolves once all earlier requests are over. Later ones wait until the function that it gives is first called. */
  hold(): Promise<() => void> {
    let isReleased = false;
    const release = (): void => {
      if (isReleased) return;
      isReleased = true;
      this.#isHeld = false;
      this.#admit();
    };
    return new Promise((resolve) => {
      this.#waiting.push({ isAlone: true, start: () => resolve(release) });
      this.#admit();
    });
  }

  async #run<T>(request: () => Promise<T>): Promise<T> {
    this.#runningCount++;
    try {
      return await request();
    } finally {
      this.#runningCount--;
      this.#admit();
    }
  }

  #admit(): void {
    for (let next = this.#waiting.first; next !== undefined && !this.#isHeld; next = this.#waiting.first) {
      if (next.isAlone && this.#runningCount > 0) return;
      this.#waiting.shift();
      this.#isHeld = next.isAlone;
      next.start();
    }
  }
}
