import type { Schedules } from "../src/conversation/schedules/index.ts";
import type { McpStatus } from "../src/tools/mcp/index.ts";
import type { Shortcuts } from "../src/tools/shortcuts.ts";
import type { Weather } from "../src/tools/weather/index.ts";

/** What commands need besides the conversation. */
export interface Kit {
  weather: Weather;
  shortcuts: Shortcuts;
  schedules: Schedules;
  /** `problem` is the server's own account, for the owner alone. */
  modelHealth(): { ok: boolean; problem?: string };
  mcpStatus(): McpStatus[];
}
