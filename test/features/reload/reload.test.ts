import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { code, startStage } from "../../support/stage.ts";
import { talk } from "../../support/talk.ts";
import { seenIn } from "../../support/team.ts";

const fromEnv = { model: code('env("MODEL")') };
const starts = ({ logs }) => logs.filter(({ msg }) => msg === "ready").length;

test("what would stop a start, or leave the data behind, is shown and the bot runs on", async (context) => {
  const stage = await startStage(context, { child: true });
  const reload = () => talk(stage).command("/roundtable reload");
  const faults = [
    [{ thinkng: "high" }, /thinkng.*Did you mean thinking/],
    [{ model: "scripted/mian" }, /scripted\/mian is not a model/],
    [{ fallbackModels: ["scripted/secnod"] }, /fallback model.*secnod/],
    [{ dataDir: "elsewhere" }, /another store/],
    [{ http: { port: Number(new URL(stage.discord.apiUrl).port) } }, /cannot listen/],
    [{ discord: { entryChannel: "123456789012345678" } }, /no text channel/],
  ];
  for (const [config, fault] of faults) {
    stage.configure(config);
    expect(await reload()).toMatch(fault);
  }
  await stage.ask("Still there?", "Done.");
  expect(starts(stage.bot)).toBe(1);
});

test("the same process takes up a changed .env, a worker follows, and no message is lost", async (context) => {
  const database = { url: await postgresDatabase(context) };
  // The bot starts with an unusable fallback, so that is no reason to refuse.
  const config = { database, fallbackModels: ["scripted/gone"] };
  const stage = await startStage(context, { child: true, config });
  const { owner, token } = stage.discord;
  const worker = stage.spawn(["worker"]);
  await stage.until("the worker", () => worker.ready);
  stage.agent = ({ text }) => `Got ${text.match(/\bm\d/g)}.`;
  stage.configure({ ...config, ...fromEnv });

  for (const [round, model] of ["second", "third"].entries()) {
    stage.project.write(".env", `DISCORD_TOKEN=${token}\nMODEL=scripted/${model}\n`);
    expect(await talk(stage).command("/roundtable reload")).toContain("restarting");
    owner.say(stage.entry, `m${round}`);
    await stage.until("both to be ready again", () => starts(stage.bot) === round + 2 && starts(worker) === round + 2);
    await stage.waitForPost(`Got m${round}.`);
    await stage.ask("And now?", `${model} ·`);
  }
  expect(seenIn(stage.requests("agent").at(-1)).match(/Got m\d/g)).toEqual(["Got m0", "Got m1"]);
  expect(await stage.stop()).toMatchObject({ code: 0 });
});
