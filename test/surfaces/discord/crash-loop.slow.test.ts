import { expect, test } from "vitest";
import { startStage } from "../../support/stage.ts";

test("after ten quick unclean starts the next login waits, and a clean stop clears the count", async (context) => {
  const stage = await startStage(context, { child: true });
  for (let start = 2; start <= 10; start++) await stage.restart("kill");
  await stage.kill();
  const started = stage.start({ child: false });
  await context.expect.poll(() => stage.bot.output).toContain("crash loop");
  expect(stage.discord.gateway.counts.identifies).toBe(10);
  await stage.time.hurry(started);
  await stage.restart();
  expect(stage.bot.output).not.toContain("crash loop");
});
