import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { prepareRig } from "../support/bot.ts";
import type { Channel, Message, Server, User } from "../support/discord/index.ts";
import type { Script } from "../support/model.ts";

const SERVER_LIMIT = 1_000_000;
const TOTAL_LIMIT = 10_000_000;

const script: Script = ({ lastUser, results }) => {
  if (results.length > 0) return `Served ${results[0]!.text}`;
  const [, spend] = /spend (\d+)$/.exec(lastUser) ?? [];
  if (spend) return { text: "Spent.", usage: { input: Number(spend) } };
  if (lastUser.endsWith("book")) return { calls: [{ name: "book" }] };
  return lastUser.endsWith("fail") && isPreparing ? { error: { status: 400 } } : "Served";
};
let isPreparing = true;

const rig = await prepareRig({ model: { script } });
afterAll(() => rig.close());
const { discord } = rig;
const home = discord.server;
const [pass, banned, fewRuns, fewTokens] = ["Pass", "Banned", "Few runs", "Few tokens"].map((name) =>
  home.addRole(name),
);
const stranger = () => discord.addServer({ owner: discord.addUser("Stranger") });
const servers = { foreign: stranger(), allowed: stranger(), blocked: discord.addServer(), spent: discord.addServer() };
const passes = new Map<Server, ReturnType<Server["addRole"]>>([[home, pass!]]);
const categories = new Map<Server, Channel>();
for (const server of [home, ...Object.values(servers)]) {
  if (server !== home) passes.set(server, server.addRole("Pass"));
  categories.set(server, server.addChannel("Open", { type: "category" }));
}

function seat(server = home, roles = [passes.get(server)!]) {
  return {
    member: server.addMember(`Member ${discord.users.size}`, { roles }).installApp(),
    channel: server.addChannel("talk", { parent: categories.get(server) }),
  };
}

const blockedChannel = seat().channel;
const seats = {
  "an ordinary member": seat(),
  "the owner, who has no role": { ...seat(), member: discord.owner.installApp() },
  "an allowed member, who has no role": seat(home, []),
  "an allowed server": seat(servers.allowed),
  "a server that the owner is not in": seat(servers.foreign),
  "a blocked server": seat(servers.blocked),
  "a blocked channel": { ...seat(), channel: blockedChannel },
  "a blocked channel's thread": { ...seat(), channel: blockedChannel.addThread("Thread") },
  "a channel that is not allowed": { ...seat(), channel: home.addChannel("elsewhere") },
  "a blocked role": seat(home, [pass!, banned!]),
  "no allowed role": seat(home, []),
  "a blocked member": seat(),
  "a member out of runs": seat(home, [pass!, fewRuns!]),
  "a member out of tokens": seat(home, [pass!, fewTokens!]),
  "a server out of tokens": seat(servers.spent),
};

const WAYS = ["mention", "/ask", "menu", "retry", "schedule", "approve", "/calc", "DM", "install"] as const;
type Way = (typeof WAYS)[number];
const BUT_INSTALL = WAYS.filter((way) => way !== "install");

/** The ways that let each through. All others must turn them away. */
const OPEN: Record<keyof typeof seats, readonly Way[]> = {
  "an ordinary member": BUT_INSTALL,
  "the owner, who has no role": WAYS,
  "an allowed member, who has no role": WAYS,
  "an allowed server": BUT_INSTALL,
  "a server that the owner is not in": [],
  "a blocked server": [],
  "a blocked channel": ["DM"],
  "a blocked channel's thread": ["DM"],
  "a channel that is not allowed": ["DM"],
  "a blocked role": [],
  "no allowed role": [],
  "a blocked member": [],
  // An approval goes on with a run that was counted already, and a command costs nothing.
  "a member out of runs": ["approve", "/calc"],
  "a member out of tokens": ["/calc"],
  "a server out of tokens": ["/calc", "DM"],
};

const buttons = new Map<User, { approve: Message; retry: Message; target: Message }>();
const withButton = (label: string) => ({
  where: (message: Message) => message.buttons.some((button) => button.label === label),
});
const ids = (things: Iterable<{ id: string }>) => [...things].map(({ id }) => id).join();
const refusals = (member: User) =>
  rig.bot.logs.filter((line) => line.msg.startsWith("Turned away") && line.member === member.id).length;
const served = (...channels: Channel[]) =>
  channels
    .flatMap((channel) => [...channel.botMessages, ...channel.ephemeral])
    .filter(({ text }) => /Served|= 42/.test(text)).length;

function configure(roleBudgets: object) {
  rig.write(
    "errand.config.js",
    `import { tool } from "errand-bot";
     const book = tool({ name: "book", description: "Book.", needsApproval: true, execute: () => "Booked." });
     export default { tools: [book], roleBudgets: ${JSON.stringify(roleBudgets)} };`,
  );
}

