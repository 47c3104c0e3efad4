import { isDeepStrictEqual } from "node:util";
import {
  type APIApplicationCommand,
  ApplicationCommandType,
  InteractionContextType as Context,
  type RESTPostAPIApplicationCommandsJSONBody as Definition,
  ApplicationIntegrationType as Install,
  Routes,
} from "discord.js";
import type { Api } from "./api.ts";
import type { Application } from "./application.ts";

/** What Discord adds to a command by itself. */
const DERIVED = new Set(["id", "application_id", "version", "dm_permission", "default_permission"]);

/** Registers the commands unless Discord has just these already, and tells whether it did. */
export async function registerCommands(
  api: Api,
  application: Application,
  definitions: readonly Definition[],
): Promise<boolean> {
  const route = Routes.applicationCommands(application.id);
  const registered = await api.get<APIApplicationCommand[]>(route, { with_localizations: "true" });
  // Discord refuses an update that leaves out an Activity's entry point.
  const entryPoints = registered.filter(({ type }) => type === ApplicationCommandType.PrimaryEntryPoint);
  const wanted = [...definitions.map((definition) => withReach(definition, application)), ...entryPoints];
  if (isDeepStrictEqual(new Set(wanted.map(essence)), new Set(registered.map(essence)))) return false;
  await api.call("PUT", route, { body: wanted });
  return true;
}

/** A command is offered everywhere unless it says otherwise. The gate decides who is served. */
function withReach(definition: Definition, { allowsUserInstalls }: Application): object {
  const installs = definition.integration_types ?? [Install.GuildInstall, Install.UserInstall];
  const contexts = definition.contexts ?? [Context.Guild, Context.BotDM, Context.PrivateChannel];
  return {
    type: ApplicationCommandType.ChatInput,
    ...definition,
    integration_types: installs.filter((install) => allowsUserInstalls || install !== Install.UserInstall),
    contexts: contexts.filter((context) => allowsUserInstalls || context !== Context.PrivateChannel),
  };
}

/** A definition without its defaults, which Discord fills in or leaves out as it likes. */
function essence(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(essence);
  if (typeof value !== "object" || value === null) return value;
  const isSet = (field: unknown): boolean =>
    typeof field === "number" || (Array.isArray(field) ? field.length > 0 : Boolean(field));
  const fields = Object.entries(value).filter(([name, field]) => !DERIVED.has(name) && isSet(field));
  return Object.fromEntries(fields.map(([name, field]) => [name, essence(field)]));
}
