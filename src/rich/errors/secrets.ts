import { isUsualSecret } from "./secret-names.ts";
import { type IsSecret, withoutSecrets } from "./secret-text.ts";

/** What a list is, as far as the name or place that it has tells. */
export enum ListRole {
  None,
  /** Names and values in turn, as in Node's `rawHeaders`. */
  Headers,
  /** The arguments of a command. */
  Arguments,
  /** An item of another list, which may be a `[name, value]` pair. */
  Pair,
}

/** In an object such as `{ name: "auth", args }`, a field with one of these keys says what those with the others hold. */
const NAMING_KEYS: readonly string[] = ["name", "key", "field", "path", "header", "param", "property", "command"];
const VALUE_KEY = /^(values?|args|arguments|input|received|actual)$/;

export function roleUnder(key: string): ListRole {
  if (/(headers|trailers)$/i.test(key)) return ListRole.Headers;
  return /arg(s|v|uments)$/i.test(key) ? ListRole.Arguments : ListRole.None;
}

/** What is redacted inside an Error: the usual credentials, the names that the caller has listed, or both. */
export class Secrets {
  readonly #hasUsual: boolean;
  readonly #names: ReadonlySet<string>;
  readonly #patterns: readonly RegExp[];

  constructor(hasUsual: boolean, listed: readonly (string | RegExp)[]) {
    this.#hasUsual = hasUsual;
    this.#names = new Set(listed.flatMap((item) => (typeof item === "string" ? item.toLowerCase() : [])));
    this.#patterns = listed.filter((item) => typeof item !== "string");
  }

  /** Whether the caller has listed this name. */
  isListed(name: string): boolean {
    // Unlike `test`, `search` is not thrown off by the `lastIndex` of a global pattern.
    return this.#names.has(name.toLowerCase()) || this.#patterns.some((pattern) => name.search(pattern) >= 0);
  }

  readonly isSecret: IsSecret = (name, isInQuery) =>
    this.isListed(name) || (this.#hasUsual && isUsualSecret(name, isInQuery));

  /** Whether a value with this name is to be redacted. A flag such as `withCredentials` is no credential. */
  hides(name: string, value: unknown, isInQuery: boolean = false): boolean {
    const isFlag = value === undefined || value === null || typeof value === "boolean";
    return isFlag ? this.isListed(name) : this.isSecret(name, isInQuery);
  }

  scrubbed(text: string): string {
    return withoutSecrets(text, this.isSecret, this.#hasUsual);
  }

  /** The name by which a field is judged: the secret one that another of `fields` gives it, or else its key. */
  nameOfField(key: string, fields: ReadonlyMap<PropertyKey, unknown>): string {
    const names = VALUE_KEY.test(key) ? NAMING_KEYS.map((naming) => fields.get(naming)) : [];
    return names.find((name): name is string => typeof name === "string" && this.isSecret(name, false)) ?? key;
  }

  /** Returns a function that gives the name by which each of a list's `items` is judged, if it has one. Ask it in order. */
  namesInList(
    role: ListRole,
    items: ReadonlyMap<PropertyKey, unknown>,
    length: number,
  ): (index: number) => string | undefined {
    let command: string | undefined;
    return (index) => {
      const before = items.get(index - 1);
      const name = typeof before === "string" ? before : undefined;
      if (role !== ListRole.Arguments)
        return index % 2 === 1 && (role === ListRole.Headers || (role === ListRole.Pair && length === 2))
          ? name
          : undefined;
      // All that follows the command to log in is credentials.
      if (name?.toLowerCase() === "auth") command = name;
      return command ?? (name?.includes("=") ? undefined : name);
    };
  }
}
