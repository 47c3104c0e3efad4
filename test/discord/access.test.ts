import { expect, test } from "vitest";
import { sharedStage, Stage } from "./support.ts";

const stage = sharedStage();
const MEMBER = "GET /guilds/:guild/members/:user";

function strangersServer({ discord }: Stage, options = {}) {
  const stranger = discord.addUser("Stranger");
  return { stranger, server: discord.addServer({ owner: stranger, ...options }) };
}

test("a server is served once an owner is in it, and its flood of refusals gets one reply", async () => {
  const { discord } = stage;
  const { stranger, server } = strangersServer(stage);
  const refused = Array.from({ length: 5 }, () => stranger.say(server.channel, `${discord.bot} hi`));
  expect((await discord.replyTo(refused[0]!)).content).toContain("does not serve this server");

  server.addMember(discord.owner);
  await discord.replyTo(discord.owner.say(server.channel, `${discord.bot} hi`));
  expect((await discord.replyTo(stranger.say(server.channel, `${discord.bot} hi`))).content).toMatch(/^OK/);
  expect(refused.flatMap(({ replies }) => replies)).toHaveLength(1);
});

test.each([{ status: 502 }, { status: 404, code: 10_004 }])(
  "an outage (%j) turns nobody away, and keeps the questions in order",
  async (fault) => {
    const { discord } = stage;
    discord.fail(MEMBER, { kind: "error", ...fault }, fault.code ? 3 : 10);
    const { stranger, server } = strangersServer(stage, { bot: false });
    server.addMember(discord.owner);
    server.addBot();
    const questions = [1, 2, 3].map((number) =>
      stranger.say(server.channel, `${discord.bot} ${stage.cue(`No. ${number}`)}`),
    );
    await discord.replyTo(questions[2]!);
    expect(server.channel.botMessages.map(({ content }) => content.slice(0, 5))).toEqual(["No. 1", "No. 2", "No. 3"]);
  },
);

test("DMs are answered for members of a served server, and look them up once", async () => {
  const { discord } = stage;
  const { member } = discord;
  const { stranger } = strangersServer(stage);
  expect((await discord.replyTo(stranger.say(stranger.dm, "hi"))).content).toContain("only from members");
  await discord.replyTo(member.say(member.dm, "hi"));
  const before = discord.requests.length;
  expect((await discord.replyTo(member.say(member.dm, "again"))).content).toMatch(/^OK/);
  expect(discord.requests.slice(before).filter(({ method }) => method === "GET")).toEqual([]);
});

test("an install to an account works for the owner alone", async () => {
  const { owner, member } = stage.discord;
  const ask = (user) => user.installApp().command(user.openGroupDm(), "ask", { prompt: "hi" }).answer();
  expect((await ask(owner)).content).toMatch(/^OK/);
  expect(await ask(member)).toMatchObject({ visibleTo: member, content: expect.stringContaining("own account") });
});

test("a team's members are owners", async () => {
  await using own = await new Stage().prepare();
  const { discord } = own;
  const teammate = discord.addUser("Teammate");
  discord.settings.team = [discord.owner, teammate];
  const { stranger, server } = strangersServer(own);
  server.addMember(teammate);
  await own.rig.start();
  expect((await discord.replyTo(stranger.say(server.channel, `${discord.bot} hi`))).content).toMatch(/^OK/);
});

test("a DM carries its author's roles from a server of another shard, and a refusal says when it lifts", async () => {
  await using own = await new Stage().prepare({ env: { SHARD_IDS: "0", SHARD_COUNT: "2", USER_RUNS_PER_HOUR: "1" } });
  const { discord } = own;
  const far = discord.addServer({ shard: [1, 2] });
  const role = far.addRole("Banned");
  const [plain, banned] = [far.addMember("Member B"), far.addMember("Member C", { roles: [role] })];
  await own.rig.start({ env: { BLOCKED_ROLES: role.id } });
  const say = async (user) => (await discord.replyTo(user.say(user.dm, "hi"))).content;
  expect(await say(banned)).toContain("blocked one of your roles");
  expect(await say(plain)).toMatch(/^OK/);
  expect(await say(plain)).toMatch(/It lifts <t:\d+:R>/);
});
