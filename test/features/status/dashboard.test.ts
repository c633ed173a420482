import { expect, test } from "vitest";
import { movableClock } from "../../support/clock.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { AGENTS, channelNamed, obedient, use } from "../../support/team.ts";

async function status(stage: Stage, pages = 1): Promise<string> {
  const { replies } = await stage.discord.owner.run(stage.entry, "/roundtable status");
  await stage.until("the status", () => replies[pages - 1]?.content);
  return replies.map(({ content }) => content).join("\n");
}

test("status and the dashboard show what each agent does, in one message that changes only with it", async (context) => {
  const clock = movableClock(context);
  const stage = await startStage(context, {
    ...clock.options,
    config: { agents: AGENTS },
    agent: obedient(() => ({ hang: true })),
    worker: () => ({ hang: true }),
  });
  const { owner } = stage.discord;
  const board = await channelNamed(stage, "dashboard");
  const shown = await stage.waitForPost("**Editor** (editor) · scripted/third · think:high · idle", { channel: board });
  const desk = stage.discord.channel("researcher");
  await use(stage, "delegate_task", { title: "Private matter", task: "Look." }, { channel: desk });
  owner.say(desk, "Think hard.");
  await stage.until("the request", () => stage.requests("agent").at(-1)?.state === "open");
  owner.say(desk, "And then this.");
  await stage.settle();

  const busy =
    "**Fact Finder** (researcher) · scripted/second · think:auto (low) · busy · queue 1 · context 1% · 1 task";
  expect((await status(stage)).split("\n")[0]).toBe(busy);
  const isEdit = ({ line }: { line: string }) => line.startsWith("PATCH") && line.endsWith(`/${shown.id}`);
  stage.discord.inject({ on: isEdit, times: 1, retryAfterMs: 3000 });
  clock.advance(11_000);
  await stage.waitForPost(busy, { channel: board });
  await owner.run(desk, "/roundtable stop");
  await stage.waitForPost("think:auto (low) · idle · queue 0", { channel: board });
  const gaps = shown.versions.slice(1).map(({ at }, index) => at - shown.versions[index].at);
  expect(Math.min(...gaps)).toBeGreaterThan(9000);

  const edits = shown.versions.length;
  await stage.restart();
  clock.advance(11_000);
  await stage.settle(1500);
  expect(stage.posts(board)).toEqual([shown]);
  expect(shown.versions).toHaveLength(edits);
});

test("a dashboard that is deleted comes back with one message, which counts the agents that do not fit", async (context) => {
  const clock = movableClock(context);
  const agents = Array.from({ length: 30 }, (_, index) => ({
    name: `clerk${index}`,
    displayName: "Clerk",
    prompt: "File.",
  }));
  const stage = await startStage(context, { ...clock.options, config: { agents }, agent: obedient() });
  await stage.waitForPost(/and \d+ more$/, { channel: await channelNamed(stage, "dashboard") });
  expect((await status(stage, 2)).match(/\(clerk\d+\)/g)).toHaveLength(30);

  await use(stage, "archive", { name: "clerk0" });
  stage.discord.deleteChannel(stage.discord.channel("dashboard"));
  clock.advance(11_000);
  const board = await channelNamed(stage, "dashboard");
  await stage.waitForPost("1 archived", { channel: board });
  clock.advance(11_000);
  await stage.settle(1500);
  expect(stage.posts(board)).toHaveLength(1);
});
