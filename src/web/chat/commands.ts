import { randomUUID } from "node:crypto";
import { preciseNow } from "../../agent/clock.ts";
import type { Report, Shortcut } from "../../agent/shortcut.ts";
import { messageOf } from "../../agent/text.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import { Refusal } from "../../conversation/gate.ts";
import type { Chat } from "./chat.ts";
import { newTurn, type ShownReport } from "./turn.ts";

/** A path such as "/etc/hosts" is a question. */
const COMMAND = /^\/([a-z]*)(?:\s+(.*))?$/is;

export type CommandHelp = Pick<Shortcut, "name" | "usage" | "description">;

/** What can be typed with a slash, and needs no model. */
export class Commands {
  readonly list: CommandHelp[];
  readonly #conversation: Conversation;
  readonly #chat: Chat;
  readonly #shortcuts: readonly Shortcut[];

  constructor(conversation: Conversation, chat: Chat, shortcuts: readonly Shortcut[]) {
    this.#conversation = conversation;
    this.#chat = chat;
    this.#shortcuts = shortcuts;
    this.list = [
      ...shortcuts.map(({ name, usage, description }) => ({ name, usage, description })),
      { name: "reset", usage: "", description: "Make the agent forget this chat" },
      { name: "help", usage: "", description: "List the commands" },
    ];
  }

  /** Gives the id of the command's turn, or `undefined` for a text that is no command. */
  async run(typed: string): Promise<string | undefined> {
    const text = this.#conversation.services.redact(typed);
    const [, name, rest = ""] = COMMAND.exec(text) ?? [];
    if (name === undefined) return undefined;
    const turn = newTurn({ id: randomUUID(), askedAt: preciseNow(), text });
    const { summary, ...report } = await this.#report(name.toLowerCase(), rest);
    if (summary) await this.#conversation.note(this.#chat.visit, { id: turn.id, command: text, result: summary });
    await this.#chat.transcript.keep({ ...turn, report });
    return turn.id;
  }

  async #report(name: string, rest: string): Promise<ShownReport & Partial<Pick<Report, "summary">>> {
    const { visit } = this.#chat;
    if (name === "reset") {
      await this.#conversation.reset(visit);
      return { title: "", text: "The agent has forgotten everything above.", fields: [], credits: [] };
    }
    if (name === "help") {
      const fields = this.list.map((one) => ({ name: `/${one.name} ${one.usage}`.trim(), value: one.description }));
      return { title: "Commands", text: "These use no model. Anything else goes to the agent.", fields, credits: [] };
    }

    const shortcut = this.#shortcuts.find((one) => one.name === name);
    if (!shortcut) {
      const names = this.list.map((one) => `/${one.name}`).join(", ");
      throw new Refusal("invalid", `There is no such command. Choose from: ${names}.`);
    }
    const context = await this.#conversation.contextOf(visit);
    try {
      return await shortcut.run(rest, context);
    } catch (error) {
      throw new Refusal("invalid", messageOf(error));
    }
  }
}
