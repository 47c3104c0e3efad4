import type { Conversation } from "../conversation.ts";
import { Refusal } from "../gate.ts";
import { DAY } from "../../agent/durations.ts";
import type { Visit } from "../visit.ts";
import type { Book } from "./book.ts";
import type { Courier } from "./courier.ts";
import type { Firing, Schedule, Timed } from "./schedule.ts";
import { type FindSpells, nextCheck, sift } from "./watch.ts";
import { nextTime } from "./when/index.ts";
import { alertText, leadLine, refusalText, reminderText } from "./wording.ts";

/** Rights are often lost only for a while. A schedule that has been shut out for this long is removed. */
const SHUT_OUT_MS = 7 * DAY;

export interface FiringParts {
  book: Book;
  conversation: Pick<Conversation, "ask"> & { services: Pick<Conversation["services"], "gate" | "log" | "redact"> };
  courier: Courier;
  findSpells: FindSpells;
}

/**
 * Takes a schedule that is due through the gate, saves what it will send, sends it, and moves the schedule on. It can
 * be cut off anywhere and called again. Gives the schedule as it then stands, and throws when a later try may work.
 */
export async function fire(parts: FiringParts, member: string, due: Schedule): Promise<Schedule | undefined> {
  const { book, courier } = parts;
  const save = (next: Schedule | undefined): Promise<boolean> =>
    book.replace({ member, place: due.place }, due.id, next);
  const finish = async (next: Schedule | undefined): Promise<Schedule | undefined> =>
    (await save(next)) ? next : undefined;

  const visit = await admit(parts, member, due);
  const now = Date.now();
  if (visit instanceof Refusal) {
    // Nothing is posted: the bot may not speak there, or not for this member. `/reminders` shows why.
    const troubled = withTrouble(due, visit, now);
    return finish(now - troubled.trouble.since < SHUT_OUT_MS ? await moveOn(troubled, now) : undefined);
  }

  let schedule = due.firing ? due : await prepare(parts, due, now);
  let { firing } = schedule;
  if (!firing) return finish(await moveOn(schedule, now));
  if (!due.firing && !(await save(schedule))) return undefined;

  const id = `${due.id}-${due.dueAt}`;
  if (schedule.kind === "prompt" && !firing.note) {
    const refusal = await ask(parts, id, schedule, firing, visit);
    const isNews = refusal && refusal.message !== schedule.trouble?.message;
    if (isNews) firing = { since: now, note: { text: refusalText(schedule, refusal) } };
    schedule = { ...(refusal ? withTrouble(schedule, refusal, now) : { ...schedule, trouble: undefined }), firing };
    if (isNews && !(await save(schedule))) return undefined;
  }
  if (firing.note) {
    const { since, note } = firing;
    const text = parts.conversation.services.redact(note.text);
    await courier.post({ ...note, id, text, place: due.place, ping: member, since, maybeSent: !!due.firing?.note });
  }
  return finish(await moveOn(schedule, firing.since));
}

async function admit({ conversation, courier }: FiringParts, member: string, due: Schedule): Promise<Visit | Refusal> {
  const { gate, log } = conversation.services;
  const visit = await courier.visitOf(member, due.place);
  if (visit) {
    const refusal = gate.check(visit);
    return refusal ? gate.turnAway(visit, refusal) : visit;
  }
  const { channel, server } = due.place;
  log.info({ member, channel, server, reason: "access" }, "Turned away: a schedule's owner cannot see its channel.");
  return new Refusal("access", "You could not see its channel.");
}

/** The schedule with its firing, unless it is a watch with nothing new to say. */
async function prepare({ findSpells }: FiringParts, due: Schedule, now: number): Promise<Schedule> {
  if (due.kind === "prompt") return { ...due, firing: { since: now } };
  if (due.kind !== "watch")
    return { ...due, trouble: undefined, firing: { since: now, note: { text: reminderText(due, now) } } };

  const { told: earlier, ...query } = due.watch;
  const { spells, credits } = await findSpells(query);
  const { news, told } = sift(earlier, spells, now);
  const firing =
    news.length > 0 ? { since: now, note: { text: alertText(query.place.label, news), credits } } : undefined;
  return { ...due, trouble: undefined, watch: { ...query, told }, firing };
}

/** Once the question is accepted, the conversation sees to its one answer, and knows it again by its id. */
async function ask(
  { conversation, courier }: FiringParts,
  id: string,
  prompt: Timed,
  { since }: Firing,
  visit: Visit,
): Promise<Refusal | undefined> {
  const lead = conversation.services.redact(leadLine(prompt, Date.now()));
  const question = courier.question({ id, visit, text: prompt.text, lead });
  const admission = await conversation.ask({ ...question, askedAt: since, scheduled: true });
  if (admission.status !== "refused") return undefined;
  if (admission.refusal.reason === "busy" || admission.refusal.reason === "store") throw admission.refusal;
  return admission.refusal;
}

function withTrouble(
  schedule: Schedule,
  refusal: Refusal,
  now: number,
): Schedule & Required<Pick<Schedule, "trouble">> {
  const { message } = refusal;
  return {
    ...schedule,
    trouble: { message, since: schedule.trouble?.message === message ? schedule.trouble.since : now },
  };
}

/** Times that were missed before `after` are passed over: the one firing stood for them all. */
async function moveOn(schedule: Schedule, after: number): Promise<Schedule | undefined> {
  const from = Math.max(after, schedule.dueAt);
  const dueAt =
    schedule.kind === "watch"
      ? nextCheck(schedule.watch, from)
      : schedule.repeat && (await nextTime(schedule.repeat.rule, schedule.dueAt, from));
  return dueAt === undefined ? undefined : { ...schedule, dueAt, firing: undefined };
}
