import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import { Agent, buildConnector, fetch, type Response } from "undici";

const MOST_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Errand)",
  accept: "text/html, text/*;q=0.9, application/pdf;q=0.9, */*;q=0.5",
};
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
/** Azure serves each machine's own settings from this address, although it is in a public range. */
const AZURE_HOST = "168.63.129.16";

/** How names are resolved and addresses judged. Tests replace both, to stay on loopback. */
export interface Network {
  lookup: LookupFunction;
  allows: (address: string) => boolean;
}

class NotPublic extends Error {
  override readonly message = "That link leads to a private address. Only public pages can be read.";
}

export function isPublicAddress(address: string): boolean {
  if (!isIP(address)) return false;
  const ip = ipaddr.process(address);
  if (ip.range() !== "unicast") return false;
  return ip instanceof ipaddr.IPv6 ? ip.match(GLOBAL_IPV6) : ip.toString() !== AZURE_HOST;
}

/** GETs a link and gives the final response to `read`. Every connection, redirects included, is to a judged address. */
export async function fetchPublic<Result>(
  link: URL,
  signal: AbortSignal,
  read: (response: Response, url: URL) => Promise<Result>,
  network: Network = { lookup, allows: isPublicAddress },
): Promise<Result> {
  const dispatcher = new Agent({ connect: guardedConnector(network) });
  try {
    for (let url = link, redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      if (url.protocol !== "https:" && url.protocol !== "http:")
        throw new Error("Only http and https links can be read.");
      if (url.username || url.password) throw new Error("A link with a user name or password is not public.");
      const response = await fetch(url, { dispatcher, signal, redirect: "manual", headers: HEADERS });
      const location = response.headers.get("location");
      if (!REDIRECTS.has(response.status) || !location) return await read(response, url);
      await response.body?.cancel();
      url = new URL(location, url);
    }
    throw new Error(`That link redirects more than ${MOST_REDIRECTS} times.`);
  } catch (error) {
    signal.throwIfAborted();
    // fetch reports every network fault as a TypeError, with the reason inside.
    if (!(error instanceof TypeError)) throw error;
    const cause = (error.cause ?? error) as NodeJS.ErrnoException;
    if (cause instanceof NotPublic) throw cause;
    throw new Error(`The site could not be read (${cause.code ?? cause.message}).`, { cause });
  } finally {
    await dispatcher.destroy();
  }
}

/** Judges the very answer that the socket will use, so a name cannot change its address after the check. */
function guardedConnector({ lookup: resolve, allows }: Network): buildConnector.connector {
  const guardedLookup: LookupFunction = (hostname, options, done) =>
    resolve(hostname, options, (error, found, family) => {
      if (error) return done(error, found);
      const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
      done(addresses.every(allows) ? null : new NotPublic(), found, family);
    });
  const connect = buildConnector({ lookup: guardedLookup });
  return (target, done) => {
    // A literal address is never looked up.
    if (isIP(target.hostname) && !allows(target.hostname)) done(new NotPublic(), null);
    else connect(target, done);
  };
}
