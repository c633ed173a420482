import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { obedient } from "../../support/orders.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { AGENTS, channelNamed, use } from "../../support/team.ts";

async function status(stage: Stage, pages = 1): Promise<string> {
  const { replies } = await stage.discord.owner.run(stage.entry, "/roundtable status");
  await stage.until("the status", () => replies[pages - 1]?.content);
  return replies.map(({ content }) => content).join("\n");
}

/** The parts of an agent's line. */
function factsOn(agent: string, text: string): string[] {
  return (
    text
      .split("\n")
      .find((line) => line.includes(`(${agent})`))
      ?.split(" · ") ?? []
  );
}

const including = (...facts: string[]) => expect.arrayContaining(facts);

test("status and the dashboard show what each agent does, in one message that changes only with it", async (context) => {
  const stage = await startStage(context, {
    config: { agents: AGENTS },
    agent: obedient(() => ({ hang: true })),
    worker: () => ({ hang: true }),
  });
  const { owner } = stage.discord;
  const board = await channelNamed(stage, "dashboard");
  const shown = await stage.time.hurry(stage.waitForPost("(editor)", { channel: board }));
  expect(factsOn("editor", shown.content)).toEqual(
    including("**Editor** (editor)", "scripted/third", "think:high", "idle"),
  );
  const desk = stage.discord.channel("researcher");
  await use(stage, "delegate_task", { title: "Private matter", task: "Look." }, { channel: desk });
  owner.say(desk, "Think hard.");
  await stage.until("the request", () => stage.requests("agent").at(-1)?.state === "open");
  owner.say(desk, "And then this.");
  await stage.heardAll(desk);

  const busy = factsOn("researcher", await status(stage));
  expect(busy).toEqual(including("**Fact Finder** (researcher)", "scripted/second", "think:auto (low)"));
  expect(busy).toEqual(including("busy", "queue 1", "context 1%", "1 task"));
  const isEdit = ({ line }: { line: string }) => line.startsWith("PATCH") && line.endsWith(`/${shown.id}`);
  stage.discord.inject({ on: isEdit, times: 1, retryAfterMs: 3000 });
  stage.time.advance(11_000);
  await stage.waitForPost(({ content }) => factsOn("researcher", content).join() === busy.join(), { channel: board });
  await owner.run(desk, "/roundtable stop");
  await stage.time.hurry(stage.until("the next edit", () => factsOn("researcher", shown.content).includes("idle")));
  expect(factsOn("researcher", shown.content)).toEqual(including("think:auto (low)", "queue 0"));
  const gaps = shown.versions.slice(1).map(({ at }, index) => at - shown.versions[index].at);
  expect(Math.min(...gaps)).toBeGreaterThan(9000);

  const edits = shown.versions.length;
  await stage.restart();
  stage.time.advance(11_000);
  await stage.idle();
  expect(stage.posts(board)).toEqual([shown]);
  expect(shown.versions).toHaveLength(edits);
});

test("a dashboard that is deleted comes back with one message, which counts the agents that do not fit", async (context) => {
  const agents = Array.from({ length: 30 }, (_, index) => ({
    name: `clerk${index}`,
    displayName: "Clerk",
    prompt: "File.",
  }));
  const stage = await startStage(context, { config: { agents }, agent: obedient() });
  await stage.waitForPost(/and \d+ more$/, { channel: await channelNamed(stage, "dashboard") });
  expect((await status(stage, 2)).match(/\(clerk\d+\)/g)).toHaveLength(30);

  await use(stage, "archive", { name: "clerk0" });
  stage.discord.deleteChannel(stage.discord.channel("dashboard"));
  stage.time.advance(11_000);
  const board = await channelNamed(stage, "dashboard");
  await stage.time.hurry(stage.waitForPost("1 archived", { channel: board }));
  stage.time.advance(11_000);
  await stage.idle();
  expect(stage.posts(board)).toHaveLength(1);
});
