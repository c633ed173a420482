import { expect } from "vitest";
import { DIALECTS } from "../store/setup.ts";
import { test } from "../support/concurrent.ts";
import { postgresDatabase } from "../support/databases.ts";
import { call } from "../support/orders.ts";
import { createStage, startStage } from "../support/stage.ts";
import { AGENTS, channelNamed } from "../support/team.ts";

test.for(DIALECTS)(
  "on %s, a message is answered as the owner's, whether or not the bot was running",
  async (dialect, context) => {
    const url = dialect === "postgres" ? await postgresDatabase(context) : undefined;
    const config = ({ owner }) => ({ agents: AGENTS, database: { url }, owner: { id: owner.id } });
    const stage = await createStage(context, { config, agent: ({ text }) => `Got ${text.match(/\bm\d/g)}.` });
    expect(await stage.run(["send", "Fact Finder", "- tidy", "m1"])).toMatchObject({ code: 0, output: "" });
    await stage.start();
    const channel = await channelNamed(stage, "researcher");
    await stage.waitForPost("Got m1.", { channel });

    expect((await stage.run(["send", "researcher"], { stdin: `@everyone m2 ${stage.discord.token}\n` })).code).toBe(0);
    stage.time.advance(5000);
    await stage.waitForPost("Got m2.", { channel });
    expect(stage.posts(channel).map(({ content }) => content)).toEqual(
      ["tidy m1", "Got m1.", "@everyone m2 [secret]", "Got m2."].map((text) => expect.stringContaining(text)),
    );
    expect(stage.requests("agent").at(-1).tools).toContain("bash");
  },
);

test("it is no go-ahead, and what it cannot send it names", async (context) => {
  const steps = [call("bash", { command: "rm -r notes" })];
  const stage = await startStage(context, { agent: () => steps.shift() ?? "Done." });
  const card = await stage.ask("Tidy up", "Waiting for a go-ahead");
  const sends = [["coordinator", "yes"], ["cordinator", "Hello"], ["coordinator"]].map((args) =>
    stage.run(["send", ...args]),
  );
  const outcomes = await Promise.all([...sends, stage.run(["send", "coordinator"], { stdin: "x".repeat(100_001) })]);
  expect(outcomes.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual(
    [/^0 $/, /^1 .*Nearest: coordinator/, /^1 .*nothing to send/, /^1 .*100,000/].map((text) =>
      expect.stringMatching(text),
    ),
  );
  stage.time.advance(5000);
  await stage.waitForPost("Done.");
  expect(card.buttons.flat()).not.toEqual([]);
});
