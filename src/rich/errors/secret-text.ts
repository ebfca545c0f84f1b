// Finds credentials inside a text, such as a message, a URL, a command line or the body of a request.

export const REDACTED = "[redacted]";

/** Whether a name is that of a secret. More names are in the query of a URL. */
export type IsSecret = (name: string, isInQuery: boolean) => boolean;

/**
 * A URL's user, and its password. That may hold any character, since an Error is often about a URL that is not valid. Digits
 * that end the host are a port. The repeats are bounded, so that no text takes quadratic time.
 * No pattern here repeats a group or counts without a bound, either of which overflows the engine's stack on a long text.
 */
const PASSWORD_IN_URL = /(\/\/[^\s/:[]{0,256}:)(?!\d*(?:[/?#\s]|$))(?:[^\s"<>]{1,2048}|[^\n@/]{1,256})(?=@)/g;
/** The same in an address without a scheme. Only a port tells that from `mailto:a@b` or `image:tag@digest`. */
const PASSWORD_BEFORE_HOST = /(?<![^\s"'=])([\w.-]{1,64}:)(?!\/\/)[^\s"<>]{1,256}(?=@[\w.(-]{1,256}:\d{2,5}\b)/g;
/** A user and password in one argument, as in `--user ann:password`. A number is a group, as in `--user 1000:1000`. */
const PASSWORD_AFTER_USER = /(?<!\S)((?:-u|--(?:proxy-)?user)[ =]["']?[^\s:/"']{0,256}:)(?!\/\/|\d+(?!\S))[^\s"']+/g;
/** A long user with a digit and no password is a key. */
const KEY_AS_USER = /(?<=\/\/)(?=[a-z_.~-]{0,256}\d)[\w.~-]{16,512}(?=:?@)/gi;
const SCHEME_AND_TOKEN = /\b(Bearer|Basic) (?=[\w+/.~-]{0,64}[\dA-Z_])(?![A-Z][a-z]+\b)[\w+/.~-]{6}[\w+/.~-]*=*/g;
/** "Token" is an ordinary word too, so what follows it must look random. */
const RANDOM_TOKEN = /\b(token) (?=[\w-]{0,64}\d)(?=[\w-]{0,64}[a-z])\w[\w-]{15,4096}/gi;
/** A JSON Web Token, whose first two parts are the base64 of `{"…`. */
const WEB_TOKEN = /(?<![\w-])eyJ[\w-]+\.eyJ[\w-]+\.[\w-]*/g;
/** A password in a statement of SQL. A quote inside it is doubled. */
const PASSWORD_IN_SQL = /\b((?:password|identified(?: with \w{1,40})? by) ')(?:[^'\n]|''){1,1024}(?=')/gi;
/** A named value that is marked up: an element of XML, or a part of a multipart form. */
const ELEMENT = /(<(?:[\w.-]{1,40}:)?([\w.-]{1,80})(?: [^<>]{0,256})?>)[^<]+(?=<\/)/g;
const FORM_PART = /(; name="([^"\r\n]{1,80})"\r\n(?:[^\r\n]{1,256}\r\n){0,4}\r\n)[^\r\n]+/g;
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?!\[).*?(?=--|[^\w\s+/=\\:,-]|$)/gs;

/** A name, and what joins it to a value: `=` or `:`, with any quote that closes the name, or the space after a flag. */
const LABEL =
  /(?<![\w%.[\]-])([\w%.[\]-]{1,80})(\\*["']? ?(?:=(?![=>])|:(?=[ \\"']|(?<=["'] ?:|\w-\w+:|authorization:))) ?| (?<=(?:^|\s)--?[\w-]+ ))/gi;
const IN_QUERY = /[^\s&#"'<>]+/y;
const WORD = /[^\s&;"'<>]+/y;
const NUMBER = /-?[\d.]+/y;
/** A header that is quoted, as on a command line, ends with its quote. One that starts a line may hold quotes. */
const UP_TO_QUOTE = /[^\r\n"']+/y;
const REST_OF_LINE = /[^\r\n]+/y;

/** Where a value is in its text. */
type Span = readonly [start: number, end: number];

function spanOf(form: RegExp, text: string, start: number): Span | undefined {
  form.lastIndex = start;
  return form.test(text) ? [start, form.lastIndex] : undefined;
}

/** What follows the `quote` at `at`, up to the next one or the end of the line. A RegExp would overflow its stack on a long one. */
function quotedSpan(text: string, at: number, quote: string): Span {
  let end = at + quote.length;
  while (end < text.length && text[end] !== "\n" && !text.startsWith(quote, end)) end += text[end] === "\\" ? 2 : 1;
  return [at + quote.length, Math.min(end, text.length)];
}

const quoteAt = (text: string, at: number): string | undefined => /^\\*["']/.exec(text.slice(at, at + 8))?.[0];

/** The inside of the object or array that opens at `at`. One that is never closed takes the rest of the text. */
function bracketedSpan(text: string, at: number): Span {
  let end = at + 1;
  for (let depth = 1; end < text.length; end++) {
    const quote = `\\"'`.includes(text[end]) ? quoteAt(text, end) : undefined;
    if (quote !== undefined) end = quotedSpan(text, end, quote)[1] + quote.length - 1;
    else if ("[{".includes(text[end])) depth++;
    else if ("]}".includes(text[end]) && --depth === 0) break;
  }
  return [at + 1, Math.min(end, text.length)];
}

/** The value after a label. In a sentence such as "bad token: too short", there is none. */
function valueAfter(text: string, { 0: label, 1: name, 2: joint, index }: RegExpExecArray): Span | undefined {
  const at = index + label.length;
  const quote = quoteAt(text, at);
  const hasQuotedName = /["']/.test(joint);
  if (!joint.includes(":")) {
    if (quote !== undefined) return quotedSpan(text, at, quote);
    if (joint.length > 1) return undefined;
    return spanOf(/[?&]/.test(text.charAt(index - 1)) ? IN_QUERY : WORD, text, at);
  }
  if (hasQuotedName) {
    if (quote !== undefined) return quotedSpan(text, at, quote);
    const isBracketed = /[[{]/.test(text.charAt(at)) && !text.startsWith(REDACTED, at);
    return isBracketed ? bracketedSpan(text, at) : spanOf(NUMBER, text, at);
  }
  const isHeader = /-|^(authorization|cookie)$/i.test(name);
  const isInSentence = /^[a-z] $/i.test(text.slice(Math.max(index - 2, 0), index));
  if (quote !== undefined) return isHeader || !isInSentence ? quotedSpan(text, at, quote) : undefined;
  // A line of a stack may end in a file such as `refresh-token:12:5`.
  const isInPath = !joint.endsWith(" ") && /[/\\]/.test(text.charAt(index - 1));
  if (!isHeader || isInPath) return undefined;
  return spanOf(index === 0 || text[index - 1] === "\n" ? REST_OF_LINE : UP_TO_QUOTE, text, at);
}

function withoutLabelledValues(text: string, isSecret: IsSecret): string {
  let result = "";
  let from = 0;
  LABEL.lastIndex = 0;
  for (let label = LABEL.exec(text); label !== null; label = LABEL.exec(text)) {
    const name = label[1].replace(/%([2-7][\da-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    const span = isSecret(name, /[?&]/.test(text.charAt(label.index - 1))) ? valueAfter(text, label) : undefined;
    if (span === undefined) continue;
    result += text.slice(from, span[0]) + REDACTED;
    from = LABEL.lastIndex = span[1];
  }
  return result + text.slice(from);
}

function withoutMarkedValues(text: string, isSecret: IsSecret): string {
  const replace = (whole: string, opening: string, name: string): string =>
    isSecret(name, false) ? opening + REDACTED : whole;
  const result = text.includes("</") ? text.replace(ELEMENT, replace) : text;
  return text.includes("\r\n\r\n") ? result.replace(FORM_PART, replace) : result;
}

/** Each pattern with a text that all its matches hold, which is much quicker to look for. */
const PASSWORDS: readonly (readonly [string, RegExp])[] = [
  ["@", PASSWORD_IN_URL],
  ["@", PASSWORD_BEFORE_HOST],
  ["-u", PASSWORD_AFTER_USER],
  [" '", PASSWORD_IN_SQL],
];

/** `text` without the values whose names are secret. With `hasUsual`, also without what looks like a credential by itself. */
export function withoutSecrets(text: string, isSecret: IsSecret, hasUsual: boolean): string {
  let result = text;
  for (const [sign, pattern] of PASSWORDS)
    if (text.includes(sign) && isSecret("password", false)) result = result.replace(pattern, `$1${REDACTED}`);
  if (hasUsual) {
    if (text.includes("@")) result = result.replace(KEY_AS_USER, REDACTED);
    if (text.includes(".eyJ")) result = result.replace(WEB_TOKEN, REDACTED);
    if (text.includes("oken ")) result = result.replace(RANDOM_TOKEN, `$1 ${REDACTED}`);
    result = result.replace(SCHEME_AND_TOKEN, `$1 ${REDACTED}`).replace(PRIVATE_KEY, `$1${REDACTED}`);
  }
  return withoutLabelledValues(withoutMarkedValues(result, isSecret), isSecret);
}
