import { rmSync } from "node:fs";
import { expect } from "vitest";
import { MINUTE } from "../../src/lib/time.ts";
import { test } from "../support/concurrent.ts";
import { bash, cardSays, discreet, heardAfter, raise, resultOf, risky, runs, tell } from "../support/holds.ts";
import { order } from "../support/orders.ts";
import { call, finish, startCrew, task } from "../support/projects.ts";
import { type Stage, startStage } from "../support/stage.ts";

async function backUp(stage: Stage): Promise<void> {
  await stage.idle();
  expect((await stage.run(["backup", "backup.tar.gz"])).code).toBe(0);
}

async function restore(stage: Stage): Promise<void> {
  for (const lost of ["roundtable.db", "roundtable.db-wal", "roundtable.db-shm", "work"])
    rmSync(stage.project.path(`data/${lost}`), { recursive: true, force: true });
  expect((await stage.run(["restore", "backup.tar.gz"])).code).toBe(0);
  stage.time.advance(MINUTE);
  await stage.start();
}

test("where the bot has posted since the backup, a restore repeats no message, card or reminder", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const { owner, bot } = stage.discord;
  await resultOf(stage, { name: "schedule_create", args: { title: "Tea", prompt: "Tea time", in_minutes: 5 } });
  const card = await raise(stage, [risky("a")]);
  await backUp(stage);
  await heardAfter(stage, () => owner.press(card, "Approve"));
  await heardAfter(stage, () => stage.time.advance(6 * MINUTE));
  await resultOf(stage, bash("echo b >> runs"));
  await stage.ask(order(bash("echo c >> runs")), "Heard", { channel: owner.dm });
  const general = stage.discord.channel("general");
  owner.say(general, `<@${bot.id}> ${order(bash("echo d >> runs"))}`);
  await stage.until("the mention's command", () => runs(stage).includes("d"));
  await stage.idle();
  await stage.stop();
  stage.time.advance(MINUTE);
  owner.say(stage.entry, "Missed me?");

  const before = stage.requests("agent").length;
  await restore(stage);
  await stage.waitForPost("restored from a backup, and");
  await cardSays(stage, card, "Closed");
  await stage.idle();
  expect(
    stage
      .requests("agent")
      .slice(before)
      .map(({ text }) => text),
  ).toEqual([expect.stringContaining("Missed me?")]);
  expect(runs(stage)).toEqual([]);
  expect(stage.posts().filter(({ content }) => content.startsWith("The bot was restored"))).toHaveLength(1);
});

test("where it has not, a restore carries on exactly", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await raise(stage, [risky("a")]);
  await backUp(stage);
  await stage.stop();
  await restore(stage);
  await tell(stage, "yes");
  expect(runs(stage)).toEqual(["a"]);
  expect(stage.posts().filter(({ content }) => content.includes("restored"))).toEqual([]);
});

test("a project that has gone on since the backup is paused by a restore, until a person resumes it", async (context) => {
  const crew = await startCrew(context);
  const { stage, owner } = crew;
  crew.scripts.a = ({ text }) => (text.includes("Sunday") ? finish() : call("task_block", { reason: "When?" }));
  crew.scripts.b = () => call("bash", { command: "rm notes" });
  await crew.begin([task("a"), task("b")]);
  await crew.reaches("a", "Blocked");
  await backUp(stage);
  owner.say(crew.postOf("a"), "Sunday.");
  await crew.reaches("a", "Done");
  await owner.press(await crew.button("Deny", crew.postOf("b")), "Deny");
  await stage.idle();
  await stage.stop();

  const before = stage.requests("agent").length;
  await restore(stage);
  await stage.waitForPost("paused by a restore");
  await stage.idle();
  expect(stage.requests("agent")).toHaveLength(before);
  crew.scripts.b = () => finish();
  await owner.press(crew.status(), "Resume");
  await crew.reaches("b", "Done");
});
