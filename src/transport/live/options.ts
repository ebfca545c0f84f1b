/** Logs and channels take a `codec`. Here it would be ignored, and its classes lost. */
export function refuseCodec(options: object): void {
  if ((options as { codec?: unknown }).codec !== undefined)
    throw new TypeError(
      "a live stream takes no codec: pass what you gave to createCodec, such as types, as its options",
    );
}
