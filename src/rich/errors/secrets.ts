import { isUsualSecret, SIGNS } from "./secret-names.ts";
import { type IsSecret, looksRandom, type Sought } from "./secret-text.ts";

/** What a container holds, judged by its name or position. It decides how the names of its children are read. */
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
  /** An object under the name `token`, whose `id` is the credential itself in some services. */
  Token,
  /** What is wrong with each field of a form, by that field's name. */
  Messages,
  /** The values that are bound to a statement that names a secret column. */
  Bound,
  /** An Error under a secret name, which says what is wrong with that field. */
  Complaint,
}

/** How secret the leaves at and below a place are. Lists, objects and Errors are never replaced themselves. */
export enum Secrecy {
  None,
  /** In a message about a secret field. Sentences and small numbers stay. */
  Worded,
  /** Under a bare `token` or `authorization`, which may be a parser's or a payment's rather than a credential. */
  Doubtful,
  /** In an object under a secret name. Leaves are redacted, but only random-looking ones are sought in other texts. */
  Inside,
  /** The value of a secret name, such as `password`. */
  Named,
  /** Under a name that the caller has listed, or bound to a secret SQL statement. Even booleans are redacted. */
  Whole,
}

/** In an object such as `{ name: "auth", args }`, a field with one of these keys names the `VALUE_KEY` fields. */
const NAMING_KEYS: readonly string[] = ["name", "key", "field", "path", "header", "param", "property", "command"];
const VALUE_KEY = /^(values?|args|arguments|input|received|actual)$/;
const KEYED = /^((search|query)_?(params|parameters|string)|qs|(https|tls|ssl)_?(options)?)$/i;
const MESSAGES = /(errors|issues|violations|problems)$/i;
const DOUBTFUL_NAME = /^(token|authorization)$/i;
/** Keys such as `type` or `expires_at`, which describe a token and do not hold it. */
const DESCRIBING_KEY = /(^id|type|kind|name|status|symbol|address|scope|_at|At)$/;
export const BOUND_KEY: RegExp = /^(params|parameters|bindings|binds?|replacements|values|args|arguments)$/i;
const USER_FLAG = /^(-u|--(proxy-)?user)$/;

/** Whether an argument is a user and a password, rather than a URL or a user and a group. */
const isLogin = (argument: unknown): boolean => typeof argument === "string" && /^[^:/]*:(?!\/\/|\d+$)/.test(argument);

/** `fields` are the siblings of `key`. They tell a request's `params` from those of a validator or a database. */
export function roleUnder(key: string, fields?: ReadonlyMap<PropertyKey, unknown>): Role {
  const isOfRequest = fields !== undefined && (fields.has("url") || fields.has("method") || fields.has("headers"));
  if (KEYED.test(key) || (isOfRequest && /^(params|query)$/.test(key))) return Role.Keyed;
  if (/(headers|trailers)$/i.test(key)) return Role.Headers;
  if (/^token$/i.test(key)) return Role.Token;
  if (MESSAGES.test(key)) return Role.Messages;
  return /arg(s|v|uments)$/i.test(key) ? Role.Arguments : Role.None;
}

/** Whether a text reads like a validation message, such as `Required` or `must be longer`. */
const isRemark = (text: string): boolean =>
  /^(?:[Rr]equired|[Ii]nvalid|[Mm]issing)$|^(?:\p{Lu}\p{L}*|is|must|can\S*|has|should|does\S*|too|not) [^=]+$/u.test(
    text,
  ) && !text.split(" ").some(looksRandom);

/** Whether a leaf is redacted. A list's item may have no `name`. A boolean such as `withCredentials` is no secret. */
export function redacts(secrecy: Secrecy, leaf: unknown, name: string | undefined): boolean {
  if (secrecy === Secrecy.None || secrecy === Secrecy.Whole) return secrecy === Secrecy.Whole;
  if (leaf === undefined || leaf === null || typeof leaf === "boolean") return false;
  const isDetail = secrecy === Secrecy.Doubtful && !DOUBTFUL_NAME.test(name ?? "token");
  if (typeof leaf === "number" && secrecy === Secrecy.Worded) return leaf > 999;
  if (typeof leaf !== "string") return !(isDetail && (typeof leaf !== "object" || leaf instanceof Date));
  if (secrecy === Secrecy.Worded) return !isRemark(leaf);
  if (isDetail) return !(/^.{0,5}$|^[A-Z]?[a-z]{1,9}$/.test(leaf) || isRemark(leaf));
  if (secrecy === Secrecy.Doubtful && /^[A-Z]{2,5}$|^\W{1,3}$/.test(leaf)) return false;
  // Servers answer a form with a list of sentences for each field.
  return !(name === undefined && isRemark(leaf) && leaf.split(" ").length > 2);
}

