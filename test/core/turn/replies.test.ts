import { expect } from "vitest";
import type { Message } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import { startStage } from "../../support/stage.ts";

const isFinal = ({ content }: Message) => content.includes("think:");

test("a long reply streams by slow edits and arrives whole, without reasoning, tool JSON or pings", async (context) => {
  const stage = await startStage(context);
  const rows = Array.from({ length: 150 }, (_, index) => `const row${index} = "🧭 north";`);
  const text = `Ahoy @everyone and ${stage.discord.alice.mention}\n\`\`\`js\n${rows.join("\n")}\n\`\`\`\nFinished.`;
  stage.agent = ({ toolResult }) =>
    toolResult
      ? { reasoning: "private musing", text, tokenMs: 6 }
      : { toolCalls: [{ name: "agent_get", args: { name: "coordinator" } }] };
  await stage.ask("write it", isFinal);
  await stage.idle();

  const pages = stage.posts().filter(({ content }) => content.includes("const row"));
  expect(pages.flatMap(({ content }) => content.match(/^const .*/gm))).toEqual(rows);
  expect(pages.map(({ content }) => content.match(/```/g)?.length)).toEqual(pages.map(() => 2));
  expect(pages.some(({ versions }) => versions.length > 1)).toBe(true);
  for (const { versions, pinged } of stage.posts()) {
    expect(pinged).toEqual([]);
    expect(versions.map(({ content }) => content).join()).not.toMatch(/private musing|\{"name"/);
    // A busy machine delays single requests, so the rate is taken over the message's whole life.
    const seconds = (versions.at(-1).at - versions[0].at) / 1000;
    expect(versions.length - 1).toBeLessThanOrEqual(Math.ceil(seconds));
  }
});

test("typing shows while a turn runs, and is not renewed after it", async (context) => {
  const stage = await startStage(context);
  stage.agent = async () => {
    await stage.until("typing", () => stage.entry.typing.length > 0);
    return "Done.";
  };
  await stage.ask("hello", "Done.");
  await stage.idle();
  const shown = stage.entry.typing.length;
  // Typing lasts ten seconds, so a renewal would come within them.
  stage.time.advance(10_000);
  // Typing is not work that keeps the bot busy, so this waits for a request that the bot makes after it.
  await stage.discord.owner.run(stage.entry, "/roundtable status");
  await stage.idle();
  expect(stage.entry.typing).toHaveLength(shown);
});

test("a failed turn gives the provider's words and a fix, not the last answer, and the next one works", async (context) => {
  const stage = await startStage(context, { agent: () => "The first answer." });
  await stage.ask("one", "The first answer.");
  stage.agent = () => ({ error: { status: 401, message: "This key was revoked" } });
  expect((await stage.ask("two", "This key was revoked")).content).toContain("roundtable doctor");
  stage.agent = () => "The third answer.";
  await stage.ask("three", "The third answer.");
  expect(stage.posts().filter(({ content }) => content.includes("The first answer."))).toHaveLength(1);
});
