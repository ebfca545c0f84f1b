import { typeName } from "./kinds.ts";
import { attempt, ownData } from "./properties.ts";

/**
 * Whether the platform's own clone takes an object that no format holds, such as a `WebAssembly.Module` or an ImageData.
 * Each platform has its own list, so only trying can tell. Some turn what they cannot clone into an empty object.
 */
export function isClonedByPlatform(object: object): boolean {
  const isCloned = (): boolean => {
    // A cloneable platform object has no fields but binary data or Blobs. Trying any other could run a getter twice.
    const fields = Object.keys(object).map((key) => ownData(object, key));
    if (!fields.every((field) => ArrayBuffer.isView(field) || field instanceof Blob)) return false;
    const copy: { close?(): void } = structuredClone(object);
    if (Object.getPrototypeOf(copy) !== Object.getPrototypeOf(object) || typeName(copy) !== typeName(object))
      return false;
    // The copy of a bitmap or a frame of video holds its memory until it is closed.
    copy.close?.();
    return true;
  };
  return attempt(isCloned) === true;
}
