import {
  type APIInteraction,
  ApplicationCommandType,
  InteractionType,
  PermissionFlagsBits as Permission,
} from "discord.js";
import type { Bot } from "../bot.ts";
import type { BotHandle } from "../command.ts";
import { timeOf } from "../ids.ts";
import { type Reader, toPost, withNames } from "../incoming/posts.ts";
import { type Brought, type Route, SURFACE } from "../route.ts";
import { isThread, namesOfMissing, toSpeak } from "../servers/permissions.ts";
import { nameOf } from "../servers/visits.ts";

const MAX_NAMES_LOOKED_UP = 5;
const NEEDED = Permission.EmbedLinks | Permission.AttachFiles | Permission.ReadMessageHistory;

/** What a command may ask of the Discord layer, for one interaction. */
export function handleFor(bot: Bot, data: APIInteraction): BotHandle {
  const channel = data.channel!;
  return {
    readsContent: bot.application.readsContent,

    missingPermissions({ appPermissions }) {
      if (!bot.atlas.peek(data.guild_id)) return [];
      return namesOfMissing(appPermissions, NEEDED | toSpeak(isThread(channel.type)));
    },

    async ask(interaction, visit, { text, agent, file }) {
      const { id, token } = data;
      const reader: Reader = { bot, server: bot.atlas.peek(visit.place.server), asker: visit.asker };
      const brought: Brought = { pointedAt: [], notices: [] };
      if (file) {
        const { name, url, size, contentType } = file;
        const files = [{ id: file.id, name, url, size, mediaType: contentType ?? undefined }];
        brought.own = { id, author: { id: visit.asker.id, name: visit.asker.name }, text: "", files };
      }
      if (data.type === InteractionType.ApplicationCommand && data.data.type === ApplicationCommandType.Message) {
        brought.channel = channel.id;
        const post = toPost(reader, data.data.resolved.messages[data.data.target_id]!);
        brought.pointedAt.push({ label: "selected", post });
      }
      const admission = await bot.conversation.ask({
        id,
        askedAt: timeOf(id),
        visit,
        text: withNames(reader, text, await namesIn(bot, visit.place.server, text)),
        agent,
        private: interaction.ephemeral === true || undefined,
        surface: SURFACE,
        workflow: interaction.isChatInputCommand() ? `Discord /${interaction.commandName}` : "Discord menu",
        route: { channel: channel.id, hook: { id, token }, brought } satisfies Route,
      });
      if (admission.status === "refused") throw admission.refusal;
    },
  };
}

/** Unlike a message, an option does not come with the users that it mentions. */
async function namesIn({ membership }: Bot, server: string | undefined, text: string): Promise<Map<string, string>> {
  if (server === undefined) return new Map();
  const ids = [...new Set(text.match(/(?<=<@!?)\d{17,20}(?=>)/g))].slice(0, MAX_NAMES_LOOKED_UP);
  const members = await Promise.all(ids.map((id) => membership.fetch(server, id).catch(() => undefined)));
  return new Map(members.flatMap((member) => (member ? [[member.user.id, nameOf(member.user, member.nick)]] : [])));
}
