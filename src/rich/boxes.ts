import { Refusal } from "../core/errors.ts";
import { OMIT, type Walk } from "../core/hooks.ts";
import { Fact } from "../formats/bun/tags.ts";
import { isObject } from "../values/properties.ts";
import type { Box } from "./annex.ts";
import { BoxData } from "./box-data.ts";
import { Zone } from "./error-scope.ts";
import { reportOmitted } from "./policy.ts";
import { withoutSecrets } from "./redaction.ts";
import { standardTypeNamed } from "./standard-types.ts";
import { type Boxing, isError } from "./type-finder.ts";
import type { Writing } from "./writing.ts";

/** Makes the boxes of one payload. A box, `{ $type, value }`, stands for a value that is written as the result of an `encode`. */
export class Boxes {
  readonly #writing: Writing;
  readonly #altered: Set<object>;
  #boxData: BoxData | undefined;
  /** The boxes that lack something, and so stand for their values only inside Errors. */
  readonly #partialBoxes = new Map<unknown, { box: Box; depth: number }>();

  /** A value whose box lacks something is added to `altered`. */
  constructor(writing: Writing, altered: Set<object>) {
    this.#writing = writing;
    this.#altered = altered;
  }

  /** Whether `object` is part of what an `encode` returned inside an Error. */
  isData(object: object): boolean {
    return this.#boxData?.has(object) === true;
  }

  /** Returns `OMIT` inside an Error, if no reader could make the value again. */
  boxFor(value: object | symbol, boxing: Boxing, walk: Walk, zone: Zone): Box | typeof OMIT {
    const { facts, rules } = this.#writing;
    const known = facts.boxes.get(value) ?? (zone === Zone.Outside ? undefined : this.#partialBoxes.get(value));
    if (known !== undefined && walk.isWritten(known.box)) {
      if (boxing.allowsCycles || walk.containerAt(known.depth) !== known.box) return known.box;
      throw new Refusal(
        "UNCLONEABLE",
        `the data of a "${boxing.name}" leads back to it, so its type needs a create function`,
      );
    }
    const box: Box = known?.box ?? { $type: boxing.name, value: boxing.encode(value as object) };
    // A reader could not make the value without its data.
    if (
      zone === Zone.Lenient &&
      this.#writing.isRefused(box.value) &&
      !(isObject(box.value) && this.#writing.types.boxingOf(box.value))
    )
      return OMIT;
    let isRedacted = false;
    if (zone !== Zone.Outside && boxing.standard !== undefined && rules.isSecret !== undefined) {
      box.value = withoutSecrets(boxing.standard, box.value, rules.isSecret, (name) => {
        isRedacted = true;
        reportOmitted(rules, walk, name);
      });
    }
    if (boxing.standard === undefined && typeof value === "object") this.#guardData(value, box, walk, zone);
    // A look-alike of a standard type may give data from which no reader can make the real one.
    else if (zone === Zone.Lenient) standardTypeNamed(boxing.name, undefined)?.custom?.decode(box.value, {});
    if (isRedacted || box.partial) this.#altered.add(value as object);
    if (box.partial && zone !== Zone.Outside) this.#partialBoxes.set(value, { box, depth: walk.depth });
    else if (!isRedacted) facts.boxes.set(value, { box, depth: walk.depth });
    facts.addType(box, Fact.Encoded, boxing);
    return box;
  }

  /** Puts the data of a user's type under the rules for Errors, if it is inside one or is that of an Error with secrets to keep. */
  #guardData(value: object, box: Box, walk: Walk, zone: Zone): void {
    const { rules, scope } = this.#writing;
    const isDiscreet = isError(value) && (rules.isSecret !== undefined || !rules.stacks);
    if (zone === Zone.Outside && !isDiscreet) return;
    if (zone === Zone.Outside) scope.enter(box, walk);
    const losesStack = isDiscreet && !rules.stacks && isObject(box.value) && Object.hasOwn(box.value, "stack");
    if (losesStack) box.value = { ...(box.value as object), stack: undefined };
    this.#boxData ??= new BoxData(this.#writing);
    if (this.#boxData.add(box.value) || losesStack) box.partial = true;
  }
}
