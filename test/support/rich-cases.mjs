import { bareError, buf } from "./cases.mjs";

export class Point {
  x = 1;
}

export const TYPES = { Point, URL: { class: URL, encode: (url) => url.href, decode: (href) => new URL(href) } };

/** Values behind golden/annex-1, whose bytes are worked out from docs/formats/annex.md. */
export const richCases = {
  "error-code": () => Object.assign(bareError(), { code: 1 }),
  aggregate: () => Object.setPrototypeOf(bareError({ errors: [bareError({ cause: 1 })] }), AggregateError.prototype),
  "error-buffer": () => Object.assign(bareError(), { data: buf(7) }),
  types: () => [new Point(), new URL("a:b")],
};
