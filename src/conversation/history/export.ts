import type { Traces } from "../traces.ts";
import { mayHold } from "./directory.ts";
import type { Histories } from "./histories.ts";

/** A member's part in each channel. Other members' questions and a shared summary are named, and not shown. */
export async function exportChannels(histories: Histories, traces: Traces, member: string): Promise<unknown[]> {
  const channels: unknown[] = [];
  const isTheirs = ({ members }: { members: string[] }): boolean => members[0] === member;
  for await (const { place } of histories.directory.find((listing) => mayHold(listing, member))) {
    const { summary, exchanges } = await histories.read(place.channel);
    const runs = await histories.runsOf(place.channel, member);
    const asked = exchanges.filter(isTheirs);
    const isSummarised = summary?.members.includes(member);
    if (runs.length + asked.length === 0 && !isSummarised) continue;
    const shared = "A summary that is shared with other members draws on your messages.";
    channels.push({
      server: place.server,
      channel: place.channel,
      history: asked.map(({ at, messages }) => ({
        at: new Date(at).toISOString(),
        messages: messages.map(({ role, text }) => ({ role, text })),
      })),
      traces: await traces.getMany(runs.filter(isTheirs)),
      quotedInQuestions: runs.filter((run) => !isTheirs(run)).map(({ id }) => id),
      summary: summary && isSummarised ? (summary.members.length === 1 ? summary.text : shared) : undefined,
    });
  }
  return channels;
}
