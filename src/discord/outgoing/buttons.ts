import {
  type APIActionRowComponent,
  type APIButtonComponentWithCustomId,
  type APIMessage,
  ButtonStyle,
  ComponentType,
} from "discord.js";

const STYLES = {
  Stop: ButtonStyle.Secondary,
  Details: ButtonStyle.Secondary,
  Retry: ButtonStyle.Primary,
  Approve: ButtonStyle.Success,
  Deny: ButtonStyle.Danger,
} as const;

/** No command's name can begin with the tilde. */
const CUSTOM_ID = new RegExp(`^~(${Object.keys(STYLES).join("|")}):(\\d+):(.+)$`);

export type Action = keyof typeof STYLES;
export type Row = APIActionRowComponent<APIButtonComponentWithCustomId>;

/** A button on one of a question's messages. All that it needs is in its id, so it outlasts a restart. */
export interface Button {
  action: Action;
  questionId: string;
  round: number;
}

export function buttonRows(actions: readonly Action[], questionId: string, round: number): Row[] {
  const components = actions.map((action): APIButtonComponentWithCustomId => ({
    type: ComponentType.Button,
    style: STYLES[action],
    label: action,
    custom_id: `~${action}:${round}:${questionId}`,
  }));
  return actions.length === 0 ? [] : [{ type: ComponentType.ActionRow, components }];
}

export function parseButton(customId: string): Button | undefined {
  const [, action, round, questionId] = CUSTOM_ID.exec(customId) ?? [];
  return questionId ? { action: action as Action, questionId, round: Number(round) } : undefined;
}

/** The custom id of a message's first button. */
export function firstButtonOf({ components }: Pick<APIMessage, "components">): string | undefined {
  return (components as Row[] | undefined)?.[0]?.components?.[0]?.custom_id;
}
