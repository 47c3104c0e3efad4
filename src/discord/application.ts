import { ApplicationFlags, ApplicationIntegrationType, REST, Routes, TeamMemberMembershipState } from "discord.js";
import { z } from "zod";
import { Api, restOptions } from "./api.ts";
import { INVITE_PERMISSIONS } from "./servers/permissions.ts";
import type { DiscordSettings } from "./settings.ts";

export interface Application {
  id: string;
  name: string;
  /** The id of its bot user. */
  botId: string;
  /** Its owner, then the rest of its team. */
  owners: [string, ...string[]];
  /** The Message Content intent is enabled. */
  readsContent: boolean;
  /** Anyone can invite it. */
  isPublic: boolean;
  allowsUserInstalls: boolean;
  /** An Interactions Endpoint URL is set, so no command or button reaches the bot. */
  divertsInteractions: boolean;
}

const user = z.object({ id: z.string() });

const applicationSchema = z.object({
  id: z.string(),
  name: z.string(),
  bot: user.optional(),
  owner: user,
  team: z
    .object({ owner_user_id: z.string(), members: z.array(z.object({ user, membership_state: z.number() })) })
    .nullish(),
  flags: z.number().default(0),
  bot_public: z.boolean().default(false),
  integration_types_config: z.record(z.string(), z.unknown()).nullish(),
  interactions_endpoint_url: z.string().nullish(),
});

const CONTENT_FLAGS = ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;

/** Needs no gateway. An error's message names the cause, and its `status` is 401 for a bad token. */
export async function lookUpApplication(settings: Pick<DiscordSettings, "token" | "apiUrl">): Promise<Application> {
  // The client cannot be made before its intents are known. One call leaves nothing to sweep.
  const rest = new REST({ ...restOptions(settings), handlerSweepInterval: 0, hashSweepInterval: 0 });
  const api = new Api(rest.setToken(settings.token));
  const { data } = applicationSchema.safeParse(await api.get(Routes.currentApplication()));
  if (!data) throw new Error("DISCORD_API_URL does not answer as Discord's API does.");
  const { id, name, bot, owner, team } = data;
  const ownerId = team?.owner_user_id ?? owner.id;
  const members = (team?.members ?? [])
    .filter(({ membership_state }) => membership_state === TeamMemberMembershipState.Accepted.valueOf())
    .map((member) => member.user.id);
  return {
    id,
    name,
    botId: bot?.id ?? id,
    owners: [ownerId, ...members.filter((member) => member !== ownerId)],
    readsContent: (data.flags & CONTENT_FLAGS) !== 0,
    isPublic: data.bot_public,
    allowsUserInstalls: ApplicationIntegrationType.UserInstall in (data.integration_types_config ?? {}),
    divertsInteractions: Boolean(data.interactions_endpoint_url),
  };
}

/** Adds the bot to a server, with the least permissions that it needs. */
export function inviteLink(applicationId: string): string {
  const query = `client_id=${applicationId}&scope=bot+applications.commands&permissions=${INVITE_PERMISSIONS}`;
  return `https://discord.com/oauth2/authorize?${query}&integration_type=0`;
}
