// Finds credentials inside a text, such as a message, a URL, a command line or the body of a request.

export const REDACTED = "[redacted]";

/** Whether a name is that of a secret. In the query of a URL, further names count, such as `key` and `sig`. */
export type IsSecret = (name: string, isInQuery: boolean) => boolean;

export interface Sought {
  readonly isSecret: IsSecret;
  /** Whether the usual credentials are sought. Some of them, such as a JWT, are found by their form alone. */
  readonly hasUsual: boolean;
  /** Says no for most texts that hold no secret name, and is much quicker than finding their names. */
  readonly mayBeNamedIn: (text: string) => boolean;
}

/** Where a value is in its text. */
export type Span = readonly [start: number, end: number];

export interface Finding {
  readonly spans: readonly Span[];
  /** Whether the text has a statement of SQL that names a secret column. */
  readonly hasSecretStatement: boolean;
  /** The text without those spans, once that has been made. */
  cleaned?: string;
}

/** Whether a word could be a credential. `hunter2` and `ABCDEF` could, but not `worker-12` or `db1.example.com`. */
export const looksRandom = (word: string): boolean =>
  /^(?=.{6})(?![a-z-]+-\d+$|[a-z\d.-]+\.[a-z]{2,6}$)(?:(?=.{0,99}\d).{0,99}[A-Za-z]|[A-Z_-]+$|[\w+/-]{24})/.test(word);

// In each pattern, the secret is all that follows the first group. The repeats are bounded, so that no text takes quadratic
// time. None repeats a group or counts without a bound, either of which overflows the engine's stack on a long text.

/**
 * The password in `postgres://app:hunter2@db`. It may hold nearly any character, since an Error is often about an
 * invalid URL. The lookaheads rule out a port, as in `http://host:8080/a@b`, and a drive, as in `file://c:/a@b`.
 */
