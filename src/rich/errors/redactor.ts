// Takes the secrets out of texts. One that was found anywhere in an Error is then removed from all of its texts.
import { NodeBuffer } from "../../core/platform.ts";
import { Kind, kindOfAny, typeName, unboxed } from "../../values/kinds.ts";
import { attempt, OMIT } from "../../values/properties.ts";
import { contentOf, factsOf, rangeOf } from "../../values/views.ts";
import { type Finding, findSecrets, looksRandom, REDACTED, type Span } from "./secret-text.ts";
import type { Secrets } from "./secrets.ts";

/** A shorter secret would be found in too much else. */
const MIN_SOUGHT_CHARS = 3;
/** A secret shorter than this is removed only where it stands as a whole word. */
const MIN_EMBEDDED_CHARS = 8;
/** A longer secret is sought in pieces of this length, which bounds the work at each position of a text. */
const PIECE_CHARS = 32;
/** A longer value is a whole body rather than one secret, so only its random-looking words are sought. */
const MAX_SOUGHT_CHARS = 0x4000;
/** Bytes count as text unless more than about one in this many characters is invalid UTF-8. */
const CHARS_PER_FAULT = 20;

const prefixAt = (text: string, at: number): number =>
  (text.charCodeAt(at) << 14) ^ (text.charCodeAt(at + 1) << 7) ^ text.charCodeAt(at + 2);
const isWordAt = (text: string, at: number): boolean => /[\p{L}\d]/u.test(text.charAt(at));

/** The last piece overlaps the one before, so that none is short. */
function piecesOf(secret: string): string[] {
  const count = Math.ceil(secret.length / PIECE_CHARS);
  return Array.from({ length: count }, (_, i) => secret.slice(0, (i + 1) * PIECE_CHARS).slice(-PIECE_CHARS));
}

function without(text: string, spans: readonly Span[]): string {
  let [result, from] = ["", 0];
  for (const [i, [start, end]] of [...spans].sort(([a], [b]) => a - b).entries()) {
    if (start > from || i === 0) result += text.slice(from, start) + REDACTED;
    from = Math.max(from, end);
  }
  return result + text.slice(from);
}

/** The bytes of an object that may hold text. They are copied, since browsers decode no memory that can change its size. */
function bytesIn(value: object, kind: Kind): Uint8Array | undefined {
  if (kind === Kind.ArrayBuffer) return contentOf(value as ArrayBuffer, kind).slice();
  if (kind !== Kind.View || !["Uint8Array", "Buffer", "DataView"].includes(typeName(value))) return undefined;
  const { store, byteOffset, byteLength } = factsOf(value as ArrayBufferView);
  return rangeOf(store, byteOffset, byteLength).slice();
}

/** Redacts the Errors of one payload. Secrets are remembered across them, since two Errors may share an object. */
export class Redactor {
  readonly secrets: Secrets;
  readonly #findings = new Map<string, Finding>();
  // `#learnt` has the findings that were learnt from, and `#known` their secrets. `#lengths` gives the lengths of the
  // secrets by their first three characters, so that the sweep needs few look-ups at each position of a text.
  readonly #learnt = new Set<Finding>();
  readonly #known = new Set<string>();
  readonly #lengths = new Map<number, Set<number>>();
  /** Whether the Error at hand may hold a known secret, and so needs the sweep. */
  #hasSecrets = false;
  /** The cleaned form of each text. It is set only during the sweep. */
  #swept: Map<string, string> | undefined;

  constructor(secrets: Secrets) {
    this.secrets = secrets;
  }

  findingIn(text: string): Finding {
    const finding = this.#findings.get(text) ?? findSecrets(text, this.secrets);
    this.#findings.set(text, finding);
    return finding;
  }

