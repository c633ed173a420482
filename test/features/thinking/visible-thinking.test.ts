import { expect } from "vitest";
import type { ModelRequest } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import { createStage, type Stage, startStage } from "../../support/stage.ts";
import { talk } from "../../support/talk.ts";

const isForced = ({ body }: ModelRequest) => body.tool_choice !== undefined;
const thinking = (thought: string) => (request: ModelRequest) =>
  isForced(request) ? { toolCalls: [{ name: "think", args: { thought } }] } : "Done.";
const postsWith = (stage: Stage, text: string) => stage.posts().filter(({ content }) => content.includes(text));
const lastSent = (stage: Stage) => stage.requests("agent").at(-1) as ModelRequest;

test("a thought is posted dim and apart, soft only offers the tool, and off restores the level and keeps the mode", async (context) => {
  const stage = await startStage(context);
  const { command, say } = talk(stage);
  await command("/effort", { level: "high" });
  await say("before");
  const { system } = lastSent(stage);

  expect(await command("/external-thinking on")).toContain("on (mode hard)");
  stage.agent = thinking(`Tide first.\n\n\`\`\`\n@everyone ${stage.discord.token}\n\`\`\`\n${"and wind ".repeat(400)}`);
  expect(await say("when do we sail?")).toEqual({ model: "main", think: "off" });
  const thoughts = stage.posts().slice(stage.posts().indexOf(postsWith(stage, "Tide first.")[0]), -1);
  expect(thoughts.length).toBeGreaterThan(1);
  for (const { content, pinged } of thoughts) {
    expect(content.split("\n").filter((line) => !line.startsWith("-# "))).toEqual([]);
    expect([content.includes(stage.discord.token), pinged]).toEqual([false, []]);
  }
  expect(lastSent(stage).system).toBe(system);
  const tool = lastSent(stage).body.tools?.find((each) => each.function.name === "think");
  expect(JSON.stringify(tool)).toMatch(/People in the chat read.*secrets do not belong/);
  stage.agent = thinking(" ");
  await say("an empty thought posts nothing");

  await command("/external-thinking mode", { mode: "soft" });
  await stage.restart();
  await say("softly");
  expect(lastSent(stage)).toMatchObject({
    effort: "none",
    tools: expect.arrayContaining(["think"]),
    toolResult: undefined,
  });
  expect(isForced(lastSent(stage))).toBe(false);
  expect(await command("/external-thinking off")).toContain("off (mode soft). Its effort is high");
  expect(await say("after")).toEqual({ model: "main", think: "high" });
  expect(lastSent(stage).tools).not.toContain("think");
  expect(await command("/external-thinking on")).toContain("on (mode soft)");
  expect(postsWith(stage, "gave no thought")).toEqual([]);
});

test("visible thinking is refused or paused where it cannot work, says so once, and resumes where it can", async (context) => {
  const agents = [{ name: "reader", displayName: "Reader", prompt: "", tools: ["read"] }];
  const stage = await startStage(context, { config: { agents }, agent: thinking("Hm.") });
  const { command, say } = talk(stage);
  const reader = await stage.until("#reader", () => stage.discord.channels.find(({ name }) => name === "reader"));
  expect(await talk(stage, reader).command("/external-thinking on")).toContain("reader's tools exclude think");

  await command("/external-thinking on");
  expect(await command("/model", { model: "scripted/always-thinks" })).toMatch(/paused.*cannot turn thinking off/);
  expect(await command("/external-thinking on")).toContain("cannot be turned on");
  expect([await say("one"), await say("two")]).toEqual(Array(2).fill({ model: "always-thinks", think: "low" }));
  expect(lastSent(stage).tools).not.toContain("think");
  expect(postsWith(stage, "-# Visible thinking is paused")).toHaveLength(1);

  await command("/model", { model: "scripted/second" });
  stage.agent = (request) =>
    isForced(request) ? { error: { status: 400, message: "tool_choice is not supported" } } : "Done.";
  expect(await say("three")).toEqual({ model: "second", think: "low" });
  expect(await command("/external-thinking status")).toContain("paused (mode hard): scripted/second refuses a forced");

  stage.agent = thinking("Back again.");
  await command("/model", { model: "default" });
  expect(await say("four")).toEqual({ model: "main", think: "off" });
  expect(stage.posts().slice(-3, -1)).toMatchObject([
    { content: "-# Visible thinking has resumed." },
    { content: "-# Back again." },
  ]);
});

test("people are told once for each model when a forced turn comes back without a thought", async (context) => {
  const stage = await startStage(context, { agent: () => ({ error: { status: 400, message: "bad request" } }) });
  const { command, say } = talk(stage);
  await command("/external-thinking on");
  await say("a failed turn proves nothing", "did not answer");
  stage.agent = () => "No thought here.";
  await say("one");
  await stage.restart();
  await say("two");
  await command("/model", { model: "scripted/second" });
  await say("three");
  await stage.waitForPost("scripted/second gave no thought");
  const notices = postsWith(stage, "gave no thought");
  expect(notices.map(({ content }) => content.split(" gave")[0])).toEqual(["-# scripted/main", "-# scripted/second"]);
  expect(stage.posts().indexOf(notices[0])).toBeGreaterThan(stage.posts().indexOf(postsWith(stage, "No thought")[0]));
});

test("chat --external-thinking holds for one run", async (context) => {
  const stage = await createStage(context);
  const { stdout } = await stage.run(["chat", "--external-thinking"], { stdin: "hello\n/external-thinking status\n" });
  expect(stdout).toMatch(/is on \(mode hard\).* for this run, which has --external-thinking/);
  await stage.run(["chat"], { stdin: "again\n" });
  const used = stage.requests("agent").map(({ effort, tools }) => [effort, tools.includes("think")]);
  expect(used).toEqual([
    ["none", true],
    ["low", false],
  ]);
});
