export { MAX_TEXT_CHARS, MAX_WHEN_CHARS, MOST } from "./limits.ts";
export type { Schedule } from "./schedule.ts";
export { Schedules } from "./schedules.ts";
export { scheduleTools } from "./tools.ts";
export { subjectOf, timestamp } from "./wording.ts";
