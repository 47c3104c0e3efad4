import type { McpServerConfig } from "./config.ts";

const SECRET_NAME = /key|token|secret|pass|auth|credential|cookie|signature/i;
/** Blotting out a folder or an address would spoil the tools' results. */
const PLAIN_VARIABLE = /^(HOME|USER|USERNAME|USERPROFILE|APPDATA|PWD|PATH|TMPDIR)$|_(DIR|PATH|FILE|ADDRESS|HOST)$/;
const WITHIN_TEXT = [/\b(?:Bearer|Basic) +([^\s"']+)/gi, /:\/\/[^/:@\s]*:([^@\s]+)@/g];
const PAIR = /([\w-]+)[=:] *([^&\s]+)/g;
/** A long run of letters and digits, such as the key that some hosted servers have in their URL's path. */
const RANDOM_LOOKING = /[\w-]{24,}/g;

/** What came from the environment, and what is written in the file but is named or shaped like a secret. */
export function secretsIn(servers: McpServerConfig[], variables: Record<string, string>): string[] {
  const fromEnvironment = Object.entries(variables).filter(([name]) => !PLAIN_VARIABLE.test(name));
  return [...new Set([...fromEnvironment.map(([, value]) => value), ...servers.flatMap(written)])];
}

function written(server: McpServerConfig): string[] {
  const named: [string, string][] =
    server.type === "stdio"
      ? [
          ...Object.entries(server.env),
          ...server.args.map((arg, i): [string, string] => [flag(server.args[i - 1]), arg]),
        ]
      : [...Object.entries(server.headers), ["", server.url]];

  return named.flatMap(([name, value]) => [
    ...(SECRET_NAME.test(name) ? [value] : []),
    ...WITHIN_TEXT.flatMap((pattern) => [...value.matchAll(pattern)].map((match) => match[1]!)),
    ...value
      .split(/[?&]/)
      .flatMap((part) => [...part.matchAll(PAIR)].filter((pair) => SECRET_NAME.test(pair[1]!)).map((pair) => pair[2]!)),
    ...(value.match(RANDOM_LOOKING) ?? []).filter((run) => /\d.*\d/.test(run) && /[a-z]/i.test(run)),
  ]);
}

function flag(arg = ""): string {
  return /^--?[\w-]+$/.test(arg) ? arg : "";
}
