import { log } from "@clack/prompts";
import { inviteLink, lookUpApplication } from "../../discord/application.ts";
import { findingsOn, isRefusal, lookUpFailure, PORTAL } from "../doctor/discord.ts";
import { whileShowing } from "../screen.ts";
import type { EnvValues } from "../settings.ts";
import { askSecret, tell, whatNext } from "./prompts.ts";

const WHERE = `Errand needs a Discord bot of your own:
1. Open ${PORTAL}
2. Choose New Application.
3. On its Bot page, choose Reset Token, and copy the token.`;

/** Gives no token when the owner wants only the playground, and no link when the token could not be checked. */
export async function setUpDiscord(env: EnvValues): Promise<{ token?: string; invite?: string }> {
  const { DISCORD_TOKEN: current, DISCORD_API_URL: apiUrl } = env;
  const message = `The bot's token (Enter ${current ? "keeps the current one" : "to try the playground alone"})`;
  const ask = async (): Promise<string | undefined> => (await askSecret("DISCORD_TOKEN", message)) ?? current;
  log.message(WHERE);

  let token = await ask();
  while (token) {
    const variables = { DISCORD_TOKEN: token };
    let failure: unknown;
    const lookUp = lookUpApplication({ token, apiUrl }).catch((error: unknown) => void (failure = error));
    const application = await whileShowing("Asking Discord", lookUp);
    if (application) {
      const [identity, ...others] = findingsOn(application);
      for (const finding of [identity!, ...others.filter(({ mend }) => mend)]) tell(finding, variables);
      return { token, invite: inviteLink(application.id) };
    }
    tell(lookUpFailure(failure), variables);
    const next = isRefusal(failure) && token !== current ? "change" : await whatNext("Enter another token");
    if (next === "keep") break;
    if (next === "change") token = await ask();
  }
  return { token };
}
