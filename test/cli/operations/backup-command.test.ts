import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { answered, echo, markers } from "../../support/echo.ts";
import { startStage } from "../../support/stage.ts";

test("a backup taken in the middle of a turn holds no credential, and carries the bot over to Postgres", async (context) => {
  const url = await postgresDatabase(context);
  const stage = await startStage(context, { child: true, agent: echo });
  stage.project.write("data/work/notes.txt", "kept in place");
  await stage.ask("m1", "heard m1");
  stage.agent = () => ({ hang: true });
  stage.discord.owner.say(stage.entry, "m2");
  await stage.until("the second turn", () => stage.requests("agent").length === 2);
  // Posted after the backup, it would show that the bot had gone on.
  await stage.waitForPost("Working");

  expect(await stage.run(["backup", "move.tar.gz"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("2 turns"),
  });
  const contents = gunzipSync(readFileSync(stage.project.path("move.tar.gz"))).toString();
  const webhookTokens = stage.discord.requests.flatMap(
    ({ line }) => /^POST \/webhooks\/\d+\/([^/?]+)/.exec(line)?.[1] ?? [],
  );
  expect(webhookTokens).not.toEqual([]);
  for (const secret of [stage.discord.token, stage.model.apiKey, ...webhookTokens])
    expect(contents).not.toContain(secret);
  expect(contents).toContain("kept in place");
  const overRunning = await stage.run(["restore", "move.tar.gz"]);
  expect([overRunning.code, overRunning.stderr]).toEqual([1, expect.stringContaining("is not empty")]);

  await stage.kill();
  stage.agent = echo;
  stage.configure({ database: { url } });
  const restored = await stage.run(["restore", "move.tar.gz"]);
  expect([restored.code, restored.output]).toEqual([0, expect.stringContaining("into Postgres at 127.0.0.1")]);
  const channels = stage.discord.channels.length;
  await stage.start();
  await stage.waitForPost("heard m2");
  await stage.ask("m3", "heard m3");
  expect(answered(stage)).toEqual(markers(1, 3));
  expect(JSON.stringify(stage.requests("agent").at(-1)?.body.messages)).toContain("heard m1");
  expect(stage.discord.channels).toHaveLength(channels);
  expect((await stage.run(["backup", "from-postgres.tar.gz"])).stdout).toContain("3 turns");
});
