// What the peers share: a discord.js bot that answers mentions, with each channel's history in Keyv.
// They are plain JavaScript, so that they pay for no type stripping at start or in memory: Errand runs built.
import { Client, Events, GatewayIntentBits } from "discord.js";
import { Keyv } from "keyv";

/** In messages, as each library counts them. "Infinity" never trims. */
const WINDOW = Number(process.env.PEER_WINDOW ?? 40);

export const isStreamed = process.env.PEER_STREAM === "true";

/** `answer` takes the history with the question at its end, and gives the answer and the new history. */
export async function serve(answer) {
  // Keyv's default store, in memory: no disk, and so no recovery, budgets or traces.
  const histories = new Keyv();
  const turns = new Map();
  // discord.js keeps its default caches.
  const client = new Client({
    intents: [GatewayIntentBits.Guilds, GatewayIntentBits.GuildMessages, GatewayIntentBits.MessageContent],
    allowedMentions: { parse: [], repliedUser: true },
    rest: { api: process.env.DISCORD_API_URL },
  });

  async function reply(message) {
    const earlier = (await histories.get(message.channelId)) ?? [];
    const said = message.content.replace(`<@${client.user.id}>`, "").trim();
    // The speaker and the time go in the question, so the system prompt stays cacheable.
    const content = `[${message.member.displayName}, ${message.createdAt.toUTCString().slice(0, 22)} UTC] ${said}`;
    const { text, history } = await answer([...earlier, { role: "user", content }]);
    // A streamed answer is sent once it is whole, since editing as it grows would cost more Discord calls.
    await message.reply(text.slice(0, 2000));
    // Saved after the reply, so the member does not wait for it.
    await histories.set(message.channelId, trim(history));
  }

  client.on(Events.MessageCreate, (message) => {
    if (message.author.bot || !message.mentions.has(client.user)) return;
    // Not awaited, so no round trip comes before the model call.
    message.channel.sendTyping().catch(console.error);
    // One question at a time in a channel, or two would overwrite each other's history.
    const turn = (turns.get(message.channelId) ?? Promise.resolve()).then(() => reply(message)).catch(console.error);
    turns.set(message.channelId, turn);
  });
  client.once(Events.ClientReady, () => console.log("The peer is ready."));
  await client.login(process.env.DISCORD_TOKEN);
}

/** The window starts at a question, since servers refuse a tool result without its call. */
function trim(history) {
  const window = history.slice(-WINDOW);
  return window.slice(window.findIndex(({ role }) => role === "user"));
}
