import {
  type APIActionRowComponent,
  type APIButtonComponentWithCustomId as Button,
  ButtonStyle,
  type APIComponentInMessageActionRow as Component,
  ComponentType,
} from "discord.js";

export function row(...components: Component[]): APIActionRowComponent<Component> {
  return { type: ComponentType.ActionRow, components };
}

/** `id` is `<command name>:<argument>`, which takes a press to that command. */
export function button(id: string, label: string, style: Button["style"] = ButtonStyle.Secondary): Button {
  return { type: ComponentType.Button, custom_id: id, label, style };
}
