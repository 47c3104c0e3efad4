import type {
  ApplicationCommandOptionChoiceData,
  Attachment,
  AutocompleteInteraction,
  ChatInputCommandInteraction,
  CommandInteraction,
  MessageComponentInteraction,
  MessageContextMenuCommandInteraction,
  RESTPostAPIApplicationCommandsJSONBody,
} from "discord.js";
import type { Conversation } from "../conversation/conversation.ts";
import type { Visit } from "../conversation/visit.ts";

/** What the Discord layer does for commands. */
export interface BotHandle {
  /** Whether the application has the Message Content intent. */
  readonly readsContent: boolean;
  /** The names of the permissions that the bot needs and lacks where this interaction happened. */
  missingPermissions(interaction: CommandInteraction): string[];
  /**
   * Puts a question to the agent, and sees to its reply or its refusal. The file option, or a menu entry's message, is
   * read only once the question is admitted. The question is private if the interaction was deferred privately.
   */
  ask(
    interaction: ChatInputCommandInteraction | MessageContextMenuCommandInteraction,
    visit: Visit,
    question: { text: string; agent?: string; file?: Attachment },
  ): Promise<void>;
}

/** `Kit` is whatever else the commands need, which the Discord layer passes on without looking at it. */
export interface Invocation<Kit, Interaction> {
  interaction: Interaction;
  visit: Visit;
  conversation: Conversation;
  bot: BotHandle;
  kit: Kit;
}

/**
 * A slash command or a menu entry. Before a handler runs, its interaction has been deferred and has passed the gate.
 * A `Refusal` that it throws is shown to the member privately. Any other error is logged, and the member told so.
 */
export interface Command<Kit, Interaction extends CommandInteraction = ChatInputCommandInteraction> {
  data: RESTPostAPIApplicationCommandsJSONBody;
  /** Whether only the member sees the response. Discord fixes this when the interaction is deferred. */
  isPrivate?: boolean | ((interaction: ChatInputCommandInteraction) => boolean);
  /** Runs even for a member whom the bot does not serve. Only for telling them why, and for their own data. */
  openToAll?: boolean;
  /** Its handler only calls `bot.ask`, so it may run while the deferral is still on its way. */
  onlyAsks?: boolean;
  execute(invocation: Invocation<Kit, Interaction>): Promise<void>;
  /** At most 25 choices are sent, each cut to Discord's lengths. An error or a slow answer gives none. */
  autocomplete?(
    invocation: Invocation<Kit, AutocompleteInteraction>,
  ): ApplicationCommandOptionChoiceData[] | Promise<ApplicationCommandOptionChoiceData[]>;
  /** Handles a button or a select menu whose custom id is `<command name>:<argument>`, after `deferUpdate`. */
  press?(invocation: Invocation<Kit, MessageComponentInteraction>, argument: string): Promise<void>;
}

export type AnyCommand<Kit> = Command<Kit> | Command<Kit, MessageContextMenuCommandInteraction>;
