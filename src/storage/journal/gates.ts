/** Each compaction closes a gate. A later request captures its value, and then waits at the last gate that is closed. */
export class Gates {
  last: Promise<void> | undefined;
  readonly #openers = new Map<Promise<void>, () => void>();

  close(): Promise<void> {
    let open = (): void => {};
    this.last = new Promise((resolve) => {
      open = resolve;
    });
    this.#openers.set(this.last, open);
    return this.last;
  }

  isClosed(gate: Promise<void>): boolean {
    return this.#openers.has(gate);
  }

  open(gate: Promise<void>): void {
    this.#openers.get(gate)?.();
    this.#openers.delete(gate);
    if (this.last === gate) this.last = undefined;
  }

  openAll(): void {
    for (const gate of this.#openers.keys()) this.open(gate);
  }
}
