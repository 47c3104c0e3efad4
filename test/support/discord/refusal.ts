const ERRORS = {
  10002: [404, "Unknown Application"],
  10003: [404, "Unknown Channel"],
  10004: [404, "Unknown Guild"],
  10007: [404, "Unknown Member"],
  10008: [404, "Unknown Message"],
  10013: [404, "Unknown User"],
  10015: [404, "Unknown Webhook"],
  10062: [404, "Unknown interaction"],
  30015: [400, "Maximum number of attachments in a message reached (10)"],
  30034: [400, "Max number of daily application command creates has been reached (200)"],
  40005: [413, "Request entity too large"],
  40058: [400, "Cannot send a message in a forum channel"],
  40060: [400, "Interaction has already been acknowledged."],
  40094: [400, "This interaction has hit the maximum number of follow up messages"],
  50001: [403, "Missing Access"],
  50005: [403, "Cannot edit a message authored by another user"],
  50006: [400, "Cannot send an empty message"],
  50007: [403, "Cannot send messages to this user"],
  50013: [403, "Missing Permissions"],
  50021: [400, "Cannot execute action on a system message"],
  50024: [400, "Cannot execute action on this channel type"],
  50027: [401, "Invalid Webhook Token"],
  50035: [400, "Invalid Form Body"],
  50083: [400, "Thread is archived"],
  50109: [400, "The request body contains invalid JSON."],
  50240: [400, "You cannot remove this app's Entry Point command in a bulk update operation."],
  50278: [403, "Cannot send messages to this user due to having no mutual guilds"],
  160002: [403, "Cannot reply without permission to read message history"],
  160004: [400, "A thread has already been created for this message"],
  160005: [403, "Thread is locked"],
} as const;

export type ErrorCode = keyof typeof ERRORS;

/** One of Discord's JSON errors. Thrown anywhere under a route, it becomes the reply. */
export class Refusal extends Error {
  readonly status: number;
  readonly body: { code: number; message: string; errors?: unknown };

  constructor(status: number, body: Refusal["body"], detail?: string) {
    super(detail ? `${body.message} (${detail})` : body.message);
    this.status = status;
    this.body = body;
  }
}

/** `detail` is for whoever reads the failing test; the client gets only what Discord would say. */
export function refusal(code: ErrorCode, detail?: string): Refusal {
  const [status, message] = ERRORS[code];
  return new Refusal(status, { code, message }, detail);
}

export function invalidForm(path: PropertyKey[], message: string): Refusal {
  const errors = path.reduceRight<object>((inner, key) => ({ [key]: inner }), {
    _errors: [{ code: "BASE_TYPE_INVALID", message }],
  });
  return new Refusal(400, { code: 50035, message: "Invalid Form Body", errors }, `${path.join(".")}: ${message}`);
}
