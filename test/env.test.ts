import { mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { describe, expect, it, vi } from "vitest";
import { redactor } from "../src/agent/secrets.ts";
import { envSchema, readVariables } from "../src/cli/settings.ts";
import { readEnv } from "../src/env.ts";
import { secretsIn } from "../src/env/secrets.ts";
import { modelEnvSchema } from "../src/model/settings.ts";
import { inEmptyFolder } from "./cli/folder.ts";

inEmptyFolder();

const SECRET = "s3cr3tValue.42";
const CLEAN = `DISCORD_TOKEN=${SECRET}\n# A comment\nDISCORD_API_URL=http://127.0.0.1:1/api\nWEB_PORT=8080\n`;

function read(file: string | Buffer) {
  writeFileSync(".env", file);
  return readVariables();
}

function refusal(file: string | Buffer): string {
  try {
    read(file);
  } catch (error) {
    return (error as Error).message;
  }
  return "accepted";
}

describe(".env as people save it", () => {
  const wrapped = (open: string, close = open) => CLEAN.replaceAll(/=(.*)/g, `=${open}$1${close}`);
  it.each<[string, string | Buffer]>([
    ["clean", CLEAN],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["no last line end", CLEAN.trimEnd()],
    ["a byte-order mark", `\uFEFF${CLEAN}`],
    ["UTF-16 from PowerShell", Buffer.from(`\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`, "utf16le")],
    ["UTF-16 big-endian", Buffer.from(`\uFEFF${CLEAN}`, "utf16le").swap16()],
    ["Latin-1 in a comment", Buffer.from(`# Größe\n${CLEAN}`, "latin1")],
    ["double quotes", wrapped('"')],
    ["single quotes", wrapped("'")],
    ["smart quotes", wrapped("“", "”")],
    ["smart single quotes and a comment", wrapped("‘", "’ # mine")],
    ["a comment with quotes in it", wrapped("", ' # the "real" one')],
    ["spaces", CLEAN.replaceAll(/^(.*?)=(.*)$/gm, "  $1 =\t$2  ")],
    ["no-break and zero-width spaces", wrapped("\u00A0\u200B")],
    ["export", CLEAN.replaceAll(/^(?=\w)/gm, "export ")],
    ["colons", CLEAN.replaceAll("=", ": ")],
    ["a Bot prefix", CLEAN.replace("=", "=Bot ")],
    ["a trailing slash", CLEAN.replace("/api", "/api/")],
    ["one value twice", `${CLEAN}WEB_PORT="8080"\n`],
    ["blanks before and after", `WEB_PORT=\n${CLEAN}DISCORD_TOKEN=\n`],
    ["the owner's own variables", `${CLEAN}DISCORD_TOKEN_2=x\nWEB_ROOT=/srv\nPEM="-----A\nb==\n-----"\n`],
  ])("reads %s", (_, file) => {
    const { values, secrets } = read(file);
    expect(values).toEqual(
      envSchema.parse({ DISCORD_TOKEN: SECRET, DISCORD_API_URL: "http://127.0.0.1:1/api", WEB_PORT: "8080" }),
    );
    expect(secrets).toContain(SECRET);
  });

  it("keeps a # in quotes, a joined emoji, and a value of several lines", () => {
    const { raw } = read(`OPENAI_API_KEY='a#b'\nPEM="one\r\ntwo"\nNOTE=it's 👨‍💻`);
    expect(raw).toMatchObject({ OPENAI_API_KEY: "a#b", PEM: "one\ntwo", NOTE: "it's 👨‍💻" });
  });

  it.each<[string | Buffer, string]>([
    [`WEB_PORT=1\n${SECRET}`, "line 2: this is no setting"],
    [`DISCORD_TOKEN=\n${SECRET}`, "line 2: this is no setting"],
    [`PEM="a\nb"\nset DISCORD_TOKEN=${SECRET}`, "line 3: this is no setting"],
    [`$env:DISCORD_TOKEN="${SECRET}"`, "line 1: this is no setting"],
    [`DISCORD_TOKEN=${SECRET}\n\nDISCORD_TOKEN=other`, "line 3: DISCORD_TOKEN has another value on line 1"],
    [`OPENAI_API_KEY=${SECRET}#tail`, "line 1: OPENAI_API_KEY would be cut off at its #"],
    [`MY_PASSWORD=#${SECRET}`, "line 1: MY_PASSWORD would be cut off at its #"],
    [`DISCORD_TOKEN="${SECRET}`, "line 1: the quotes of DISCORD_TOKEN"],
    [`DISCORD_TOKEN=${SECRET}"`, "line 1: the quotes of DISCORD_TOKEN"],
    [`DISCORD_TOKEN="${SECRET}";`, "line 1: the quotes of DISCORD_TOKEN"],
    [`MINE="${SECRET}\nBLOCKED_MEMBERS=1"`, "line 1: the quotes of MINE"],
    [`discord_token=${SECRET}`, "line 1: discord_token is not a setting. Did you mean DISCORD_TOKEN?"],
    [`DISCROD_TOKEN=${SECRET}`, "Did you mean DISCORD_TOKEN?"],
    [`DISCORD_BOT_TOKEN=${SECRET}`, "Did you mean DISCORD_TOKEN?"],
    [`OPEN_AI_API_KEY=${SECRET}`, "Did you mean OPENAI_API_KEY?"],
    ["OPENAI_API_BASE=http://127.0.0.1:1", "Did you mean OPENAI_BASE_URL?"],
    ["BLOCKED_USERS=1", "Did you mean BLOCKED_MEMBERS?"],
    ["ALLOWED_ROLE=1", "Did you mean ALLOWED_ROLES?"],
    ["DISCORD_TOKEN=your_token_here", "line 1: DISCORD_TOKEN still holds a placeholder"],
    ["OPENAI_API_KEY=sk-...", "placeholder"],
    ["OPENAI_MODEL=<model>", "placeholder"],
    ["OPENAI_API_KEY=${MY_KEY}", "line 1: OPENAI_API_KEY refers to another variable"],
    [`DISCORD_TOKEN=DISCORD_TOKEN=${SECRET}`, "has its name twice"],
    [String.raw`STORE_URL="sqlite:C:\new\errand.sqlite"`, "Use single quotes"],
    [
      Buffer.concat([Buffer.from("A=1\n"), Buffer.from(`DISCORD_TOKEN=${SECRET}\r\n`, "utf16le")]),
      "line 2: this is UTF-16",
    ],
    ["\nWEB_PORT=eighty", 'WEB_PORT must be a port from 0 to 65535, or "off" (.env, line 2)'],
    [`STORE_ENCRYPTION_KEY=${SECRET}`, "STORE_ENCRYPTION_KEY must be 64 hex digits"],
  ])("names the line and the cause of %j", (file, cause) => {
    expect(refusal(file)).toContain(cause);
    expect(refusal(file)).not.toContain(SECRET);
  });

  it("tells every fault at once", () => {
    expect(refusal("oops\nweb_port=1\nDISCORD_TOKEN=<token>").split("\n")).toHaveLength(3);
  });

  it("notices .env.txt, and a .env that is a folder", () => {
    writeFileSync(".env.txt", CLEAN);
    expect(() => readVariables()).toThrow("Rename it to .env");
    mkdirSync(".env");
    expect(() => readVariables()).toThrow(".env cannot be read (EISDIR)");
  });

  it("judges only its own lines in the .env of a program that uses the library", () => {
    writeFileSync(".env", "[section]\nCOLOUR=#fff\nOPENAI_MODELS=a,b\nOPENAI_MODEL=a");
    expect(readEnv(modelEnvSchema).values.OPENAI_MODEL).toBe("a");
    writeFileSync(".env", "OPENAI_API_KEY=a#b");
    expect(() => readEnv(modelEnvSchema)).toThrow("cut off");
  });
});

describe("the environment", () => {
  it("overrides .env unless it is empty, and both values stay secret", () => {
    vi.stubEnv("DISCORD_TOKEN", '"from-the-shell"');
    vi.stubEnv("WEB_PORT", " ");
    const { values, secrets, overridden } = read(CLEAN);
    expect(values).toMatchObject({ DISCORD_TOKEN: "from-the-shell", WEB_PORT: 8080 });
    expect(overridden).toEqual(["DISCORD_TOKEN"]);
    expect(secrets).toEqual(expect.arrayContaining([SECRET, "from-the-shell"]));
  });

  it("is named as the place of a wrong value", () => {
    vi.stubEnv("WEB_PORT", "eighty");
    expect(refusal(CLEAN)).toMatch(/^WEB_PORT must .* \(set in the environment\)$/);
  });
});

describe("secrets", () => {
  it.each([
    ["GITHUB_TOKEN", SECRET, SECRET],
    ["PGPASSWORD", SECRET, SECRET],
    ["AWS_SECRET_ACCESS_KEY", "/bcd/EFGH+ijkl", "/bcd/EFGH+ijkl"],
    ["STORE_URL", "postgres://bot:p%40ss%2Fword1@db/errand", "p@ss/word1"],
    ["STORE_URL", "postgres://bot:p%40ss%2Fword1@db/errand", "p%40ss%2Fword1"],
    ["STORE_URL", "redis://:p@ss^word1@db:6379", "p@ss^word1"],
    ["STORE_URL", "redis://:100%sure-of-it@db", "100%sure-of-it"],
    ["STORE_URL", "redis://:abc@db", "redis://:abc@db"],
    ["STORE_URL", `postgres://db/errand?sslmode=require&password=${SECRET}`, SECRET],
    ["OPENAI_BASE_URL", `http://db/v1?api-key=${SECRET}`, SECRET],
    ["SENTRY_DSN", "https://0123456789abcdef0123@db/1", "0123456789abcdef0123"],
    ["OTEL_EXPORTER_OTLP_HEADERS", `Authorization=Bearer%20${SECRET}`, SECRET],
    ["OTEL_EXPORTER_OTLP_HEADERS", "a=b, Authorization=Basic dXNlcjpwdw==", "dXNlcjpwdw=="],
    ["OTEL_EXPORTER_OTLP_TRACES_HEADERS", `x-team=${SECRET},x-dataset=production`, SECRET],
  ])("hides what %s=%s holds", (name, value, shown) => {
    expect(redactor(secretsIn({ [name]: value }))(`Refused: ${shown}.`)).toMatch(/^Refused: \[secret](@db)?\.$/);
  });

  it("leaves ordinary text alone", () => {
    const harmless = {
      XDG_CONFIG_HOME: "/home/owner/.config",
      XDG_SESSION_TYPE: "wayland-session",
      SSH_AUTH_SOCK: "/run/user/1000/keyring/ssh",
      XAUTHORITY: "/home/owner/.Xauthority",
      PWD: "/home/owner/errand",
      OLDPWD: "/home/owner",
      PASSWORD_STORE_DIR: "/home/owner/.password-store",
      GOOGLE_APPLICATION_CREDENTIALS: tmpdir(),
      GIT_CONFIG_KEY_0: "safe.directory",
      GIT_AUTHOR_NAME: "The Owner",
      TOKENIZERS_PARALLELISM: "disabled",
      USER_TOKENS_PER_DAY: "20000000",
      REPOSITORY: "ssh://git@example.com/errand",
      OPENAI_API_KEY: "lm-studio",
      OTEL_EXPORTER_OTLP_HEADERS: "x-dataset=production",
    };
    expect(secretsIn(harmless)).toEqual([]);
    const redact = redactor(secretsIn({ STORE_URL: "postgres://postgres:postgres@db/errand" }));
    expect(redact("Is postgres down?")).toBe("Is postgres down?");
  });
});
