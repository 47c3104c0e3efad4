/**
 * What tools, guardrails and instructions know about a run. The bot fills it in from the member who asks.
 * Add fields of your own with `declare module "errand-bot" { interface RunContext { … } }`.
 */
export interface RunContext {
  asker?: { id: string; name: string };
  /** Absent in a direct message. */
  serverId?: string;
  channelId?: string;
  /** The asker's own choice, else the channel's. When absent, tools go by the place asked about. */
  units?: "metric" | "imperial";
  /** The asker's IANA time zone. */
  timeZone?: string;
  /** The asker's home town, for a question that names no place. */
  home?: string;
}
