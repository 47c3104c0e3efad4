import { now } from "../../test/support/discord/world/snowflake.ts";
import type { Contender } from "./contenders.ts";
import type { Stage } from "./stage.ts";
import type { Subject } from "./subject.ts";

/** Starts a bot. Gives the milliseconds from its spawn to its Identify, and until it could be asked. */
export async function timeStart(
  stage: Stage,
  contender: Contender,
): Promise<{ bot: Subject; login: number; ready: number }> {
  const { identifies } = stage.rig.discord.gateway;
  const earlier = identifies.length;
  const bot = await stage.start(contender);
  const identify = identifies[earlier];
  if (!identify) throw new Error("The bot is ready, and has not identified.");
  return { bot, login: identify.at - bot.spawnedAt, ready: now() - bot.spawnedAt };
}
