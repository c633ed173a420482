import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { startStage } from "../../support/stage.ts";
import { talk, textOf } from "../../support/talk.ts";

const agents = [
  { name: "scout", displayName: "Scout", prompt: "" },
  { name: "editor", displayName: "Editor", prompt: "" },
];

test("why gives the model, level, judge, tools, cost and time of the last message, also after /roundtable new", async (context) => {
  const stage = await startStage(context, { config: { hold: ["memory_add"] } });
  const { command, say, startAfresh } = talk(stage);
  expect(await command("/roundtable why")).toBe("Nothing has been said here yet.");

  const list = { name: "agent_list" };
  const toolCalls = [list, list, { name: "memory_add", args: { text: "Keeps bees.", kind: "core" } }];
  stage.agent = () => ({ toolCalls, usage: { input: 10_000, output: 1000, cached: 5000 } });
  await say("remember this", "memory_add");
  const why = await command("/roundtable why");
  expect(why.split("\n")).toEqual([
    "**coordinator** ran on scripted/main (chosen by the config) at level low (chosen by the judge).",
    expect.stringMatching(/^\*\*Tools:\*\* agent\\?_list ran ×2, memory\\?_add held$/),
    "The turn ended on a card, for a person to answer.",
    "**Judge:** thinking low (confidence 0.9)",
    "**Cost:** $0.02 for 10,100 tokens in (5000 cached) and 1020 out",
    expect.stringMatching(
      /^\*\*Time:\*\* [\d.]+ s in all: judge [\d.]+ s, model [\d.]+ s, tools [\d.]+ s, waiting for a free model call [\d.]+ s;/,
    ),
  ]);
  await startAfresh();
  expect(await command("/roundtable why")).toBe(why);
});

test("why names who was picked in a group, and gives the reason and the fix for a message with no answer", async (context) => {
  const stage = await startStage(context, { config: { agents } });
  const { owner, bob } = stage.discord;
  const channelNamed = (name: string) => stage.until(name, () => stage.discord.channels.find((it) => it.name === name));
  const whyIn = async (channel) => textOf(await owner.run(channel, "/roundtable why"));
  async function coordinate(name: string, args: object) {
    stage.agent = ({ text, toolResult }) =>
      text.includes(name) && !toolResult ? { toolCalls: [{ name, args }] } : "Done.";
    await talk(stage).say(name);
  }

  await coordinate("group_create", { name: "desk", members: ["scout", "editor"] });
  const desk = await channelNamed("desk");
  stage.judge = () =>
    JSON.stringify({ speakers: { editor: 0.9, scout: 0.1 }, thinking: { level: "high", confidence: 0.4 } });
  await talk(stage, desk).say("who can fix this?");
  expect(await whyIn(desk)).toMatch(
    /confidence 0.4, below the threshold.*editor 0.9[\s\S]*Picked to speak:\*\* editor,/,
  );

  bob.say(desk, "let me in");
  await context.expect
    .poll(() => whyIn(desk), { timeout: 30_000 })
    .toMatch(/No answer.*has no access.*under access in the settings/);
  expect(await whyIn(stage.discord.createChannel("lounge"))).toMatch(/not an agent's channel.*entry channel/);
  await coordinate("archive", { name: "scout" });
  expect(await whyIn(await channelNamed("scout"))).toMatch(/archived/);
});
