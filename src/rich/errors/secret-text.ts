// Finds credentials inside a text, such as a message, a URL, a command line or the body of a request.

export const REDACTED = "[redacted]";

/** Whether a name is that of a secret. More names are in the query of a URL. */
export type IsSecret = (name: string, isInQuery: boolean) => boolean;

/**
 * A URL's user, and its password. That may hold any character, since an Error is often about a URL that is not valid. Digits
 * that end the host are a port. The repeats are bounded, so that no text takes quadratic time.
 */
const PASSWORD_IN_URL = /(\/\/[^\s/:[]{0,256}:)(?!\d*(?:[/?#\s]|$))(?:[^\s"'<>]{1,2048}|[^\n@/]{1,256})(?=@)/g;
/** A long user with a digit and no password is a key. */
const KEY_AS_USER = /(?<=\/\/)(?=[a-z_.~-]{0,256}\d)[\w.~-]{16,512}(?=:?@)/gi;
const SCHEME_AND_TOKEN = /\b(Bearer|Basic) (?=[\w+/.~-]{0,64}[\dA-Z_])(?![A-Z][a-z]+\b)[\w+/.~-]{6,}=*/g;
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[\w\s+/=\\:,]*(?:-[\w\s+/=\\:,]+)*/g;

/** A name, and what joins it to a value: `=` or `:`, with any quote that closes the name, or the space after a flag. */
const LABEL =
  /(?<![\w%.[\]-])([\w%.[\]-]{1,80})(\\*["']? ?(?:=(?![=>])|:(?=[ \\"']|(?<=["'] ?:))) ?| (?<=(?:^|\s)--[\w-]+ ))/g;
const QUOTED = /(\\*["'])(?:(?!\1)\\?.)*/y;
const IN_QUERY = /[^\s&#"'<>]+/y;
const WORD = /[^\s&;"'<>]+/y;
const NUMBER = /-?[\d.]+/y;
const REST_OF_LINE = /[^\r\n"']+/y;

/** How the value after a label is written. In a sentence such as "bad token: too short", there is none. */
function valueFormAfter(text: string, { 0: label, 1: name, 2: joint, index }: RegExpExecArray): RegExp | undefined {
  const isQuoted = /^\\*["']/.test(text.slice(index + label.length, index + label.length + 8));
  const hasQuotedName = /["']/.test(joint);
  if (!joint.includes(":")) {
    if (isQuoted) return QUOTED;
    if (joint.length > 1) return undefined;
    return /[?&]/.test(text.charAt(index - 1)) ? IN_QUERY : WORD;
  }
  if (hasQuotedName) return isQuoted ? QUOTED : NUMBER;
  const isHeader = joint.endsWith(" ") && /-|^(authorization|cookie)$/i.test(name);
  const isInSentence = /^[a-z] $/i.test(text.slice(Math.max(index - 2, 0), index));
  if (isQuoted) return isHeader || !isInSentence ? QUOTED : undefined;
  return isHeader ? REST_OF_LINE : undefined;
}

function withoutLabelledValues(text: string, isSecret: IsSecret): string {
  let result = "";
  let from = 0;
  LABEL.lastIndex = 0;
  for (let label = LABEL.exec(text); label !== null; label = LABEL.exec(text)) {
    const name = label[1].replace(/%([2-7][\da-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    const form = isSecret(name, /[?&]/.test(text.charAt(label.index - 1))) ? valueFormAfter(text, label) : undefined;
    if (form === undefined) continue;
    form.lastIndex = LABEL.lastIndex;
    const value = form.exec(text);
    if (value === null) continue;
    result += text.slice(from, value.index) + (value[1] ?? "") + REDACTED;
    from = LABEL.lastIndex = form.lastIndex;
  }
  return result + text.slice(from);
}

/** `text` without the values whose names are secret. With `hasUsual`, also without what looks like a credential by itself. */
export function withoutSecrets(text: string, isSecret: IsSecret, hasUsual: boolean): string {
  let result = text;
  if (text.includes("@") && isSecret("password", false)) result = result.replace(PASSWORD_IN_URL, `$1${REDACTED}`);
  if (hasUsual) {
    if (text.includes("@")) result = result.replace(KEY_AS_USER, REDACTED);
    result = result.replace(SCHEME_AND_TOKEN, `$1 ${REDACTED}`).replace(PRIVATE_KEY, `$1${REDACTED}`);
  }
  return withoutLabelledValues(result, isSecret);
}
