import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { unescape } from "node:querystring";

const SECRET_NAME =
  /(^|[_-])(KEY|PASS|PAT|AUTH|SIG|CREDENTIALS?|WEBHOOK)([_-]|$)|(APIKEY|TOKEN|SECRET|PASSW(OR)?D)([_-]|$)|_PWD$/i;
/** These say where a secret is, or of what kind. */
const ABOUT_A_SECRET = /_(FILE|DIR|SOCK|TYPE|MODE|METHOD|NAME|USER(NAME)?|HOST|ENABLED)$|^GIT_CONFIG_KEY_/i;
/** Stock passwords and the dummy keys of local servers. To blot one out of a sentence would only give it away. */
const ORDINARY_WORD = /^(postgres|password|lm-?studio|not-needed|anything|localhost)$/i;
const CREDENTIALS_IN_URL = /\b[a-z][\w+]{0,30}:\/\/([^\s/:@]*)(?::([^\s/]*))?@/gi;
const SHORTEST_TOKEN = 16;

/** The values, and parts of values, that no log, trace, prompt or reply may show. */
export function secretsIn(variables: Record<string, unknown>): string[] {
  const found = Object.entries(variables).flatMap(([name, value]) => {
    if (typeof value !== "string") return [];
    const isSecret = SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name) && !(isAbsolute(value) && existsSync(value));
    const parts = [...inUrl(value), ...(/_HEADERS$/i.test(name) ? inHeaders(value) : [])];
    return [...(isSecret ? [value] : []), ...parts, ...parts.map((part) => unescape(part))];
  });
  return [...new Set(found)].filter((secret) => secret && !ORDINARY_WORD.test(secret));
}

function inUrl(value: string): string[] {
  const credentials = [...value.matchAll(CREDENTIALS_IN_URL)].flatMap(([whole, user = "", password]) => {
    if (password === undefined) return user.length >= SHORTEST_TOKEN ? [user] : [];
    // A password too short or too ordinary to blot out everywhere is still hidden within its URL.
    return [password, whole.slice(0, -1), URL.parse(value)?.password ?? ""];
  });
  const query = [...value.matchAll(/[?&]([\w-]+)=([^&#\s]+)/g)].filter(([, name = ""]) => SECRET_NAME.test(name));
  return [...credentials, ...query.map(([, , secret = ""]) => secret)];
}

/** OpenTelemetry's lists of `name=value`. Vendors name their keys freely, so only plain words under a plain name pass. */
function inHeaders(list: string): string[] {
  return list.split(",").flatMap((pair) => {
    const [, name = "", value = ""] = /^\s*([^=]*?)\s*=\s*(.*?)\s*$/.exec(pair) ?? [];
    const isPlain = /^[a-z]+([-/_.][a-z]+)*$/.test(value) && !SECRET_NAME.test(name) && !/^authorization$/i.test(name);
    return isPlain ? [] : [value, value.replace(/^\w+( |%20)+/, "")];
  });
}
