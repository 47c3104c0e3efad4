import { messageOf } from "../../agent/text.ts";
import { type Application, inviteLink, lookUpApplication } from "../../discord/application.ts";
import type { DiscordSettings } from "../../discord/settings.ts";
import { failed, type Finding, passed } from "./finding.ts";

export const PORTAL = "https://discord.com/developers/applications";

export async function checkDiscord(settings: DiscordSettings | undefined): Promise<Finding[]> {
  if (!settings)
    return [
      { level: "warn", text: "DISCORD_TOKEN is not set, so only the playground runs.", mend: "Run `errand setup`." },
    ];
  try {
    const application = await lookUpApplication(settings);
    const invite: Finding = { level: "info", text: `To invite it to a server:\n${inviteLink(application.id)}` };
    return [...findingsOn(application), invite];
  } catch (error) {
    return [lookUpFailure(error)];
  }
}

export function isRefusal(error: unknown): boolean {
  return (error as { status?: number }).status === 401;
}

export function lookUpFailure(error: unknown): Finding {
  if (!isRefusal(error))
    return failed(messageOf(error), "Check this machine's network, and DISCORD_API_URL if it is set.");
  return failed(
    "Discord refused the token.",
    `DISCORD_TOKEN comes from Bot > Reset Token, at ${PORTAL}\nThe client secret and the public key will not do.`,
  );
}

export function findingsOn({ id, name, readsContent, divertsInteractions }: Application): Finding[] {
  const intent: Finding = readsContent
    ? passed("The Message Content intent is on.")
    : {
        level: "info",
        text: "The Message Content intent is off. Mentions, DMs and commands work.",
        mend: `To let it read other messages too, turn that on at\n${PORTAL}/${id}/bot`,
      };
  const commands = divertsInteractions
    ? failed(
        "An Interactions Endpoint URL is set, so no command or button reaches the bot.",
        `Empty that field, and save, at\n${PORTAL}/${id}/information`,
      )
    : passed("No Interactions Endpoint URL takes its commands.");
  return [passed(`The token belongs to ${name}.`), intent, commands];
}
