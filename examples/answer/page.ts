import { deserializeLive, type Received } from "clonewire/live";
import type { Answer } from "./server.ts";

const [ask, stop] = document.querySelectorAll("button");
const output = document.querySelector("#answer") as HTMLElement;

ask.onclick = async (): Promise<void> => {
  const controller = new AbortController();
  stop.onclick = (): void => controller.abort();
  [ask.disabled, stop.disabled] = [true, false];
  try {
    const { askedAt, words } = await deserializeLive<Received<Answer>>(
      await fetch("/answer", { signal: controller.signal }),
    );
    output.textContent = `${askedAt.toLocaleTimeString()}: `;
    for await (const word of words) output.append(word);
  } catch (error) {
    output.append(controller.signal.aborted ? "(stopped)" : `(${error})`);
  }
  [ask.disabled, stop.disabled] = [false, true];
};