  // Remembers what the sweep is to remove: the random-looking words of `secret`, such as the token in a header, and
  // with `isWhole` also the whole of it, both plain and as JSON, SQL or a URL would escape it.
  learn(secret: string, isWhole: boolean): void {
    if (secret.length < MIN_SOUGHT_CHARS) return;
    let forms = secret.split(/[\s;,="']+/).filter((part) => part.length <= MAX_SOUGHT_CHARS && looksRandom(part));
    if (isWhole && secret.length <= MAX_SOUGHT_CHARS) {
      const escaped = [JSON.stringify(secret).slice(1, -1), secret.replaceAll("'", "''")];
      const converted = [encodeURIComponent, decodeURIComponent].map((convert) => attempt(() => convert(secret)));
      forms = [...forms, secret, ...escaped, ...converted.filter((form) => typeof form === "string")];
    }
    for (const form of forms.flatMap(piecesOf)) {
      if (form.length < MIN_SOUGHT_CHARS || REDACTED.includes(form)) continue;
      const prefix = prefixAt(form, 0);
      this.#hasSecrets = true;
      this.#known.add(form);
      this.#lengths.set(prefix, (this.#lengths.get(prefix) ?? new Set()).add(form.length));
    }
  }

  /** Says that the Error at hand shares an object with an earlier one, and so may hold what was learnt there. */
  recall(): void {
    this.#hasSecrets ||= this.#known.size > 0;
  }

  /** From now on `clean` also removes all that was learnt. Returns whether the Error at hand needs that. */
  startSweep(): boolean {
    if (this.#hasSecrets) this.#swept = new Map();
    return this.#swept !== undefined;
  }

  endError(): void {
    this.#hasSecrets = false;
    this.#swept = undefined;
  }

  clean(text: string): string {
    const finding = this.findingIn(text);
    const { spans } = finding;
    if (this.#swept !== undefined) {
      if (!this.#swept.has(text)) this.#swept.set(text, without(text, [...spans, ...this.#knownIn(text)]));
      return this.#swept.get(text) as string;
    }
    if (spans.length === 0) return text;
    if (!this.#learnt.has(finding)) for (const [start, end] of spans) this.learn(text.slice(start, end), true);
    this.#learnt.add(finding);
    this.recall();
    finding.cleaned ??= without(text, spans);
    return finding.cleaned;
  }

  /** A copy without its secrets, if `value` is a boxed String or the bytes of a text, and has any. */
  cleanCopyOf(value: object): unknown {
    const kind = kindOfAny(value);
    const content = kind === Kind.String ? (unboxed(value, kind) as string) : bytesIn(value, kind);
    if (content === undefined) return undefined;
    const decode = (): string => new TextDecoder("utf-8", { ignoreBOM: true }).decode(content as Uint8Array);
    const text = typeof content === "string" ? content : attempt(decode);
    if (text === OMIT) return REDACTED;
    const sample = text.slice(0, 4096);
    const isBinary = typeof content !== "string" && sample.split("\ufffd").length > 4 + sample.length / CHARS_PER_FAULT;
    const cleaned = isBinary ? text : this.clean(text);
    if (cleaned === text) return undefined;
    if (kind === Kind.String) return Object(cleaned);
    const bytes = new TextEncoder().encode(cleaned).slice();
    if (kind === Kind.ArrayBuffer) return bytes.buffer;
    if (typeName(value) === "DataView") return new DataView(bytes.buffer);
    return NodeBuffer?.isBuffer(value) ? NodeBuffer.from(bytes.buffer) : bytes;
  }

  #knownIn(text: string): Set<Span> {
    const spans = new Set<Span>();
    let last: [start: number, end: number] | undefined;
    for (let at = 0; at + MIN_SOUGHT_CHARS <= text.length; at++) {
      for (const length of this.#lengths.get(prefixAt(text, at)) ?? []) {
        const end = at + length;
        if (!this.#known.has(text.slice(at, end))) continue;
        if (length < MIN_EMBEDDED_CHARS && (isWordAt(text, at - 1) || isWordAt(text, end))) continue;
        if (last === undefined || last[1] < at) last = [at, end];
        last[1] = Math.max(last[1], end);
        spans.add(last);
      }
    }
    return spans;
  }
}
