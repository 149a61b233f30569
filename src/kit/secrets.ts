const HIDDEN = "***";
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,256}:)[^\s/]{1,256}@/g;
const SECRET_NAME =
  /(^key|authorization|(api|access|subscription)[-_]?key|token|secret|password)$/i;
const CREDENTIAL = /\b(Bearer |Basic |(?:password|secret|token|api[_-]?key)=)[^\s&"']{6,}/gi;

/** Hides the known `secrets` in `text`, and whatever else has the look of a credential. */
export function maskSecrets(text: string, secrets: Iterable<string>): string {
  return maskKnown(text, secrets)
    .replace(URL_PASSWORD, `$1${HIDDEN}@`)
    .replace(CREDENTIAL, `$1${HIDDEN}`);
}

/** Hides only the known `secrets`, for text that an author wrote to be read. */
export function maskKnown(text: string, secrets: Iterable<string>): string {
  // The longest first, as hiding a part of it would leave the rest in view.
  for (const secret of [...secrets].sort((a, b) => b.length - a.length)) {
    // Hiding a very short value would garble the text, and so give the value away.
    if (secret.length < 4) continue;
    text = text.replaceAll(secret, HIDDEN);
    text = text.replaceAll(encodeURIComponent(secret.toWellFormed()), HIDDEN);
  }
  return text;
}

/** True for the name of a header or a parameter that commonly holds a credential. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** The texts in a secret setting's value. An error may quote one key of a list, or one field. */
export function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