/** Buttons and schedules are made while everyone is served. The rules come in with a restart. */
beforeAll(async () => {
  configure({});
  await rig.start({ env: { ALLOWED_SERVERS: ids(Object.values(servers)) } });
  for (const { member, channel } of Object.values(seats)) {
    const ask = (text: string, label: string) =>
      discord.replyTo(member.say(channel, `${discord.bot} ${text}`), withButton(label));
    buttons.set(member, {
      approve: await ask("book", "Approve"),
      retry: await ask("fail", "Retry"),
      target: member.say(channel, "hi"),
    });
  }
  const { member, channel } = seat(servers.spent);
  await discord.replyTo(member.say(channel, `${discord.bot} spend ${SERVER_LIMIT}`));
  const reminders = Object.values(seats).map((at) =>
    at.member.command(at.channel, "remind", { when: "in 6 seconds", what: "hi", run: true }),
  );
  await Promise.all(reminders.map((reminder) => reminder.answer({ where: /<t:/ })));

  await rig.bot.stop();
  isPreparing = false;
  configure({ [fewRuns!.id]: { runsPerHour: 2 }, [fewTokens!.id]: { tokensPerDay: 100 } });
  await rig.start({
    env: {
      ALLOWED_SERVERS: servers.allowed.id,
      BLOCKED_SERVERS: servers.blocked.id,
      ALLOWED_CHANNELS: ids(categories.values()),
      BLOCKED_CHANNELS: blockedChannel.id,
      ALLOWED_ROLES: ids(passes.values()),
      BLOCKED_ROLES: banned!.id,
      ALLOWED_MEMBERS: seats["an allowed member, who has no role"].member.id,
      BLOCKED_MEMBERS: seats["a blocked member"].member.id,
      SERVER_TOKENS_PER_DAY: `${SERVER_LIMIT}`,
      TOTAL_TOKENS_PER_DAY: `${TOTAL_LIMIT}`,
      USER_TOKENS_PER_DAY: "0",
    },
  });
}, 90_000);

/** Whether the member gets through. Anything but one answer or one logged refusal times out. */
async function getsThrough(way: Way, { member, channel }: { member: User; channel: Channel }) {
  const group = member.openGroupDm();
  const { approve, retry, target } = buttons.get(member)!;
  const tally = () => ({ served: served(channel, member.dm, group), refused: refusals(member) });
  const before = way === "schedule" ? { served: 0, refused: 0 } : tally();
  const calls = rig.model.requests.length;
  ({
    mention: () => member.say(channel, `${discord.bot} hi`),
    "/ask": () => member.command(channel, "ask", { prompt: "hi" }),
    menu: () => member.menu(target, "Ask Errand"),
    retry: () => member.click(retry, "Retry"),
    schedule: () => {},
    approve: () => member.click(approve, "Approve"),
    "/calc": () => member.command(channel, "calc", { expression: "6*7" }),
    DM: () => member.say(member.dm, "hi"),
    install: () => member.command(group, "ask", { prompt: "hi" }),
  })[way]();
  const outcomes = () => tally().served - before.served + tally().refused - before.refused;
  await expect.poll(outcomes, { timeout: 20_000, interval: 5 }).toBe(1);
  const isServed = tally().served > before.served;
  expect(isServed || way === "schedule" || rig.model.requests.length === calls, "a refusal costs nothing").toBe(true);
  return isServed;
}

describe.each(["schedule", ...WAYS.filter((way) => way !== "schedule")] as const)("%s", (way) => {
  test.each(Object.keys(seats) as (keyof typeof seats)[])("%s", async (rule) => {
    expect(await getsThrough(way, seats[rule])).toBe(OPEN[rule].includes(way));
  });
});

test("whoever is turned away is told why, and /status says the same", async () => {
  const { member, channel } = seats["a server that the owner is not in"];
  expect(channel.botMessages.map(({ text }) => text).join()).toContain("does not serve this server");
  expect((await member.command(channel, "status").answer()).text).toContain("does not serve this server");
});

test("once the total is spent only commands get through, and the owner gets one DM", async () => {
  const at = seats["an allowed member, who has no role"];
  await discord.replyTo(at.member.say(at.channel, `${discord.bot} spend ${TOTAL_LIMIT}`));
  for (const way of ["mention", "/ask", "menu", "DM", "install", "/calc"] as const)
    expect([way, await getsThrough(way, at)]).toEqual([way, way === "/calc"]);
  const warnings = () => discord.owner.dm.botMessages.filter(({ text }) => text.includes("daily limit"));
  await discord.until(() => warnings().length > 0);
  expect(warnings().map(({ text }) => text)).toEqual([expect.stringContaining("reached")]);
});
