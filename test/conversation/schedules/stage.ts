import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import "chrono-node/en";
import "temporal-polyfill";
import { Agent } from "../../../src/agent/agent.ts";
import type { Model, ModelRequest } from "../../../src/agent/model.ts";
import { Conversation } from "../../../src/conversation/conversation.ts";
import { conversationEnvSchema, type Identity, policyOf, rulesSchema } from "../../../src/conversation/options.ts";
import type { Courier, Note } from "../../../src/conversation/schedules/courier.ts";
import { Schedules, scheduleTools } from "../../../src/conversation/schedules/index.ts";
import type { Place, Visit } from "../../../src/conversation/visit.ts";
import { openStore, type Store } from "../../../src/store/index.ts";
import { resolveZone } from "../../../src/tools/time.ts";

export const START = Date.parse("2027-03-10T15:00Z");
export const MEMBER = "100000000000000001";
export const PLACE: Place = { kind: "channel", channel: "general", server: "north" };
const LEEDS = { label: "Leeds", timeZone: "Europe/London", latitude: 53.8, longitude: -1.5 };

function visitOf(id: string, place: Place): Visit {
  const asker = { id, name: "Member A", roles: [], owner: false, admin: false, manager: false, moderator: false };
  return { asker, place, hosted: true, seesHistory: true };
}

/** Lets the store's real I/O finish, which the fake clock does not drive. */
async function settle() {
  for (let turn = 0; turn < 30; turn++) await new Promise(setImmediate);
}

/** Real schedules, conversation and SQLite on a fake clock. Discord, the model and the weather are in memory. */
export async function openStage() {
  vi.useFakeTimers({ now: START, toFake: ["Date", "setTimeout", "clearTimeout", "setInterval", "clearInterval"] });
  const dir = mkdtempSync(join(tmpdir(), "errand-schedules-"));
  const store = await openStore({ url: `sqlite://${dir}/errand.sqlite` });
  const running = new Set<() => Promise<void>>();
  onTestFinished(async () => {
    for (const stop of running) await stop();
    await store.close();
    vi.useRealTimers();
    rmSync(dir, { recursive: true });
  });

  const stage = {
    /** What members saw. As with Discord long after a send, a copy is noticed only by a sender that looks for one. */
    posts: [] as Note[],
    answers: [] as { id: string; lead: unknown; text: string }[],
    requests: [] as ModelRequest[],
    logs: [] as string[],
    gone: new Set<string>(),
    spells: [] as { startsAt: number; endsAt: number; description: string }[],
    checks: [] as number[],
    /** Called on either side of each write and each outgoing call. What it throws, the call throws. */
    onStep: (_step: string) => {},
    calls: [] as { id: string; name: string; arguments: string }[],

    /** Jumps to a time, in steps short enough for every timer to see it. */
    async goTo(at: number) {
      vi.setSystemTime(at - 30_000);
      await stage.wait(30_000);
    },
    async wait(ms: number) {
      for (let left = ms; left > 0; left -= 5000) {
        await settle();
        await vi.advanceTimersByTimeAsync(Math.min(left, 5000));
      }
      await settle();
    },

    async start({ env = {}, identity = { name: "all", owns: () => true } as Identity } = {}) {
      const write = (_, message) => void stage.logs.push(message);
      const log = { debug: write, info: write, warn: write, error: write };
      const locate = async (town) => (town === "Leeds" ? LEEDS : Promise.reject(new Error("No such place.")));
      const weather = {
        locate: (where) => resolveZone(where, locate),
        findSpells: async ({ place, units }) => {
          stage.onStep("forecast");
          const unit = units === "imperial" ? "°F" : "°C";
          stage.checks.push(Date.now());
          const credits = [{ text: "Weather data", url: "https://example.com" }];
          return {
            place: typeof place === "string" ? await locate(place) : place,
            spells: stage.spells,
            credits,
            unit,
          };
        },
      };
      const schedules = new Schedules({ store: watched(store), log, weather });
      const conversation = await Conversation.open({
        store,
        identity,
        log,
        redact: (text) => text.replaceAll("hunter2", "[secret]"),
        policy: policyOf(conversationEnvSchema.parse(env), rulesSchema.parse({})),
        model: () => model,
        agents: () => [new Agent({ name: "Errand", instructions: "Help.", tools: scheduleTools(schedules) })],
      });
      conversation.services.privacy.include(schedules);
      await conversation.attach({
        name: "stage",
        owns: ({ server }) => identity.owns(server),
        deliver: async ({ question: { id, route } }, { text }) => [
          String(stage.answers.push({ id, lead: route, text })),
        ],
      });
      await schedules.start(conversation, courier);
      await settle();

      const stop = async () => {
        running.delete(stop);
        await Promise.all([schedules.close(), conversation.close()]);
      };
      running.add(stop);
      const context = async (member = MEMBER, place = PLACE) => ({
        ...(await conversation.contextOf(visitOf(member, place))),
        timeZone: "America/New_York",
      });
      const set = async (when, text, { member = MEMBER, place = PLACE, isPrompt = false } = {}) =>
        schedules.set(await context(member, place), { when, text, isPrompt });
      const list = (member = MEMBER, place = PLACE) => schedules.list({ member, place });
      return { schedules, privacy: conversation.services.privacy, context, set, list, stop };
    },
  };

  const model: Model = {
    name: "scripted",
    async respond(request) {
      stage.requests.push({ ...request, messages: [...request.messages] });
      const message = { role: "assistant", text: "Sunny.", calls: stage.calls.splice(0) } as const;
      return { message, finish: "stop", usage: { input: 50_000, cached: 0, output: 10 }, model: "scripted" };
    },
  };

  const courier: Courier = {
    async visitOf(member, place) {
      stage.onStep("visit");
      return stage.gone.has(member) ? undefined : visitOf(member, place);
    },
    async post(note) {
      stage.onStep("before post");
      const isCopy = ({ text }) => text === note.text;
      if (!note.maybeSent || !stage.posts.some(isCopy)) stage.posts.push(note);
      stage.onStep("after post");
    },
    question: ({ lead, ...prompt }) => ({
      ...prompt,
      askedAt: Date.now(),
      surface: "stage",
      workflow: "Scheduled prompt",
      route: lead,
    }),
  };

  function watched(real: Store): Store {
    return {
      ...real,
      table(spec) {
        const table = real.table(spec);
        return {
          get: (key) => table.get(key),
          entries: (skip) => (stage.onStep("scan"), table.entries(skip)),
          async update(key, change) {
            stage.onStep("before write");
            const result = await table.update(key, change);
            stage.onStep("after write");
            return result;
          },
        } as typeof table;
      },
    };
  }

  return stage;
}
