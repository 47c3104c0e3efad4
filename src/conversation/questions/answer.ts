import type { RunContext } from "../../agent/context.ts";
import type { RunEvent } from "../../agent/events.ts";
import { advance } from "../../agent/loop.ts";
import { type Model, ModelError } from "../../agent/model.ts";
import type { Outcome, RunEnvironment } from "../../agent/scope.ts";
import { SpanRecorder } from "../../agent/trace.ts";
import { withCallsClosed } from "../../agent/transcript.ts";
import { estimateMessages } from "../../agent/usage.ts";
import { mayUse } from "../access.ts";
import type { Settings } from "../channel-settings.ts";
import { type Fact, preferencesOf } from "../facts.ts";
import { NO_HISTORY } from "../history/record.ts";
import { windowOf } from "../history/window.ts";
import { findAgent, type Services } from "../services.ts";
import type { Visit } from "../visit.ts";
import type { Job } from "./job.ts";
import { prepareRun, speech } from "./prompt.ts";

/** While a summary is on its way the model reads past the limit, rather than lose its prompt cache twice. */
const WINDOW_SLACK = 1.5;

/** What a member's visit tells a tool, whether a model or a command calls it. */
export async function surroundings(
  services: Services,
  { asker, place }: Visit,
): Promise<{ context: RunContext; settings: Settings; facts: Fact[] }> {
  const scope = { asker: { id: asker.id, name: asker.name }, serverId: place.server, channelId: place.channel };
  const [settings, facts] = await Promise.all([services.settings.inForce(place), services.facts.list(scope)]);
  return { context: { ...scope, place, units: settings.units, ...preferencesOf(facts) }, settings, facts };
}

/** An agent's own model, else the channel's if the owner still lists it, else the default; on the visit's account. */
export function modelFor(services: Services, visit: Visit, settings: Settings, choice?: string | Model): Model {
  const chosen = choice ?? services.policy.modelChoices.find((name) => name === settings.model);
  return services.meter.wrap(typeof chosen === "object" ? chosen : services.model(chosen), visit);
}

/** Runs the agent from the job's last completed step, and from the start whenever the question is edited. */
export async function answer(services: Services, job: Job, onEvent: (event: RunEvent) => void): Promise<Outcome> {
  for (;;) {
    job.signal.throwIfAborted();
    if (job.saved.edited) takeEdit(services, job);
    const { signal } = (job.attempt = new AbortController());
    try {
      const outcome = await attempt(services, job, signal, onEvent);
      signal.throwIfAborted();
      return outcome;
    } catch (error) {
      if (job.signal.aborted || !signal.aborted) throw error;
    } finally {
      job.attempt = undefined;
    }
  }
}

/** A run that has changed something is told of the edit, since starting over could do that thing twice. */
function takeEdit({ redact }: Services, { saved }: Job): void {
  const { run, question } = saved;
  saved.edited = undefined;
  if (!run?.state.hasActed) {
    saved.run = undefined;
    return;
  }
  const { frame } = run.state;
  const text = redact(speech(question.visit.asker.name, Date.now(), `I edited my message to: ${question.text}`));
  frame.messages = [...withCallsClosed(frame.messages, "Interrupted."), { role: "user", text }];
  frame.nested = {};
}

async function attempt(
  services: Services,
  job: Job,
  signal: AbortSignal,
  onEvent: (event: RunEvent) => void,
): Promise<Outcome> {
  const { question, saved } = job;
  const { visit } = question;
  const { channel } = visit.place;
  const [stored, { context, settings, facts }] = await Promise.all([
    services.histories.read(channel),
    surroundings(services, visit),
  ]);
  const history = visit.seesHistory
    ? { ...stored, exchanges: stored.exchanges.filter(({ id }) => id !== question.id) }
    : { ...NO_HISTORY, clearedAt: Date.now() };
  const agent = findAgent(services, saved.run?.agent ?? question.agent ?? settings.agent) ?? services.agents[0];
  const run = (saved.run ??= await prepareRun(services, job, { agent: agent.name, history, facts }, signal));

  const recorder = new SpanRecorder(run.spans);
  // Instructions that are another agent's, or made for this asker, have no place in the channel's summary.
  const suitsSummary = agent === services.agents[0] && typeof agent.options.instructions !== "function";
  const notingOpening = (model: Model): Model => ({
    name: model.name,
    respond: (request) => {
      job.opening = { instructions: request.instructions, tools: request.tools };
      return model.respond(request);
    },
  });
  const anyMember = { ...visit.asker, owner: false, roles: [] };
  const limitedTools = new Set<string>();
  const environment: Omit<RunEnvironment, "history"> = {
    context: { ...context, isPrivate: question.private, isScheduled: question.scheduled },
    signal,
    stream: job.surface.streams,
    instructions: settings.instructions && services.redact(settings.instructions),
    redact: services.redact,
    model: (choice) => {
      const model = modelFor(services, visit, settings, choice);
      return suitsSummary && run.state.frame.turns === 0 ? notingOpening(model) : model;
    },
    allows: (tool) => {
      const isAllowed = mayUse(services.policy, visit.asker, tool);
      if (isAllowed && !mayUse(services.policy, anyMember, tool)) limitedTools.add(tool.name);
      return isAllowed;
    },
    save: () => job.save(),
    saveSoon: () => job.saveSoon((err) => services.log.error({ err }, "A run's progress could not be saved.")),
    emit: (event) => {
      if (signal.aborted) return;
      if (event.type === "tool_started" && limitedTools.has(event.call.name)) run.usedLimitedTool = true;
      recorder.record(event);
      onEvent(event);
    },
  };

  let room = services.summaries.limitOf(channel) * WINDOW_SLACK;
  let wasHistoryTooLong = false;
  for (;;) {
    const messages = windowOf(history, room);
    try {
      const outcome = await advance(agent, run.state, { ...environment, history: messages });
      recorder.close(false);
      if (wasHistoryTooLong)
        services.summaries.learnLimit(channel, estimateMessages([...messages, ...run.state.frame.messages]));
      return outcome;
    } catch (error) {
      recorder.close(true);
      if (!(error instanceof ModelError) || error.kind !== "context_overflow" || messages.length === 0) throw error;
      // An oversized question says nothing of how much history the others can have.
      wasHistoryTooLong ||= estimateMessages(messages) > estimateMessages(run.state.frame.messages);
      room = estimateMessages(messages) / 2;
    }
  }
}
