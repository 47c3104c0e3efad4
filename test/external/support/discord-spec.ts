import type { RecordedRequest } from "../../support/discord/index.ts";
import { loadSpec } from "./openapi.ts";

const spec = loadSpec("discord-openapi.json");

/** Where a bot's recorded requests depart from Discord's OpenAPI file; `[]` when they all fit. */
export function requestFaults(requests: RecordedRequest[]): string[] {
  return requests.flatMap(({ method, path, route, body }) =>
    spec
      .request(method, path, body && JSON.parse(JSON.stringify(body, permissionsAsNumber)))
      .map((fault) => `${route}: ${fault}`),
  );
}

/** The documentation and discord.js give this bit set as a decimal string; the spec types it as an integer. */
function permissionsAsNumber(key: string, value: unknown): unknown {
  return key === "default_member_permissions" && typeof value === "string" ? Number(value) : value;
}

/** The same for the stand-in's replies. Injected faults are left out. */
export function replyFaults(requests: RecordedRequest[]): string[] {
  return requests.flatMap(({ method, path, route, status, response, fault }) => {
    if (fault || response === undefined) return [];
    const sent = JSON.parse(JSON.stringify(response));
    // The spec types a field error's code as a number, where the documentation shows a name.
    if (status >= 400) delete sent.errors;
    const faults = status < 400 ? spec.response(method, path, status, sent) : spec.schema("ErrorResponse", sent);
    return faults.map((each) => `${route}: ${each}`);
  });
}
