// Which names stand for a credential. A name is judged by its words, so that it works for any library's.

/** The last word of a name says what the thing is: `accessToken` is a token, but `tokenType` is a type. */
const SECRET_ENDING =
  /(password|passwd|passphrase|secret|credential|cookie)s?$|(token|authorization|apikey|privatekey|connectionstring|sessionid|requirepass|masterauth|clientassertion|codeverifier)$/;
/** These count only as whole words. */
const SECRET_WORDS: readonly string[] = [
  "auth",
  "oauth",
  "pass",
  "pwd",
  "pw",
  "jwt",
  "bearer",
  "otp",
  "pfx",
  "authentication",
];
/** Most keys, such as a primary key or a cache's, are no secret. One after any of these words is. */
const KEY_KINDS: readonly string[] =
  "api secret private access auth signing encryption master license licence subscription client app application account admin service session shared ssh ssl tls hmac aes consumer".split(
    " ",
  );
/** Last words that only name a form are ignored, so `passwordHash` and `tokenValue` are secret too. */
const FORM_WORDS = /^(value|values|header|string|text|data|hash|raw|plain|base|hex|pem|json|confirm|confirmation|\d+)$/;
/** These names are secret only in the query of a URL, where they carry an API key or sign the link. */
const QUERY_NAMES = /^(key|sig|.*signature)$/i;

function wordsIn(name: string): string[] {
  const words = (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).map((word) => word.toLowerCase());
  while (words.length > 1 && FORM_WORDS.test(words[words.length - 1]) && words.at(-2) !== "connection") words.pop();
  return words;
}

/** Every usual secret name matches this. Testing for it first is much quicker than splitting a name into words. */
export const SIGNS: RegExp =
  /pass|pw|secret|cred|cookie|token|auth|key|string|session|assert|verif|jwt|bearer|otp|pfx|sig/i;

export function isUsualSecret(name: string, isInQuery: boolean): boolean {
  if (!SIGNS.test(name)) return false;
  if (isInQuery && QUERY_NAMES.test(name)) return true;
  const words = wordsIn(name);
  const [before = "", last = ""] = [words.at(-2), words.at(-1)];
  // A custom header that ends in "key", such as `X-Acme-Key`, holds a credential whatever word comes before.
  const isHeader = /^x[-_]/i.test(name);
  if (last === "key" || last === "keys") return isHeader || KEY_KINDS.includes(before);
  return (
    SECRET_ENDING.test(before + last) || SECRET_WORDS.includes(last) || (last === "signature" && name.includes("-"))
  );
}
