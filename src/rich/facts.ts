import { annexOutput } from "../bun/encode/annex.ts";
import type { Place, Walk } from "../core/hooks.ts";
import { ANNEX_VERSION, type Box, Fact, OWN_CONSTRUCTOR } from "./annex.ts";
import type { Properties } from "./error-facts.ts";
import type { ErrorScope } from "./error-scope.ts";

/** What the annex will say. */
export class Facts {
  readonly properties = new Set<Properties & { target: object; place: Place; isInError: boolean }>();
  readonly names = new Map<object, [Fact, string]>();
  /** The instances whose own `constructor` property is their registered class. */
  readonly constructed = new Set<object>();
  /** By the value that each stands for, with the depth at which it was written. */
  readonly boxes = new Map<object, { box: Box; depth: number }>();

  /** Returns what to call once all sizes are known. */
  write(walk: Walk, scope: ErrorScope): (() => void) | undefined {
    const output = annexOutput(walk, ANNEX_VERSION);
    if (output === undefined) return undefined;
    const { properties, names, constructed } = this;
    /** Returns `false` for an object that was seen but then left out with its Map entry. */
    const startFact = (fact: Fact, target: object): boolean => {
      if (!walk.isWritten(target)) return false;
      output.byte(fact);
      output.reference(target);
      return true;
    };
    // The set grows as its own values are walked.
    for (const { target, values, hidden, place, isInError } of properties) {
      if (!startFact(Fact.Properties, target)) continue;
      scope.isInProperties = isInError;
      output.value(values, place);
      output.value([...hidden]);
    }
    for (const buffer of output.lateBuffers()) if (!names.has(buffer)) names.set(buffer, [Fact.Builtin, "Buffer"]);
    for (const [target, [fact, name]] of names) if (startFact(fact, target)) output.text(name);
    for (const target of constructed) if (startFact(Fact.Builtin, target)) output.text(OWN_CONSTRUCTOR);
    return output.seal;
  }
}
