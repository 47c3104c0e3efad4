import { randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP, isIPv6 } from "node:net";

const LOOPBACK_NAMES = new Set(["127.0.0.1", "localhost", "[::1]"]);
const EVERY_ADDRESS = new Set(["0.0.0.0", "::"]);

/** Traces hold members' messages, so this decides who gets in. Each start has a new token, since logs keep the old. */
export class Guard {
  readonly #token = randomBytes(24).toString("base64url");
  readonly #name: string;
  readonly #isOnEveryAddress: boolean;

  constructor(host: string) {
    this.#isOnEveryAddress = EVERY_ADDRESS.has(host);
    this.#name = this.#isOnEveryAddress ? "127.0.0.1" : isIPv6(host) ? new URL(`http://[${host}]`).hostname : host;
  }

  link(port: number): string {
    return `http://${this.#name}:${port}/?token=${this.#token}`;
  }

  /** Not a cookie: a browser would send that to every other port of this machine too. */
  hasToken({ headers, url = "" }: IncomingMessage): boolean {
    const inLink = URL.parse(url, "http://localhost")?.searchParams.get("token");
    const given = Buffer.from(headers.authorization?.replace(/^Bearer /i, "") ?? inLink ?? "");
    return given.length === this.#token.length && timingSafeEqual(given, Buffer.from(this.#token));
  }

  /** Why a request may come from another site's page. Any port will do, since tunnels and containers change it. */
  objection({ headers: { host, origin } }: IncomingMessage): string | undefined {
    const address = URL.parse(`http://${host ?? ""}`);
    if (!address || !this.#answersTo(address.hostname))
      return "The playground does not answer to this host name. Use the link in the bot's log.";
    if (origin !== undefined && origin !== address.origin) return "The playground takes no requests from other sites.";
    return undefined;
  }

  /** A site can point its own name at this machine, but it cannot pass for an address. */
  #answersTo(name: string): boolean {
    if (name === this.#name || LOOPBACK_NAMES.has(name)) return true;
    return this.#isOnEveryAddress && isIP(name.replaceAll(/[[\]]/g, "")) !== 0;
  }
}