const PASSWORD_IN_URL =
  /(\/\\?\/(?![a-z]:[/\\])[^\s/:[]{0,256}:)(?!\d*(?:\s|$)|\d{3,5}\\?[/?#]|(?<=(?:http|ws)s?:\S{2,262})\d+\\?[/?#])(?:[^\s"<>]{1,2048}|[^\n@/]{1,256})(?=@)/gi;
/** The password in `app:hunter2@db:5432`. The port is required, or `mailto:a@b` and `image:tag@digest` would match. */
const PASSWORD_BEFORE_HOST = /(?<![^\s"'=])([\w.-]{1,64}:)(?!\\?\/\\?\/)[^\s"<>]{1,256}(?=@[\w.(-]{1,256}:\d{2,5}\b)/g;
/** A user and password in one argument, as in `--user ann:password`. A number is a group, as in `--user 1000:1000`. */
const PASSWORD_AFTER_USER = /(?<!\S)((?:-u|--(?:proxy-)?user)[ =]["']?[^\s:/"']{0,256}:)(?!\/\/|\d+(?!\S))[^\s"']+/g;
/** A password in SQL, as in `IDENTIFIED BY 'hunter2'`. A quote inside the password is doubled. */
const PASSWORD_IN_SQL = /\b((?:password|identified(?: with \w{1,40})? by) ')(?:[^'\n]|''){1,1024}(?=')/gi;
/** The same in MySQL's double quotes. Prose has those too, so the whole start of the statement must be there. */
const PASSWORD_OF_USER = /\b((?:create|alter) user [^\n]{1,200}? (?:password|by) ")(?:[^"\n]|""){1,1024}(?=")/gi;
/** An API key in place of a URL's user, as in `https://0123456789abcdef@host`. It must be long and have a digit. */
const KEY_AS_USER = /(\/\/)(?=[a-z_.~-]{0,256}\d)[\w.~-]{16,512}(?=:?@)/gi;
/** The token in `Bearer abc123def`, or after `Basic`. Prose such as `Bearer tokens` or `Basic OAUTH2 is off` stays. */
const SCHEME_AND_TOKEN =
  /((?:\b|\\[nrt])(?:[Bb]earer|BEARER|(?:[Bb]asic|BASIC)(?! (?:[A-Z\d-]{1,11}|[a-z\d-]{1,11}) [a-z]{2})) )(?=[\w+/.~-]{0,64}[\dA-Z_]|[a-z]{20})(?![A-Z][a-z]+\b)[\w+/.~-]{6}[\w+/.~-]*=*/g;
/** The value in `token a1b2c3d4e5`. "Token" is an ordinary word too, so the value must have letters and a digit. */
const RANDOM_TOKEN = /((?:\b|\\[nrt])token )(?![a-z]{1,12}\d\b)(?=[\w-]{0,64}\d)(?=[\w-]{0,64}[a-z])\w[\w-]{7,4096}/gi;
/** A JSON Web Token, whose first two parts are the base64 of `{"…`. */
const WEB_TOKEN = /(\\[nrt]|(?<![\w-]))eyJ[\w-]+\.eyJ[\w-]+\.[\w-]*/g;
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?!\[).*?(?=--|[^\w\s+/=\\:,-]|$)/gs;
/** All of the row in `Failing row contains (1, ann, x).`, since no column names tell which value is secret. */
const UNNAMED_ROW = /( row contains \().*?(?=\)\.?(?:\n|$)|$)/gs;

/** Each pattern with a text that all its matches hold, which is much quicker to look for. */
type Patterns = readonly (readonly [sign: string, pattern: RegExp])[];

const PASSWORDS: Patterns = [
  ["@", PASSWORD_IN_URL],
  ["@", PASSWORD_BEFORE_HOST],
  ["-u", PASSWORD_AFTER_USER],
  [" '", PASSWORD_IN_SQL],
  [' "', PASSWORD_OF_USER],
];
const CREDENTIALS: Patterns = [
  ["@", KEY_AS_USER],
  [".eyJ", WEB_TOKEN],
  ["oken ", RANDOM_TOKEN],
  ["OKEN ", RANDOM_TOKEN],
  [" ", SCHEME_AND_TOKEN],
  ["PRIVATE KEY", PRIVATE_KEY],
  [" row contains (", UNNAMED_ROW],
];
// These count only if their second group is a secret name. In order, they match `<password>x</password>`, the same
// element with CDATA, a field of a multipart form, `Key (token)=(x)`, and a name and value that are both in backticks.
const NAMED_VALUES: Patterns = [
  ["</", /(<(?:[\w.-]{1,40}:)?([\w.-]{1,80})(?: [^<>]{0,256})?>)[^<]+(?=<\/)/g],
  ["<![", /(<(?:[\w.-]{1,40}:)?([\w.-]{1,80})(?: [^<>]{0,256})?>\s{0,80}<!\[CDATA\[).*?(?=]]>|$)/gs],
  ["\r\n\r\n", /(; name="([^"\r\n]{1,80})"\r\n(?:[^\r\n]{1,256}\r\n){0,4}\r\n)[^\r\n]+/g],
  [")=(", /(\(([\w ,"]{1,256})\)=\().{1,4096}(?=\))/g],
  ["` (`", /(`([\w.]{1,80})` \(`).{0,1024}?(?=`[,)])/g],
];

/** The start of a statement of SQL. */
const STATEMENT =
  /\b(?:(?:insert|replace|merge)\s{1,80}(?:\w+ ){0,2}into|update\s+\S{1,200}\s+set|delete\s{1,80}from|(select))\s/i;
/**
 * The tokens of a statement: a quote that may open a value, a bracket, the start of a stack, a line of bound values, and a word that is
 * no schema's name. Double and dollar quotes count only after an operator or a keyword, and double ones not if a dot or an
 * operator shows them to be around a name.
 */
const IN_STATEMENT =
  /(?<![A-Za-z]{2})'|(?:\$\$|"(?![^"]{1,80}"(?:[.:]| ?[=<>])))(?<=(?:[=<>(,]|\b(?:like|then|else))\s{0,80}(?:"|\$\$))|[()]|\n {4}at |(\n\w*(?:params|parameters|bindings): )|\b\w+(?!["`\]]?\.|\w)/gi;
const STACK_LINE = "\n    at ";
// MySQL and SQLite take double quotes for a value, and other databases for a name. They count as a value after `=`, in the
// rows of `values (…)`, and in what a secret column is set to or compared with. These tell where the last two start and end.
const ROWS_START = /values?\s{0,80}\(/iy;
const COMPARISON = /[`\])]{0,2}\s{0,80}(?:[=<>!]|(?:in|like|not)\b)/iy;
const COMPARISON_END = /^(and|or|where|order|group|returning)$/i;

/** A name and what joins it to its value, as in `password=x`, `"password": "x"` or `--password x`. */
const LABEL =
  /(?<![\w%.[\]-])([\w%.[\]-]{1,80})(?=[ :=\\"'`])(\\*["'`]\s{0,40}(?:=(?![=>])|:)(?:\s|\\[nrt]){0,40}| ?(?:=(?![=>]) ?|:(?![:/]|\d{1,9}(?:[:)]|$))[ \t]{0,40})| (?<=(?:^|\s)--?[\w-]+ ))/gi;
const IN_QUERY = /[^\s&#"'<>]+/y;
const WORD = /[^\s&;"'<>]+/y;
const ARGUMENT = /[^\s"']+/y;
const NUMBER = /-?[\d.]+/y;
/** A header's value up to its closing quote, as in `-H 'Cookie: a="b"'`. Quotes after `=` belong to the value. */
const UP_TO_QUOTE = /(?:[^\r\n"']{0,4096}?=\\?"[^\r\n"]{0,4096}"){0,64}[^\r\n"']*/y;
const REST_OF_LINE = /[^\r\n]+/y;
/** A sentence in place of a header's value, as in `Authorization: header is missing`, which is not redacted. */
const PROSE =
  /(?!(?:[Bb](?:earer|asic|ot)|[Tt]oken|[Dd]igest|(?:[Aa]pi)?[Kk]ey) )(?:[A-Z][a-z]* [a-z]+|[a-z]+) [a-z]+(?:[ ,.]|$)/y;

function spanOf(form: RegExp, text: string, start: number): Span | undefined {
  form.lastIndex = start;
  return form.test(text) && form.lastIndex > start ? [start, form.lastIndex] : undefined;
}

/** The inside of the quotes that open at `at`, within one line. A RegExp would overflow its stack on a long text. */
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
    if (name.startsWith("-")) return spanOf(ARGUMENT, text, at);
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
  if (isInPath) return undefined;
  if (isHeader)
    return spanOf(PROSE, text, at)
      ? undefined
      : spanOf(index === 0 || text[index - 1] === "\n" ? REST_OF_LINE : UP_TO_QUOTE, text, at);
  const word = spanOf(WORD, text, at);
  const isJoinedPassword = joint === ":" && /pass|secret|pwd/i.test(name);
  return word && (isJoinedPassword || looksRandom(text.slice(...word))) ? word : undefined;
}

function addLabelledValues(text: string, isSecret: IsSecret, spans: Set<Span>): void {
  LABEL.lastIndex = 0;
  for (let label = LABEL.exec(text); label !== null; label = LABEL.exec(text)) {
    const name = label[1].includes("%") ? unescape(label[1]) : label[1];
    const isInQuery = text[label.index - 1] === "?" || text[label.index - 1] === "&";
    const span = isSecret(name, isInQuery) ? valueAfter(text, label) : undefined;
    if (span === undefined) continue;
    spans.add(span);
    LABEL.lastIndex = span[1];
  }
}

/** Where the SQL string that starts at `start` ends, or -1. A quote inside it is doubled, or with `hasEscapes` follows a backslash. */
function endOfSqlText(text: string, start: number, quote: string, hasEscapes: boolean): number {
  if (quote === "$$") return text.indexOf(quote, start);
  for (let at = start; at < text.length; at++) {
    if (text[at] === quote && text[at + 1] !== quote) return at;
    if (text[at] === quote || (hasEscapes && text[at] === "\\")) at++;
  }
  return -1;
}

/** All values of the SQL in `text` if it names a secret column, since we cannot tell which go into that column. */
function valuesOfSecretStatement(text: string, isSecret: IsSecret, hasEscapes: boolean): Set<Span> | undefined {
  const values = new Set<Span>();
  const opening = STATEMENT.exec(text);
  if (opening === null) return undefined;
  // "Select" is an ordinary word too, until a "from" follows it.
  let [isStatement, namesSecret] = [opening[1] === undefined, false];
  IN_STATEMENT.lastIndex = opening.index;
  let isAboutSecret = false;
  // How many brackets are open, and how many were at `values`, until the next word outside the rows.
  let depth = 0;
  let rowsDepth: number | undefined;
  for (let token = IN_STATEMENT.exec(text); token !== null; token = IN_STATEMENT.exec(text)) {
    const { 0: word, 1: boundLabel, index } = token;
    const start = IN_STATEMENT.lastIndex;
    if (word === STACK_LINE) break;
    if (word === "(" || word === ")") {
      depth += word === "(" ? 1 : -1;
      continue;
    }
    if (/^\w/.test(word)) {
      isStatement ||= word.toLowerCase() === "from";
      const isSecretColumn = isSecret(word, false);
      namesSecret ||= isSecretColumn;
      if (depth <= (rowsDepth ?? depth)) rowsDepth = spanOf(ROWS_START, text, index) && depth;
      if (isSecretColumn && spanOf(COMPARISON, text, start) !== undefined) isAboutSecret = true;
      else if (COMPARISON_END.test(word)) isAboutSecret = false;
      continue;
    }
    const before = text.slice(index - 2, index);
    const takesValue = rowsDepth !== undefined || (isAboutSecret && (depth > 0 || !before.includes(",")));
    if (word === '"' && !takesValue && !/= ?$/.test(before)) continue;
    const closed = boundLabel === undefined ? endOfSqlText(text, start, word, hasEscapes) : -1;
    // Bound values, and a string that is never closed, go on up to the stack.
    const found = closed < 0 ? text.indexOf(STACK_LINE, start) : closed;
    const end = found < 0 ? text.length : found;
    // Double quotes may hold a column's name rather than a value, and dollar quotes a whole statement.
    const inner = word === '"' || word === "$$" ? text.slice(start, end) : "";
    for (const [each] of inner.matchAll(/\w+/g)) namesSecret ||= isSecret(each, false);
    values.add([start, end]);
    IN_STATEMENT.lastIndex = closed < 0 ? end : end + word.length;
  }
  return isStatement && namesSecret ? values : undefined;
}

function addMatches(text: string, patterns: Patterns, spans: Set<Span>, isSecret?: IsSecret): void {
  for (const [sign, pattern] of patterns) {
    pattern.lastIndex = 0;
    for (let match = text.includes(sign) ? pattern.exec(text) : null; match !== null; match = pattern.exec(text))
      if (isSecret === undefined || match[2].split(",").some((name) => isSecret(name.replace(/[ "]/g, ""), false)))
        spans.add([match.index + match[1].length, pattern.lastIndex]);
  }
}

/** Finds the values whose names are secret, and what looks like a credential by itself. */
export function findSecrets(text: string, { isSecret, hasUsual, mayBeNamedIn }: Sought): Finding {
  const hasNames = mayBeNamedIn(text);
  // A backslash escapes a quote in MySQL, but not in other databases. Unless the quote is inside a word, the text is read both ways.
  const values = hasNames ? valuesOfSecretStatement(text, isSecret, true) : undefined;
  const otherValues =
    hasNames && /\\['"](?!\w)/.test(text) ? valuesOfSecretStatement(text, isSecret, false) : undefined;
  const spans = values ?? new Set<Span>();
  if (otherValues !== undefined) for (const span of otherValues) spans.add(span);
  if (PASSWORDS.some(([sign]) => text.includes(sign)) && isSecret("password", false))
    addMatches(text, PASSWORDS, spans);
  if (hasUsual) addMatches(text, CREDENTIALS, spans);
  if (hasNames) addMatches(text, NAMED_VALUES, spans, isSecret);
  if (hasNames) addLabelledValues(text, isSecret, spans);
  return {
    spans: [...spans].filter(([start, end]) => end > start),
    hasSecretStatement: (values ?? otherValues) !== undefined,
  };
}
