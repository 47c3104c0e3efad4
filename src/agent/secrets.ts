export type Redact = (text: string) => string;

/** Shorter values, such as the "none" that a local server takes for a key, would blot out ordinary words. */
const SHORTEST_SECRET = 8;

/** Makes a function that blots the given secrets out of a text, also where they stand in a URL or in JSON. */
export function redactor(secrets: readonly (string | undefined)[]): Redact {
  const forms = secrets
    .filter((secret): secret is string => secret !== undefined && secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]);
  const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((clean, secret) => clean.replaceAll(secret, "[secret]"), text);
}
