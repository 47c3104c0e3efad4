import { z } from "zod";
import { invalidForm, refusal } from "../refusal.ts";
import { Callback, type Interaction, InteractionType } from "../world/interaction.ts";
import { type Component, Flag, Message, type MessageFields, MessageType } from "../world/message.ts";
import { now } from "../world/snowflake.ts";
import { choices } from "./command-rules.ts";
import { parseForm } from "./form.ts";
import { modal, numberComponents, readMessage } from "./message-rules.ts";
import { show } from "./messages.ts";
import type { Call, Routes } from "./route.ts";

/** These take the interaction's token in the path, and no bot token. */
export const interactionRoutes: Routes = {
  "POST /interactions/:interaction/:token/callback": (call) => {
    const { world, params, body } = call;
    const interaction = world.interactions.get(params.token!);
    if (!interaction || interaction.id !== params.interaction) throw refusal(10062);
    if (interaction.callback) throw refusal(40060);
    const afterMs = now() - interaction.at;
    if (afterMs > world.settings.acknowledgeWithinMs || interaction.expired) {
      throw refusal(10062, `acknowledged after ${Math.round(afterMs)} ms`);
    }
    const { type } = parseForm(z.object({ type: z.literal(callbacksFor(interaction)) }), body);
    interaction.callback = { type, data: respond(call, interaction, type), afterMs };
    world.waiting.changed(interaction);
    if (call.query.with_response !== "true") return undefined;
    const { id, original } = interaction;
    const shown = type === Callback.message || type === Callback.update;
    return {
      interaction: {
        id,
        type: interaction.type,
        response_message_id: original?.id,
        response_message_loading: original?.loading,
        response_message_ephemeral: original?.ephemeral,
      },
      resource: shown ? { type, message: show(call, original!) } : undefined,
    };
  },

  "POST /webhooks/:application/:token": (call) => {
    const interaction = webhookOf(call);
    const { original } = interaction;
    // Straight after a defer, a follow-up takes the loading message's place, and its visibility.
    if (original?.loading && !original.deleted) return show(call, edit(call, interaction, original, call.body));
    if (interaction.userInstallOnly && interaction.followUps >= 5) throw refusal(40094);
    const message = create(call, interaction, call.body);
    interaction.followUps++;
    return show(call, message);
  },

  "GET /webhooks/:application/:token/messages/:message": (call) => show(call, webhookMessage(call)),

  "PATCH /webhooks/:application/:token/messages/:message": (call) => {
    return show(call, edit(call, webhookOf(call), webhookMessage(call), call.body));
  },

  "DELETE /webhooks/:application/:token/messages/:message": (call) => webhookMessage(call).delete(),
};

function callbacksFor({ type, source }: Interaction): number[] {
  if (type === InteractionType.autocomplete) return [Callback.choices];
  return [
    Callback.message,
    Callback.defer,
    ...(source ? [Callback.deferUpdate, Callback.update] : []),
    ...(type === InteractionType.modal ? [] : [Callback.modal]),
  ];
}

/** Carries out a first response, and returns its data as accepted. */
function respond(call: Call, interaction: Interaction, type: number): unknown {
  const { data } = call.body;
  switch (type) {
    case Callback.choices:
      return parseForm(z.object({ choices }), data);
    case Callback.modal: {
      const form = parseForm(modal, data);
      numberComponents(form.components as Component[]);
      return form;
    }
    case Callback.defer: {
      const flags = data?.flags ?? 0;
      if (flags & ~Flag.ephemeral) throw invalidForm(["data", "flags"], "A defer takes only the ephemeral flag.");
      interaction.original = publish(call, interaction, { flags: Flag.loading }, flags !== 0);
      break;
    }
    case Callback.message:
      interaction.original = create(call, interaction, data);
      break;
    case Callback.update:
      interaction.original = edit(call, interaction, interaction.source!, data);
      break;
    default:
      interaction.original = interaction.source;
  }
  return data;
}

function create(call: Call, interaction: Interaction, body: unknown): Message {
  const { contents, allowedMentions, ephemeral } = readMessage(call.world, body, call.files);
  return publish(call, interaction, { ...contents, allowedMentions }, ephemeral);
}

function publish({ world }: Call, interaction: Interaction, fields: MessageFields, ephemeral: boolean): Message {
  const { channel, user, type, data } = interaction;
  if (channel.deleted) throw refusal(10003);
  const hidden = ephemeral || (interaction.userInstallOnly && !channel.can(user, "UseExternalApps"));
  if (!hidden && channel.locked && channel.archived) throw refusal(160005);
  const commandType = data.target_id ? MessageType.menuCommand : MessageType.command;
  return new Message(world, channel, world.bot, {
    ...fields,
    type: type === InteractionType.command ? commandType : MessageType.plain,
    flags: (fields.flags ?? 0) | (hidden ? Flag.ephemeral : 0),
    webhookId: world.bot.id,
    interaction,
  }).publish();
}

function edit(call: Call, interaction: Interaction, message: Message, body: unknown): Message {
  if (message.deleted) throw refusal(10008);
  if (message.channel.deleted) throw refusal(10003);
  if (message.channel.archived && !message.ephemeral) throw refusal(50083);
  const { contents, allowedMentions } = readMessage(call.world, body, call.files, message);
  message.edit(contents, allowedMentions ?? { parse: ["users"] });
  if (message === interaction.source) interaction.updatedSource = true;
  call.world.waiting.changed(interaction);
  return message;
}

function webhookOf({ world, params }: Call): Interaction {
  const interaction = world.interactions.get(params.token!);
  if (!interaction || interaction.expired) throw refusal(50027);
  if (params.application !== world.bot.id || !interaction.callback) throw refusal(10015, "not acknowledged");
  return interaction;
}

function webhookMessage(call: Call): Message {
  const { original, messages } = webhookOf(call);
  const wanted = call.params.message;
  const message = wanted === "@original" ? original : [original, ...messages].find((own) => own?.id === wanted);
  if (!message || message.deleted) throw refusal(10008);
  if (message.channel.deleted) throw refusal(10003);
  return message;
}
