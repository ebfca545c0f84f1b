/** What an open container is in the middle of writing. */
export enum Phase {
  Properties,
  Elements,
  SparseElements,
  MapKey,
  MapValue,
  Members,
  Cause,
}

const NO_KEYS: readonly string[] = [];

/** One level of the walker's stack: an open container and the position in it. */
export class Frame {
  readonly parent: Frame | undefined;
  readonly depth: number;
  readonly source: object;
  phase: Phase;
  keys: readonly string[] = NO_KEYS;
  /** How many keys, elements or entries have been started. */
  index = 0;
  /** An array's length when it was opened. */
  length = 0;
  iterator: Iterator<unknown> | undefined = undefined;
  /** The Map entry being written, a cause that waits for its turn, or an array's prototype. */
  held: unknown = undefined;

  constructor(parent: Frame | undefined, source: object, phase: Phase) {
    this.parent = parent;
    this.depth = parent === undefined ? 1 : parent.depth + 1;
    this.source = source;
    this.phase = phase;
  }
}

/** A longer path keeps only its end, so making one takes constant time. */
const MAX_PATH_STEPS = 64;

function stepOf({ phase, keys, index, held }: Frame): string {
  const key = keys[index - 1];
  switch (phase) {
    case Phase.Properties:
      return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
    case Phase.Elements:
      return `[${index - 1}]`;
    case Phase.SparseElements:
      return `[${key}]`;
    case Phase.MapKey:
      return `.keys()[${index - 1}]`;
    case Phase.Cause:
      return ".cause";
    case Phase.MapValue: {
      const [mapKey] = held as unknown[];
      if (typeof mapKey === "string" || Number.isFinite(mapKey)) return `.get(${JSON.stringify(mapKey)})`;
    }
  }
  return `.values()[${index - 1}]`;
}

/** The path of the child that `innermost` is writing. Built only when something has gone wrong. */
export function pathOf(innermost: Frame | undefined): string {
  let path = "";
  let frame = innermost;
  for (let i = 0; frame !== undefined && i < MAX_PATH_STEPS; i++, frame = frame.parent) path = stepOf(frame) + path;
  return `value${frame === undefined ? "" : "…"}${path}`;
}
