import { slot } from "../../values/kinds.ts";
import { ERROR_TYPES } from "../layout.ts";
import { Tag, Version } from "../tags.ts";
import { ABSENT, type Encoder } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";

const ERROR_NAMES = /* @__PURE__ */ ERROR_TYPES.map(({ name }) => name.toLowerCase());
const NO_CAUSE_MARKER = /* @__PURE__ */ new Uint8Array(1);

/** The value of an own data property, or `ABSENT`. Runs no getter. */
function ownData(error: Error, key: string): unknown {
  const descriptor = Object.getOwnPropertyDescriptor(error, key);
  return descriptor !== undefined && "value" in descriptor ? descriptor.value : ABSENT;
}

/** The type byte for a name, which Bun matches ignoring case. */
export function errorType(name: unknown): number {
  return Math.max(0, ERROR_NAMES.indexOf(`${name}`.toLowerCase()));
}

function position(value: unknown): number {
  return typeof value === "number" ? value : 0;
}

/** Returns the frame that will write the cause, if there is one and the version can hold it. */
function takeCause(encoder: Encoder, error: Error, parent: Frame | undefined): Frame | undefined {
  const cause = ownData(error, "cause");
  if (cause === ABSENT) return undefined;
  if (encoder.maxVersion < Version.CauseMarkers) return void encoder.onOmittedCause?.(error);
  const frame = encoder.open(parent, error, Phase.Cause);
  frame.held = encoder.visit(cause, frame);
  return frame.held === ABSENT ? undefined : frame;
}

/** Version 15 marks every Error, so the first cause adds the marker to those already written. */
function writeCauseMarker(encoder: Encoder, hasCause: boolean): void {
  const { out, errorEnds } = encoder;
  if (hasCause && !encoder.hasCause) for (const end of errorEnds) out.insert(end, NO_CAUSE_MARKER);
  if (hasCause || encoder.hasCause) out.u8(hasCause ? 1 : 0);
  else errorEnds.push(out.offset);
}

/** Layout: tag, `u8` type, message?, `u32` line, `u32` column, sourceURL?, stack?, then the cause as the version has it. */
export function writeError(encoder: Encoder, error: Error, parent: Frame | undefined): Frame | undefined {
  const { out, strings, maxVersion } = encoder;
  // First, because reading the other fields can run code that replaces the cause.
  const cause = takeCause(encoder, error, parent);
  encoder.guard(error, "name");
  const { name } = error;
  const message = ownData(error, "message");
  out.u8(cause !== undefined && maxVersion === Version.CauseTag ? Tag.ErrorWithCause : Tag.Error);
  out.u8(errorType(name));
  strings.writeOptional(message === ABSENT ? undefined : `${message}`);
  out.u32(position(ownData(error, "line")));
  out.u32(position(ownData(error, "column")));
  strings.writeOptional(ownData(error, "sourceURL"));
  strings.writeOptional(error.stack);
  if (maxVersion === Version.CauseMarkers) writeCauseMarker(encoder, cause !== undefined);
  if (cause !== undefined) encoder.hasCause = encoder.listsEveryBuffer = true;
  encoder.plugin.error?.(error, name, parent);
  return cause;
}

/** Layout: tag, message, name. */
export function writeDOMException(encoder: Encoder, error: DOMException, parent: Frame | undefined): void {
  encoder.out.u8(Tag.DOMException);
  encoder.strings.write(slot(DOMException, "message", error));
  encoder.strings.write(slot(DOMException, "name", error));
  encoder.plugin.error?.(error, undefined, parent);
}
