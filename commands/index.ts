import type { AnyCommand } from "../src/discord/command.ts";
import askErrand from "./ask-errand.ts";
import ask from "./ask.ts";
import calc from "./calc.ts";
import forecast from "./forecast.ts";
import help from "./help.ts";
import type { Kit } from "./kit.ts";
import memory from "./memory.ts";
import privacy from "./privacy.ts";
import remind from "./remind.ts";
import reminders from "./reminders.ts";
import reset from "./reset.ts";
import roll from "./roll.ts";
import settings from "./settings.ts";
import status from "./status.ts";
import stop from "./stop.ts";
import time from "./time.ts";
import usage from "./usage.ts";
import weather from "./weather.ts";

/** In the order that `/help` lists them. */
export const commands: AnyCommand<Kit>[] = [
  ask,
  askErrand,
  stop,
  reset,
  weather,
  forecast,
  time,
  calc,
  roll,
  remind,
  reminders,
  memory,
  usage,
  status,
  settings,
  privacy,
  help,
];