// Whether all of a redacted leaf is sought in the Error's other texts. A plain word usually is not, since it may be
// only a setting, as in `credentials: "include"`.
export function isSought(secrecy: Secrecy, leaf: string, name: string | undefined): boolean {
  if (secrecy === Secrecy.Inside || /^\d{1,3}$/.test(leaf)) return false;
  return secrecy === Secrecy.Whole || /pass|pw|secret/i.test(name ?? "") || !/^[a-z-]{1,15}$/.test(leaf);
}

/** Names, given as strings that ignore case or as RegExps. */
type Names = readonly (string | RegExp)[];

// Unlike `test`, `search` is not thrown off by the `lastIndex` of a global pattern.
const isAmong = (names: Names, name: string): boolean =>
  names.length > 0 &&
  names.some((item) => (typeof item === "string" ? item.toLowerCase() === name.toLowerCase() : name.search(item) >= 0));

/** What is redacted inside an Error: the usual credentials, the names that the caller has listed, or both. */
export class Secrets implements Sought {
  readonly hasUsual: boolean;
  readonly #listed: Names;
  readonly #exempt: Names;

  constructor(hasUsual: boolean, listed: Names, exempt: Names) {
    this.hasUsual = hasUsual;
    this.#listed = listed;
    this.#exempt = exempt;
  }

  /** Whether the caller has listed this name. */
  isListed(name: string): boolean {
    return isAmong(this.#listed, name) && !isAmong(this.#exempt, name);
  }

  readonly isSecret: IsSecret = (name, isInQuery) =>
    (isAmong(this.#listed, name) || (this.hasUsual && isUsualSecret(name, isInQuery))) && !isAmong(this.#exempt, name);

  readonly mayBeNamedIn = (text: string): boolean => this.#listed.length > 0 || SIGNS.test(text) || text.includes("%");

  /** For a child with this `name` and `role`, of a container that has the secrecy `around` and the role `holder`. */
  secrecyOf(name: string | undefined, role: Role, around: Secrecy, holder: Role): Secrecy {
    if (name === undefined) return around;
    if (isAmong(this.#exempt, name)) return Secrecy.None;
    if (around === Secrecy.Whole || role === Role.Bound || this.isListed(name)) return Secrecy.Whole;
    if (this.isSecret(name, false))
      return holder === Role.Messages ? Secrecy.Worded : DOUBTFUL_NAME.test(name) ? Secrecy.Doubtful : Secrecy.Named;
    if (around === Secrecy.None) return holder === Role.Complaint && VALUE_KEY.test(name) ? Secrecy.Named : around;
    if (VALUE_KEY.test(name)) return around === Secrecy.Doubtful ? Secrecy.Inside : Secrecy.Named;
    if (role === Role.Messages || name === "message") return Secrecy.Worded;
    if (around >= Secrecy.Inside) return Secrecy.Inside;
    return DESCRIBING_KEY.test(name) && !(name === "id" && holder === Role.Token) ? Secrecy.None : around;
  }

  /** Gives "password" for a name that is secret only in a query, such as `sig`, so that later checks treat it so. */
  nameInQuery(name: string): string {
    return !this.isSecret(name, false) && this.isSecret(name, true) ? "password" : name;
  }

  /** The name by which a field is judged. It is usually `key`, but "auth" for `args` in `{ name: "auth", args }`. */
  nameOfField(key: string, fields: ReadonlyMap<PropertyKey, unknown>, role: Role): string {
    if (role === Role.Keyed || fields.has("cert")) return this.nameInQuery(key);
    const names = VALUE_KEY.test(key) ? NAMING_KEYS.map((naming) => fields.get(naming)) : [];
    return names.find((name): name is string => typeof name === "string" && this.isSecret(name, false)) ?? key;
  }

  /** Returns a function that gives the name by which each of a list's `items` is judged, if it has one. Ask it in order. */
  namesInList(role: Role, items: ReadonlyMap<number, unknown>, length: number): (index: number) => string | undefined {
    let command: string | undefined;
    return (index) => {
      const before = items.get(index - 1);
      const name = typeof before === "string" ? before : undefined;
      if (role !== Role.Arguments)
        return index % 2 === 1 && (role === Role.Headers || (role === Role.Pair && length === 2)) ? name : undefined;
      // Every argument after an `AUTH` command is a credential.
      if (/^auth\d?$/i.test(name ?? "")) command = "auth";
      if (USER_FLAG.test(name ?? "") && isLogin(items.get(index))) return "password";
      return command ?? (name?.includes("=") ? undefined : name);
    };
  }
}
