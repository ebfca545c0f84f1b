import { isUsualSecret } from "./secret-names.ts";
import { type IsSecret, withoutSecrets } from "./secret-text.ts";

/** What a list or other container is, as far as the name or place that it has tells. */
export enum Role {
  None,
  /** Names and values in turn, as in Node's `rawHeaders`. */
  Headers,
  /** The arguments of a command. */
  Arguments,
  /** An item of another list, which may be a `[name, value]` pair. */
  Pair,
  /** The query of a URL or the settings of TLS, where a bare `key` is a credential. */
  Keyed,
}

/** In an object such as `{ name: "auth", args }`, a field with one of these keys says what those with the others hold. */
const NAMING_KEYS: readonly string[] = ["name", "key", "field", "path", "header", "param", "property", "command"];
const VALUE_KEY = /^(values?|args|arguments|input|received|actual)$/;
const KEYED = /^((search|query)_?(params|parameters|string)|qs|(https|tls|ssl)_?(options)?)$/i;
const USER_FLAG = /^(-u|--(proxy-)?user)$/;

/** Whether an argument is a user and a password, rather than a URL or a user and a group. */
const isLogin = (argument: unknown): boolean => typeof argument === "string" && /^[^:/]*:(?!\/\/|\d+$)/.test(argument);

/** `fields` are those beside `key`. They tell the `params` of a request from those of a validator or a database's query. */
export function roleUnder(key: string, fields?: ReadonlyMap<PropertyKey, unknown>): Role {
  const isOfRequest = fields !== undefined && (fields.has("url") || fields.has("method") || fields.has("headers"));
  if (KEYED.test(key) || (isOfRequest && /^(params|query)$/.test(key))) return Role.Keyed;
  if (/(headers|trailers)$/i.test(key)) return Role.Headers;
  return /arg(s|v|uments)$/i.test(key) ? Role.Arguments : Role.None;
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
  hides(name: string, value: unknown): boolean {
    const isFlag = value === undefined || value === null || typeof value === "boolean";
    return isFlag ? this.isListed(name) : this.isSecret(name, false);
  }

  scrubbed(text: string): string {
    return withoutSecrets(text, this.isSecret, this.#hasUsual);
  }

  /** Some names are secret only in the query of a URL, and those are judged as a password is. */
  nameInQuery(name: string): string {
    return !this.isSecret(name, false) && this.isSecret(name, true) ? "password" : name;
  }

  /** The name by which a field is judged: the secret one that its place or another of `fields` gives it, or else its key. */
  nameOfField(key: string, fields: ReadonlyMap<PropertyKey, unknown>, role: Role): string {
    if (role === Role.Keyed || fields.has("cert")) return this.nameInQuery(key);
    const names = VALUE_KEY.test(key) ? NAMING_KEYS.map((naming) => fields.get(naming)) : [];
    return names.find((name): name is string => typeof name === "string" && this.isSecret(name, false)) ?? key;
  }

  /** Returns a function that gives the name by which each of a list's `items` is judged, if it has one. Ask it in order. */
  namesInList(
    role: Role,
    items: ReadonlyMap<PropertyKey, unknown>,
    length: number,
  ): (index: number) => string | undefined {
    let command: string | undefined;
    return (index) => {
      const before = items.get(index - 1);
      const name = typeof before === "string" ? before : undefined;
      if (role !== Role.Arguments)
        return index % 2 === 1 && (role === Role.Headers || (role === Role.Pair && length === 2)) ? name : undefined;
      // All that follows the command to log in is credentials.
      if (/^auth\d?$/i.test(name ?? "")) command = "auth";
      if (USER_FLAG.test(name ?? "") && isLogin(items.get(index))) return "password";
      return command ?? (name?.includes("=") ? undefined : name);
    };
  }
}
