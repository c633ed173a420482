import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { asking, DIALECTS, ordering, startCrew, working } from "../../support/crew.ts";
import { bash, cardSays, privately, risky, runs } from "../../support/holds.ts";
import { call, order } from "../../support/orders.ts";
import type { Stage } from "../../support/stage.ts";
import { channelNamed, seenIn, use } from "../../support/team.ts";
import { put, waitFor, withButton } from "../../support/workspace.ts";

const RESEARCH = { name: "delegate_task", args: { title: "Tides", task: "Find the tides." } };
const stop = async (stage: Stage, as = stage.discord.owner, channel = stage.entry) =>
  (await as.run(channel, "/roundtable stop")).replies[0].content;
const give = (stage: Stage, { name, args }, as = stage.discord.owner) => use(stage, name, args, { as });

test.for(DIALECTS)(
  "on %s, Stop ends hand-offs, theirs in turn and their research, and nothing comes back",
  async (dialect, context) => {
    const { stage, plays, open, hanging, answersTo } = await startCrew(context, { dialect });
    plays.editor = working;
    await give(stage, ordering("editor", RESEARCH, asking("researcher", "HANG")));
    await hanging("researcher");
    await stage.until("the editor and the worker too", () => open().length === 3);
    await give(stage, asking("researcher", "And this."));

    expect(await stop(stage)).toContain("2 running turns, 1 waiting turn, 1 background job");
    await stage.idle();
    expect([open(), answersTo("coordinator"), answersTo("editor")]).toEqual([[], [], []]);
    expect(await stop(stage)).toContain("Nothing is running");
  },
);

test("Stop leaves other work in those conversations alone, and a member stops only their own", async (context) => {
  const { stage, desk, hanging, answersTo, requestsOf } = await startCrew(context);
  const { alice, bob, owner } = stage.discord;
  await give(stage, asking("editor", "HANG"), alice);
  const hers = await hanging("editor");
  await give(stage, asking("editor", "Bob's request"), bob);
  bob.say(desk, "Bob's message");
  await stage.heardAll(desk);
  expect(await stop(stage, bob)).toContain("started from here: 1 waiting turn.");
  expect(await stop(stage, bob)).toContain("Nothing of yours");
  expect(hers.state).toBe("open");

  await stop(stage, owner);
  await stage.waitForPost("Noted.", { channel: desk });
  await stage.idle();
  expect(seenIn(requestsOf("editor").at(-1))).toContain("Bob's message");
  expect(seenIn(requestsOf("editor").at(-1))).not.toContain("Bob's request");
  expect(answersTo("coordinator")).toEqual([]);
});

test("Stop ends a group's round, a new agent's first task and the cards of a hand-off", async (context) => {
  const { stage, desk, plays, open, answersTo, requestsOf } = await startCrew(context);
  await give(stage, ordering("editor", risky("a")));
  const card = await stage.waitForPost(withButton("Approve"), { channel: desk });
  await use(stage, "group_create", { name: "review", members: ["coordinator", "researcher", "editor"] });
  await channelNamed(stage, "review");
  plays.editor = () => ({ hang: true });
  await give(stage, asking("review", "@researcher @editor What do you say?"));
  await use(stage, "agent_create", { name: "scout", display_name: "Scout", prompt: "You scout.", task: "HANG" });
  await stage.until("the second speaker and the scout", () => requestsOf("editor").length === 2 && open().length === 2);

  expect(await stop(stage)).toContain("2 running turns, 1 waiting turn, 1 open card");
  await cardSays(stage, card, "Cancelled");
  const asked = stage.model.requests.length;
  await stage.idle();
  expect([open(), answersTo("coordinator"), runs(stage), stage.model.requests.length]).toEqual([[], [], [], asked]);
  plays.editor = working;
  await stage.ask("And?", "Noted.", { channel: desk });
  expect(seenIn(requestsOf("editor").at(-1))).toContain("this card was closed");
});

test("Stop in the middle of a chain ends the rest of it, and whoever asked is told once", async (context) => {
  const { stage, desk, plays, open, hanging, answersTo } = await startCrew(context);
  plays.editor = working;
  await give(stage, ordering("editor", asking("researcher", "HANG")));
  await hanging("researcher");
  await stop(stage, stage.discord.owner, desk);
  await stage.idle();
  expect([open(), answersTo("editor")]).toEqual([[], []]);
  expect(answersTo("coordinator").map(({ text }) => text)).toEqual([expect.stringMatching(/stopped by/i)]);
});

test("the Stop button ends hand-offs too, and a job that it leaves running wakes only its own agent", async (context) => {
  const { stage, desk, plays, open, answersTo } = await startCrew(context);
  const job = { name: "bash", args: { ...bash(waitFor("go")).args, background: true } };
  Object.assign(plays, { coordinator: working, editor: working });
  stage.discord.owner.say(stage.entry, order(ordering("editor", job)));
  await stage.until("both to hang", () => open().filter(({ toolResult }) => toolResult).length === 2);
  stage.time.advance(6000);
  const post = await stage.waitForPost(withButton("Stop"));
  const reply = await privately(stage, stage.discord.owner.press(post, "Stop"));
  expect(reply.content).toContain("started from here: 1 running turn.");
  await stage.waitForPost("Stopped by", { channel: desk });
  put(stage, "go");
  await stage.waitForPost("Noted.", { channel: desk });
  await stage.idle();
  expect(answersTo("coordinator")).toEqual([]);
});

test("on postgres, two conversations that have asked each other can be stopped at once", async (context) => {
  const { stage, desk, library, plays, open } = await startCrew(context, { dialect: "postgres" });
  const ask = (to: string) => (request) =>
    request.toolResult ? { hang: true } : call("message_agent", { to, text: "Yours." });
  Object.assign(plays, { editor: ask("researcher"), researcher: ask("editor") });
  const { owner } = stage.discord;
  for (const channel of [desk, library]) owner.say(channel, "Begin");
  await stage.until("both to hang", () => open().filter(({ toolResult }) => toolResult).length === 2);
  Object.assign(plays, { editor: undefined, researcher: undefined });
  await Promise.all([desk, library].map((channel) => stop(stage, owner, channel)));
  await stage.idle();
  expect(open()).toEqual([]);
});
