import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { asking, DIALECTS, ordering, startCrew, working } from "../../support/crew.ts";
import { call, obedient } from "../../support/orders.ts";
import { channelNamed, postsWith, seenIn, use } from "../../support/team.ts";

const RESEARCH = { name: "delegate_task", args: { title: "Tides", task: "Find the tides." } };
const lineOf = (list: string, name: string) => list.split("\n").find((line) => line.includes(`${name} (`));

test.for(DIALECTS)(
  "on %s, agent_list shows work where the person may read, and cost to admins",
  async (dialect, context) => {
    const { stage, desk, plays, open, requestsOf } = await startCrew(context, { dialect });
    const { discord } = stage;
    const { alice, owner } = discord;
    plays.editor = working;
    await use(stage, "message_agent", ordering("editor", RESEARCH).args);
    owner.say(owner.dm, "HANG");
    await stage.until("the editor, the worker and the direct chat", () => open().length === 3);
    discord.setOverwrites(desk, [{ id: alice.id, deny: ["ViewChannel"] }]);

    const obeying = obedient();
    plays.coordinator = (request) => (request.toolResult ? "Result: seen." : obeying(request));
    const listFor = async (as = owner) => {
      await use(stage, "agent_list", {}, { as });
      return requestsOf("coordinator").at(-1).toolResult;
    };
    const owners = await listFor();
    expect(lineOf(owners, "editor")).toMatch(
      /research "Tides" in #editor; working in #editor, asked by coordinator; \$0\.0*[1-9]/,
    );
    expect(lineOf(owners, "researcher")).toContain("[idle; $0.00 today]");
    expect(lineOf(owners, "coordinator")).toContain("[in this turn; busy elsewhere; $");

    expect(lineOf(await listFor(alice), "editor")).toContain("[busy]");
    expect(seenIn(requestsOf("coordinator").at(-1))).not.toMatch(/Tides|\$0/);
  },
);

test.for(DIALECTS)(
  "on %s, agent_stop ends a teammate's work but for people's messages, and does not wake the stopper",
  async (dialect, context) => {
    const { stage, desk, plays, open, hanging, answersTo } = await startCrew(context, { dialect });
    const { alice } = stage.discord;
    plays.editor = working;
    await use(stage, "message_agent", ordering("editor", RESEARCH, asking("researcher", "HANG")).args);
    await hanging("researcher");
    await stage.until("the editor and the worker too", () => open().length === 3);
    await use(stage, "message_agent", asking("editor", "And this.").args, { as: alice });
    const message = alice.say(desk, "Are you there?");
    await stage.until("the waiting mark", () => message.reactions.size > 0);
    expect(await use(stage, "agent_stop", { name: "editor" }, { as: alice })).toContain("needs the admin tier");

    expect(await use(stage, "agent_stop", { name: "Editor" })).toContain(
      "Ended editor's work: 1 running turn, 1 waiting turn, 1 background job. Ended what editor had handed on: 1 running turn. It will still answer 1 waiting message",
    );
    await stage.waitForPost("Stopped by coordinator", { channel: desk });
    await stage.waitForPost("Noted.", { channel: desk });
    await stage.idle();
    expect([open(), answersTo("coordinator"), answersTo("editor")]).toEqual([[], [], []]);
    expect(await use(stage, "agent_stop", { name: "editor" })).toContain("Nothing of editor's was running.");
    expect(await use(stage, "agent_stop", { name: "coordinator" })).toContain("That is you");
  },
);

test("another agent that waited for the stopped one's answer is told once", async (context) => {
  const { stage, library, plays, open, answersTo } = await startCrew(context);
  plays.editor = working;
  await use(stage, "message_agent", ordering("editor", RESEARCH).args, { channel: library });
  await stage.until(
    "the editor and the worker",
    () => open().length === 2 && open().some(({ toolResult }) => toolResult),
  );
  await use(stage, "agent_stop", { name: "editor" });
  await stage.idle();
  expect(answersTo("researcher").map(({ text }) => text)).toEqual([expect.stringMatching(/stopped by coordinator/i)]);
});

test("a member of a group is stopped alone, and the round goes on", async (context) => {
  const { stage, plays, open, requestsOf } = await startCrew(context);
  await use(stage, "group_create", { name: "review", members: ["researcher", "editor"] });
  const room = await channelNamed(stage, "review");
  plays.editor = () => ({ hang: true });
  stage.discord.owner.say(room, "@editor @researcher What do you say?");
  await stage.until("the editor", () => requestsOf("editor").length === 1);
  expect(await use(stage, "agent_stop", { name: "editor" })).toContain("1 running turn.");
  await stage.idle();
  expect([open(), postsWith(stage, "Noted.", room).map(({ author }) => author.name)]).toEqual([[], ["Fact Finder"]]);
});

test("on postgres, two agents that stop each other do not hang", async (context) => {
  const { stage, desk, library, plays, open } = await startCrew(context, { dialect: "postgres" });
  const both = Promise.withResolvers<void>();
  const stopping = (name: string) => (request) =>
    request.toolResult ? "Done." : both.promise.then(() => call("agent_stop", { name }));
  Object.assign(plays, { editor: stopping("researcher"), researcher: stopping("editor") });
  for (const channel of [desk, library]) stage.discord.owner.say(channel, "Begin");
  await stage.until("both to be asked", () => open().length === 2);
  both.resolve();
  await stage.idle();
  expect([desk, library].flatMap((channel) => postsWith(stage, "Stopped by", channel))).not.toEqual([]);
});
