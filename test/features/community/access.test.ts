import { expect, type TestContext } from "vitest";
import { test } from "../../support/concurrent.ts";
import { startStage } from "../../support/stage.ts";
import { channelNamed } from "../../support/team.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";

const agent = (name: string, access?: string) => ({
  name,
  displayName: name,
  prompt: `You are the ${name} one.`,
  model: "scripted/second",
  access,
});

/** Alice is a member and Bob an admin. */
async function setUp(context: TestContext) {
  const configOf = ({ alice, bob }, finance = "owner") => ({
    access: { members: { users: [alice.id] }, admins: { users: [bob.id] } },
    agents: [agent("finance", finance), agent("ops", "admin"), agent("editor")],
  });
  const stage = await startStage(context, { config: configOf });
  const { owner, alice, bob } = stage.discord;
  const viewersOf = async (name: string) => {
    await stage.idle();
    const channel = await channelNamed(stage, name);
    return [owner, bob, alice].filter((person) => stage.discord.canSee(person, channel)).map((person) => person.name);
  };
  return { stage, configOf, viewersOf, member: { as: alice }, admin: { as: bob }, ...toolUser(stage) };
}

test("a channel is as visible as its agent's access, which chat and the config can change", async (context) => {
  const { stage, configOf, viewersOf, use, admin } = await setUp(context);
  const [ALL, ADMINS, OWNER] = [["Olivia", "Bob", "Alice"], ["Olivia", "Bob"], ["Olivia"]];
  const expectViewers = async (wanted: object) => {
    for (const [name, viewers] of Object.entries(wanted))
      expect([name, await viewersOf(name)]).toEqual([name, viewers]);
  };
  await use("group_create", { name: "board", members: ["editor", "ops"] });
  await expectViewers({ finance: OWNER, ops: ADMINS, editor: ALL, dashboard: ADMINS, board: ADMINS });
  await use("agent_update", { name: "ops", access: "member" });
  await use("agent_update", { name: "editor", access: "owner" });
  await expectViewers({ ops: ALL, editor: OWNER, board: OWNER });
  expect(await use("agent_update", { name: "ops", access: "owner" }, admin)).toContain("only the owner");
  expect(await use("agent_update", { name: "coordinator", access: "admin" })).toContain("every member");

  const { alice } = stage.discord;
  stage.configure({ ...configOf(stage.discord, "admin"), access: { admins: { users: [alice.id] } } });
  await stage.restart();
  await expectViewers({
    finance: ["Olivia", "Alice"],
    dashboard: ["Olivia", "Alice"],
    editor: OWNER,
    ops: ["Olivia", "Alice"],
  });
});

