import { z } from "zod";
import { advance } from "../../src/agent/loop.ts";
import { newRunState, runStateSchema } from "../../src/agent/state.ts";
import { tool } from "../../src/agent/tool.ts";

let serial = 0;

/** A string stands for arguments as the model wrote them. */
export function call(name, input: object | string = {}, fields = {}) {
  return { id: `c${++serial}`, name, arguments: typeof input === "string" ? input : JSON.stringify(input), ...fields };
}

/** A reply is a text, a list of calls, `{ text, calls, finish }`, or a function of the request. The last one repeats. */
export function scripted(...replies) {
  const requests: any[] = []; // oxlint-disable-line typescript/no-explicit-any
  return {
    name: "scripted",
    requests,
    async respond(request) {
      const next = replies[Math.min(requests.length, replies.length - 1)];
      requests.push({
        ...request,
        messages: structuredClone(request.messages),
        toolNames: request.tools.map(({ name }) => name),
      });
      const given = typeof next === "function" ? await next(request) : next;
      const reply = typeof given === "string" ? { text: given } : Array.isArray(given) ? { calls: given } : given;
      const { text = "", calls, finish = "stop" } = reply;
      for (const word of text.match(/\S+\s*/g) ?? []) request.stream?.text(word);
      const message = { role: "assistant" as const, text, ...(calls && { calls }) };
      return { message, finish, usage: { input: 10, cached: 4, output: 2 }, model: "scripted" };
    },
  };
}

export const copy = (state) => runStateSchema.parse(JSON.parse(JSON.stringify(state)));

/** Advances a new run, or the state given, and keeps its events and a JSON copy of the state at each save. */
export async function play(agent, model, { state = newRunState([{ role: "user", text: "Hi" }]), ...rest } = {}) {
  const events = [];
  const saves = [];
  const outcome = await advance(agent, state, {
    context: {},
    history: [],
    signal: new AbortController().signal,
    model: (choice) => (typeof choice === "object" ? choice : model),
    emit: (event) => events.push(event),
    save: async () => void saves.push(copy(state)),
    ...rest,
  });
  return { ...outcome, state, events, saves, results: state.frame.messages.filter(({ role }) => role === "tool") };
}

/** A tool that notes each input in `ran`. */
export function counted(name, options = {}) {
  const ran: unknown[] = [];
  const { execute = () => `${name} done`, ...rest } = options as { execute? };
  const made = tool({
    name,
    description: name,
    parameters: z.object({ n: z.number().optional(), note: z.string().optional() }),
    ...rest,
    execute(input, context) {
      ran.push(input);
      return execute(input, context);
    },
  });
  return Object.assign(made, { ran });
}

export const never = () => new Promise(() => {});
