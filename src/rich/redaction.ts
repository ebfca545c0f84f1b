import { badOption } from "../core/options.ts";

/** Whether a property or header with this name is to be left out. */
export type IsSecret = (name: string) => boolean;

/** What `redact: true` stands for. `docs/errors.md` lists the same names. */
export const USUAL_SECRETS: readonly string[] = [
  ...["authorization", "proxy-authorization", "cookie", "set-cookie", "auth", "credentials", "connection-string"],
  ...["password", "passwd", "passphrase", "secret", "client-secret", "secret-key", "secret-access-key", "private-key"],
  ...["api-key", "x-api-key", "x-goog-api-key", "token", "access-token", "refresh-token", "id-token", "session-token"],
  ...["auth-token", "x-auth-token", "x-csrf-token", "x-xsrf-token", "x-amz-security-token"],
];

/** So that `api-key`, `api_key` and `apiKey` are one name. */
const bare = (name: string): string => name.replace(/[-_]/g, "").toLowerCase();

let usualNames: ReadonlySet<string> | undefined;

function isUsualSecret(name: string): boolean {
  usualNames ??= new Set(USUAL_SECRETS.map(bare));
  return usualNames.has(bare(name));
}

/** Checks the option `redact`, and makes a test of it. */
export function secretsOf(redact: boolean | readonly (string | RegExp | true)[] | undefined): IsSecret | undefined {
  if (redact === undefined || typeof redact === "boolean") return redact ? isUsualSecret : undefined;
  const isPattern = (item: unknown): item is RegExp => Object.prototype.toString.call(item) === "[object RegExp]";
  if (!Array.isArray(redact) || !redact.every((item) => typeof item === "string" || item === true || isPattern(item)))
    badOption("redact", redact, "true, or an array of strings, RegExps and true");
  const names = new Set(redact.flatMap((item) => (typeof item === "string" ? item.toLowerCase() : [])));
  const patterns = redact.filter(isPattern);
  const hasUsual = redact.includes(true);
  // Unlike `test`, `search` is not thrown off by the `lastIndex` of a global pattern.
  return (name) =>
    (hasUsual && isUsualSecret(name)) ||
    names.has(name.toLowerCase()) ||
    patterns.some((pattern) => name.search(pattern) >= 0);
}

/** Whether `item` is a `[name, value]` pair, as lists of headers hold them, and its name is secret. */
export function isSecretPair(item: unknown, isSecret: IsSecret): boolean {
  return Array.isArray(item) && item.length === 2 && typeof item[0] === "string" && isSecret(item[0]);
}

/** `url`, which may be relative, without the password and query parameters that are secret. The rest keeps its spelling. */
function withoutUrlSecrets(url: string, isSecret: IsSecret): string {
  const isKept = (pair: string): boolean => ![...new URLSearchParams(pair).keys()].some(isSecret);
  return url
    .replace(/^([^/?#]*\/\/[^/?#:]*):[^/?#]*@/, (all, user: string) => (isSecret("password") ? `${user}@` : all))
    .replace(
      /^([^?#]*\?)([^#]*)/,
      (_, path: string, query: string) => path + query.split("&").filter(isKept).join("&"),
    );
}

/** Returns the value of the property `key` without its secrets, if it is a URL as text, or a flat list of headers as Node's `rawHeaders` is. */
export function withoutFlatSecrets(key: string, value: unknown, isSecret: IsSecret | undefined): unknown {
  if (isSecret === undefined) return value;
  if (typeof value === "string") return /(ur[il]|href)$/i.test(key) ? withoutUrlSecrets(value, isSecret) : value;
  if (!/(headers|trailers)$/i.test(key) || !Array.isArray(value)) return value;
  const isOfSecret = (_: unknown, i: number): boolean => typeof value[i & ~1] === "string" && isSecret(value[i & ~1]);
  return value.some(isOfSecret) ? value.filter((item, i) => !isOfSecret(item, i)) : value;
}

/** The data of a standard type without its secrets, each of which `report` hears of. A URL may lose its password and query parameters. */
export function withoutSecrets(
  type: string,
  data: unknown,
  isSecret: IsSecret,
  report: (name: string) => void,
): unknown {
  function isReported(name: string): boolean {
    if (isSecret(name)) report(name);
    return isSecret(name);
  }
  if (Array.isArray(data)) return data.filter(([name]) => !isReported(name));
  if (type !== "URL") return data;
  const url = new URL(data as string);
  if (url.password !== "" && isReported("password")) url.password = "";
  for (const name of new Set(url.searchParams.keys())) if (isReported(name)) url.searchParams.delete(name);
  return url.href;
}