test("a closed agent is not reached, listed or found by a lower tier, whatever Discord lets them see", async (context) => {
  const { stage, use, turn, member, admin } = await setUp(context);
  const { alice, bob, owner } = stage.discord;
  const finance = await channelNamed(stage, "finance");
  await stage.ask("The balance is 5520.", "Done.", { channel: finance });
  await use("group_create", { name: "board", members: ["editor", "finance"] });
  const board = await channelNamed(stage, "board");
  await stage.idle();
  for (const channel of [finance, board]) stage.discord.setOverwrites(channel, []);
  await use("agent_get", { name: "finance" });
  const asked = () => stage.requests("agent").filter(({ model }) => model === "second").length;
  const before = asked();

  for (const channel of [finance, board]) alice.say(channel, "@finance what is the balance?");
  await stage.idle();
  expect((await alice.run(finance, "/roundtable why")).replies[0].content).toContain("only to a higher tier");
  const task = { id: "a", title: "Count", instructions: "Count.", agent: "finance" };
  for (const [name, args] of Object.entries({
    message_agent: { to: "board", text: "Balance?" },
    agent_get: { name: "finance" },
    agent_update: { name: "finance", access: "member" },
    agent_stop: { name: "finance" },
    archive: { name: "finance" },
    group_create: { name: "mine", members: ["editor", "finance"] },
    project_create: { title: "Books", goal: "Count.", tasks: [task] },
  })) {
    expect([name, await use(name, args, admin)]).toEqual([name, expect.stringContaining("only to a higher tier")]);
  }
  expect(await use("history_search", { query: "5520" }, admin)).toBe("Nothing matches.");
  for (const channel of ["finance", "dashboard"])
    expect(await use("channel_read", { channel }, member)).toContain("Refused");
  expect(asked()).toBe(before);

  const fresh = { ...member, channel: await channelNamed(stage, "editor") };
  expect(await use("agent_list", {}, fresh)).not.toMatch(/finance|ops|board/);
  expect(everythingIn(await turn("", member))).not.toMatch(/the finance one|the ops one/);
  const statusOf = async (person) =>
    (await person.run(stage.entry, "/roundtable status")).replies[0].content.match(/(?<=\()(finance|ops|editor)/g);
  expect([await statusOf(alice), await statusOf(bob), await statusOf(owner)]).toEqual([
    ["editor"],
    ["editor", "ops"],
    ["editor", "finance", "ops"],
  ]);
  expect((await bob.run(stage.entry, "/roundtable usage")).replies[0].content).not.toContain("finance");
  expect(stage.posts(stage.discord.channel("dashboard"))[0].content).toMatch(/^(?![\s\S]*finance)[\s\S]*ops/);
});

test("work that was let in before its agent was closed is refused when its turn comes", async (context) => {
  const { stage, use, member } = await setUp(context);
  const channel = await channelNamed(stage, "editor");
  await use("schedule_create", { title: "Nudge", prompt: "Nudge me.", in_minutes: 10 }, { ...member, channel });
  await use("agent_update", { name: "editor", access: "admin" });
  stage.time.advance(11 * 60_000);
  await stage.waitForPost("only to a higher tier", { channel });
});

test("channels are given by name, and only those that the asker may write in, as with channel_post", async (context) => {
  const { stage, use, admin, member } = await setUp(context);
  const { bob, guild } = stage.discord;
  const closed = (deny) => ({ overwrites: [{ id: bob.id, deny: [deny] }] });
  stage.discord.createChannel("hidden", closed("ViewChannel"));
  const news = stage.discord.createChannel("announcements", closed("SendMessages"));
  const forum = stage.discord.createChannel("help", { forum: true, guild });
  await stage.idle();
  const serve = (name: string, channel: string) => use("agent_update", { name, channels: [channel] }, admin);
  expect(await serve("editor", "#help")).toContain(`answers in <#${forum.id}>`);
  expect(await serve("ops", "help")).toContain("Another agent answers");
  expect(await serve("ops", "roundtable")).toContain("the bot's own");
  expect(await serve("ops", "hidden")).toContain('no channel "hidden"');

  const post = (channel: string, who = {}) => use("channel_post", { channel, text: "The digest." }, who);
  expect(await post("announcements", admin)).toContain("may not write");
  expect(await post("general", member)).toContain("needs the admin tier");
  expect(await post("help")).toContain("takes no messages");
  expect(await post("announcements")).toBe("Posted in #announcements.");
  expect((await stage.waitForPost("The digest.", { channel: news })).author.name).toBe("Coordinator");
  stage.discord.owner.say(news, "Thanks");
  await stage.idle();
  expect([stage.posts(news).length, news.overwrites.length]).toEqual([1, 1]);
});

test("the list of skills names only the carriers that are open to the asker", async (context) => {
  const { stage, use } = await setUp(context);
  await use("skill_write", { name: "ledger", description: "Keeps books.", body: "Count twice." });
  await use("agent_update", { name: "finance", skills: ["ledger"] });
  const listFor = async (person) => (await person.run(stage.entry, "/roundtable skills")).replies[0].content;
  expect(await listFor(stage.discord.owner)).toContain("carried by coordinator, finance:");
  expect(await listFor(stage.discord.bob)).toContain("carried by coordinator:");
});

test("a channel that cannot be used is refused at once, and not tried again as if Discord were down", async (context) => {
  const { stage, use } = await setUp(context);
  expect(await use("channel_post", { channel: "nowhere", text: "Hello." })).toMatch(
    /no channel "nowhere".*Check its name/s,
  );
  expect(stage.bot.output).not.toContain("trying again");
});
