import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { startStage } from "../../support/stage.ts";

const SILENT = 1 << 12;
const NO_PREVIEWS = 1 << 2;

test("Working, the dashboard and later pages notify nobody, and a reply's first page does", async (context) => {
  const gate = Promise.withResolvers<string>();
  const stage = await startStage(context, { agent: () => gate.promise });
  const working = await stage.time.hurry(stage.ask("Tell me all", "Working"));
  gate.resolve(`FIRST ${"The tide rises and falls. ".repeat(110)} LAST`);
  const dashboard = await stage.waitForPost(/./, { channel: stage.discord.channel("dashboard") });
  const posts = [working, dashboard, await stage.waitForPost("LAST"), await stage.waitForPost("FIRST")];
  expect(posts.map(({ flags }) => Boolean(flags & SILENT))).toEqual([true, true, true, false]);
});

test("commands work in a direct message, are listed once in the server, and show no previews", async (context) => {
  const stage = await startStage(context);
  const { discord } = stage;
  const { owner } = discord;
  discord.inject({ on: /^PATCH .*@original/, status: 502, times: 1 });
  const [answer] = (await owner.run(owner.dm, "/model")).replies;
  expect([answer.content, answer.flags & NO_PREVIEWS]).toEqual([expect.stringContaining("scripted/main"), NO_PREVIEWS]);
  expect(discord.commandsIn(stage.entry)).toEqual(discord.commandsIn(owner.dm));
});

test("a command's answer that is too long for five messages comes whole, in a file", async (context) => {
  const text = `${"A line of the tide table.\n".repeat(500)}The end.`;
  const commands = [{ name: "tides", description: "The tide table", run: () => text }];
  const stage = await startStage(context, { config: { plugins: [{ name: "tides", commands }] } });
  const { replies } = await stage.discord.owner.run(stage.entry, "/tides");
  expect(replies.map(({ files }) => new TextDecoder().decode(files[0]?.data))).toEqual([text]);
});

test("the prompt says what Discord shows, and the rest is converted", async (context) => {
  const stage = await startStage(context, { agent: () => "#### Deep\n- [x] rope" });
  await stage.ask("Notes", "**Deep**\n- ☑ rope");
  expect(stage.requests("agent")[0].system).toContain("Discord shows your Markdown");
});

test("a long wait for a rate limit is logged, without the webhook's token", async (context) => {
  const stage = await startStage(context, { child: true });
  await stage.idle();
  stage.discord.inject({ on: /^POST \/webhooks/, retryAfterMs: 3_600_000 });
  stage.discord.owner.say(stage.entry, "Hello");
  await stage.until("the log", () => stage.bot.output.includes("rate limit holds a request for 3600 s"));
  expect(stage.bot.output).not.toContain(stage.discord.webhooks(stage.entry)[0].token);
});
