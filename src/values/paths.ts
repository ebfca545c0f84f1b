import { DataCloneError, Refusal } from "../core/errors.ts";
import { type List, newList } from "../core/intrinsics.ts";
import type { Place, Route, Step } from "../core/places.ts";

/** A longer path keeps only its end, so making one takes constant time. */
const MAX_PATH_STEPS = 64;

export const ROOT: Place = { depth: 0, steps: [] };

function textOf(step: Step): string {
  if (typeof step === "string" && /^[A-Za-z_$][\w$]*$/.test(step)) return `.${step}`;
  if (typeof step === "symbol") return `[${String(step)}]`;
  if (typeof step !== "object") return `[${JSON.stringify(step)}]`;
  return step[0] === "get" ? `.get(${JSON.stringify(step[1])})` : `.${step[0]}()[${step[1]}]`;
}

/** Such as `value.jobs[2].onDone`. */
export function pathOf({ depth, steps }: Place): string {
  return `value${depth > steps.length ? "…" : ""}${steps.map(textOf).join("")}`;
}

/** The place of a child, given that of its container. */
export function placeBelow({ depth, steps }: Place, step: Step): Place {
  return { depth: depth + 1, steps: [...steps, step].slice(-MAX_PATH_STEPS) };
}

/** The route to the value of a Map's entry. */
export function routeToValue(key: unknown, index: number): Route {
  return typeof key === "string" || Number.isFinite(key) ? ["get", key as string] : ["values", index];
}

/** Gives a refusal its path. Anything else, such as what a getter threw, is returned as it is. */
export function located(error: unknown, place: Place): unknown {
  return error instanceof Refusal ? new DataCloneError(error.code, error.reason, pathOf(place)) : error;
}

export function tooDeep(maxDepth: number): Refusal {
  return new Refusal("LIMIT", `nesting exceeds ${maxDepth} levels (maxDepth)`);
}

/** An open container, and the step to the child that is being walked. */
export interface Level {
  readonly source: object;
  step: Step;
}

/** The open containers from the root down. Bun's fast lane adds its levels only when it pauses, innermost first. */
export class Trail<L extends Level> {
  levels: List<L> = newList();
  depth = 0;
  /** How many levels may be open. */
  room = 0;

  begin(maxDepth: number): void {
    this.room = maxDepth;
  }

  /** Throws if opening another level would exceed `maxDepth`. */
  checkRoom(): void {
    if (this.depth >= this.room) throw tooDeep(this.room);
  }

  push(level: L): L {
    this.checkRoom();
    this.levels[this.depth++] = level;
    return level;
  }

  /** The innermost open level. */
  get top(): L {
    return this.levels[this.depth - 1];
  }

  /** Fills in a level that a fast lane had kept on the native stack. */
  put(level: L, depth: number): void {
    this.levels[depth] = level;
    this.depth = Math.max(this.depth, depth + 1);
  }

  pop(): void {
    this.levels[--this.depth] = undefined as never;
  }

  /** The place of the value that has `depth` of the open containers around it. */
  place(depth: number = this.depth): Place {
    const { levels } = this;
    const count = Math.min(depth, MAX_PATH_STEPS);
    return { depth, steps: Array.from({ length: count }, (_, i) => levels[depth - count + i].step) };
  }

  /**
   * Looks for a container that is open twice, or is `next` and open. If there is one, this cuts the trail back to where
   * the container first comes again, and returns the refusal to throw.
   */
  cutAtCycle(next?: object): Refusal | undefined {
    const open = new Set<unknown>();
    for (let depth = 0; depth <= this.depth; depth++) {
      if (open.add(depth < this.depth ? this.levels[depth].source : next).size > depth) continue;
      this.depth = depth;
      return new Refusal("UNCLONEABLE", "cannot write a cycle with tree: true");
    }
    return undefined;
  }

  checkForCycle(next?: object): void {
    const cycle = this.cutAtCycle(next);
    if (cycle !== undefined) throw cycle;
  }

  /** Lets go of what a failed or deep walk left. */
  reset(): void {
    if (this.depth > 0 || this.levels.length > 1024) this.levels = newList();
    this.depth = 0;
  }
}
