import { channelPayload, filePayload, memberPayload, messagePayload, rolePayload, userPayload } from "../payloads.ts";
import { type Command, type CommandOption, OptionType } from "../rest/command-rules.ts";
import type { FileInput } from "./cdn.ts";
import { Channel, ChannelType } from "./channel.ts";
import { Callback, Interaction, InteractionType } from "./interaction.ts";
import { type Component, flatten, type Message } from "./message.ts";
import { channelPermissions, has } from "./permissions.ts";
import type { Role } from "./server.ts";
import type { User } from "./user.ts";
import type { Json, World } from "./world.ts";

type OptionValue = string | number | boolean | User | Role | Channel | FileInput;
export type CommandOptions = Record<string, OptionValue | undefined>;

export interface Override {
  /** Passes a command's default permissions, as a server's admins can allow; or clicks a button since removed. */
  force?: boolean;
}

export function invokeCommand(
  world: World,
  user: User,
  channel: Channel,
  fullName: string,
  values: CommandOptions,
  { force, focused }: Override & { focused?: string },
): Interaction {
  const [name = "", ...path] = fullName.replace(/^\//, "").split(" ");
  const command = findCommand(world, user, channel, name, 1, force);
  const resolved: Json = {};

  const build = (declared: CommandOption[] = [], [next, ...rest]: string[]): object[] => {
    const branches = declared.filter(({ type }) => type <= OptionType.group);
    if (next !== undefined || branches.length > 0) {
      const branch = branches.find((option) => option.name === next);
      if (!branch) throw new Error(`/${fullName}: the subcommands are ${names(branches)}`);
      return [{ type: branch.type, name: next, options: build(branch.options, rest) }];
    }
    const missing = declared.find((option) => option.required && values[option.name] === undefined);
    if (missing && !focused) throw new Error(`/${fullName} needs its option "${missing.name}"`);
    return Object.entries(values).flatMap(([key, value]) => {
      if (value === undefined) return [];
      const option = declared.find((candidate) => candidate.name === key);
      if (!option) throw new Error(`/${fullName} has no option "${key}", only ${names(declared)}`);
      const given = { type: option.type, name: key };
      if (key !== focused) return { ...given, value: optionValue(world, user, channel, option, value, resolved) };
      if (!option.autocomplete) throw new Error(`/${fullName} has no autocomplete for "${key}"`);
      return { ...given, value, focused: true };
    });
  };

  const data = { ...commandData(command), options: build(command.options, path), resolved };
  const type = focused ? InteractionType.autocomplete : InteractionType.command;
  return new Interaction(world, { type, user, channel, data, installs: command.integration_types });
}

export function invokeMenu(world: World, user: User, target: Message, name: string): Interaction {
  const { channel } = target;
  const command = findCommand(world, user, channel, name, 3);
  const resolved = { messages: { [target.id]: messagePayload(world, target, world.contentEnabled, true) } };
  const data = { ...commandData(command), target_id: target.id, resolved };
  const installs = command.integration_types;
  return new Interaction(world, { type: InteractionType.command, user, channel, data, installs });
}

export function invokeComponent(
  world: World,
  user: User,
  source: Message,
  { name, values, force }: Override & { name?: string | RegExp; values?: string[] },
): Interaction {
  const { channel } = source;
  if ((source.visibleTo ?? user) !== user || !channel.can(user, "ViewChannel") || (source.deleted && !force)) {
    throw new Error(`${user.name} cannot see that message`);
  }
  const usable = [source, ...(force ? source.earlier : [])]
    .flatMap(({ components }) => flatten(components))
    .filter(({ type, custom_id, disabled }) => custom_id && !disabled && (type === 2) === !values);
  const isNamed = (text = "") => (name instanceof RegExp ? text.search(name) >= 0 : text === name);
  const component = usable.find(({ label, custom_id }) => name === undefined || isNamed(label) || isNamed(custom_id));
  if (!component) {
    const offered = usable.map(({ label, custom_id }) => label ?? custom_id).join(", ") || "none";
    throw new Error(`The message has no usable ${values ? "menu" : "button"} ${name ?? ""}; it has: ${offered}`);
  }
  const { type, id, custom_id } = component;
  const data = { component_type: type, id, custom_id, values: values && pick(component, values) };
  return new Interaction(world, { type: InteractionType.component, user, channel, data, source });
}

export function submitModal(
  world: World,
  user: User,
  opener: Interaction,
  fields: Record<string, string | string[]>,
): Interaction {
  if (opener.callback?.type !== Callback.modal || opener.user !== user) throw new Error(`${user.name} sees no modal`);
  const unused = new Set(Object.keys(fields));
  const fill = (field: Component, outerLabel?: string): object => {
    const { type, id, custom_id, label = outerLabel, components, component } = field;
    if (components) return { type, id, components: components.map((inner) => fill(inner)) };
    if (component) return { type, id, component: fill(component, label) };
    if (!custom_id) return { type, id };
    const key = [custom_id, label].find((name) => name !== undefined && unused.delete(name));
    const given = key === undefined ? [] : [fields[key]!].flat();
    return type === 4 ? { type, id, custom_id, value: given[0] ?? "" } : { type, id, custom_id, values: given };
  };
  const modal: { custom_id: string; components: Component[] } = opener.callback.data;
  const data = { custom_id: modal.custom_id, components: modal.components.map((field) => fill(field)) };
  if (unused.size > 0) throw new Error(`The modal has no field ${[...unused].join(", ")}`);
  const { channel, source } = opener;
  return new Interaction(world, { type: InteractionType.modal, user, channel, data, source, opener });
}

function findCommand(world: World, user: User, channel: Channel, name: string, type: number, force = false): Command {
  const registered = [...(channel.server?.commands ?? []), ...world.commands].filter((c) => c.type === type);
  const command = registered.find((candidate) => candidate.name === name);
  if (!command) throw new Error(`"${name}" is not among the registered commands: ${names(registered)}`);
  const context = channel.server ? 0 : channel.type === ChannelType.dm ? 1 : 2;
  if (command.contexts && !command.contexts.includes(context)) throw new Error(`"${name}" is not offered here`);
  if (channel.deleted || channel.archived) throw new Error(`#${channel.name} is deleted or archived`);
  if (!channel.can(user, "UseApplicationCommands")) throw new Error(`${user.name} may not use commands here`);
  if (channel.server && command.default_member_permissions !== null && !force) {
    const [needed, granted] = [BigInt(command.default_member_permissions), channelPermissions(channel, user)];
    if (!has(granted, "Administrator") && (needed === 0n || (granted & needed) !== needed)) {
      throw new Error(`Discord hides "${name}" from ${user.name}; pass { force: true } for an admin's override`);
    }
  }
  return command;
}

function optionValue(world: World, user: User, at: Channel, option: CommandOption, value: Json, resolved: Json): Json {
  const ensure = (fits: boolean) => {
    if (!fits) throw new Error(`Discord's client would not take ${JSON.stringify(value)} for "${option.name}"`);
  };
  const resolve = (kind: string, id: string, payload: object) => {
    (resolved[kind] ??= {})[id] = payload;
    return id;
  };
  ensure(option.choices?.some((choice) => choice.value === value) ?? true);
  switch (option.type) {
    case OptionType.string: {
      const length = typeof value === "string" ? Array.from(value).length : -1;
      ensure(length >= (option.min_length ?? 1) && length <= (option.max_length ?? 6000));
      return value;
    }
    case OptionType.integer:
    case OptionType.number:
      ensure(option.type === OptionType.integer ? Number.isSafeInteger(value) : Number.isFinite(value));
      ensure(value >= (option.min_value ?? -Infinity) && value <= (option.max_value ?? Infinity));
      return value;
    case OptionType.boolean:
      ensure(typeof value === "boolean");
      return value;
    case OptionType.channel: {
      ensure(value instanceof Channel && (option.channel_types?.includes(value.type) ?? true));
      const permissions = String(channelPermissions(value, user));
      return resolve("channels", value.id, { ...channelPayload(world, value), permissions });
    }
    case OptionType.attachment: {
      ensure(value.data !== undefined);
      const file = world.cdn.store(value);
      return resolve("attachments", file.id, { ...filePayload(world, file, at), ephemeral: true });
    }
    default: {
      const isRole = at.server?.roles.includes(value) ?? false;
      ensure(isRole ? option.type !== OptionType.user : option.type !== OptionType.role && world.users.has(value.id));
      if (isRole) return resolve("roles", value.id, rolePayload(world, at.server!, value));
      if (at.server?.members.has(value)) {
        const permissions = String(channelPermissions(at, value));
        resolve("members", value.id, { ...memberPayload(at.server, value), user: undefined, permissions });
      }
      return resolve("users", value.id, userPayload(value));
    }
  }
}

function pick({ options, min_values = 1, max_values = 1 }: Component, wanted: string[]): string[] {
  if (wanted.length < min_values || wanted.length > max_values) {
    throw new Error(`The menu takes ${min_values} to ${max_values} values`);
  }
  return wanted.map((name) => {
    const value = options ? options.find((option) => option.value === name || option.label === name)?.value : name;
    if (value === undefined) throw new Error(`The menu has no option "${name}"`);
    return value;
  });
}

function commandData({ id, name, type, guild_id }: Command): object {
  return { id, name, type, guild_id };
}

function names(list: { name: string }[]): string {
  return list.map(({ name }) => name).join(", ") || "(none)";
}
