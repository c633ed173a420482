import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { globSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { encode } from "fast-png";
import { expect } from "vitest";
import { MINUTE } from "../../../src/lib/time.ts";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { blankPng, pdf } from "../../support/samples.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";
import { byWorker, startWithWorker } from "../../support/workers.ts";

const DOWNLOAD = /^GET \/attachments/;
const notes = { name: "notes.txt", data: "Springs on Friday" };
const manual = { name: "manual.pdf", data: pdf(...Array(1500).fill("High water")) };

const downloads = (stage: Stage) => globSync(stage.project.path("data/attachments/incoming/*"));
const downloaded = (stage: Stage, count: number) =>
  stage.until("the downloads", () => downloads(stage).filter((path) => /\d-\d+$/.test(path)).length === count);
const helperOf = (stage: Stage) =>
  stage.until("a helper", () =>
    Number(String(spawnSync("pgrep", ["-P", String(stage.bot.child.pid), "-f", "helper.worker"]).stdout)),
  );

/** Keeps a turn running until `release`, so that the next messages wait. */
async function holdTurn(stage: Stage): Promise<() => void> {
  const gate = Promise.withResolvers<string>();
  stage.agent = () => gate.promise;
  stage.discord.owner.say(stage.entry, "first");
  await stage.until("the first turn", () => stage.requests("agent").length);
  stage.agent = () => "Next.";
  return () => gate.resolve("Done.");
}

test("a waiting message keeps its file after the link has expired, and a deleted one leaves none", async (context) => {
  const stage = await startStage(context);
  const { owner } = stage.discord;
  const release = await holdTurn(stage);
  owner.say(stage.entry, "kept", { files: [notes] });
  const regretted = owner.say(stage.entry, "regretted", { files: [{ name: "diary.txt", data: "Dear diary" }] });
  await downloaded(stage, 2);
  stage.discord.inject({ on: DOWNLOAD, status: 404 });
  owner.delete(regretted);
  await stage.heardAll();
  stage.time.advance(MINUTE);
  await downloaded(stage, 1);

  release();
  await stage.waitForPost("Next.");
  expect(stage.requests("agent")[1].text).toContain(notes.data);
  expect(downloads(stage)).toEqual([]);
});

test("a download that hangs holds up neither the listener nor Stop", async (context) => {
  const stage = await startStage(context);
  const { owner } = stage.discord;
  const gate = Promise.withResolvers<void>();
  stage.discord.inject({ on: DOWNLOAD, heldUntil: gate.promise });
  owner.say(stage.entry, "read", { files: [notes] });
  await stage.heardAll();
  await owner.run(stage.entry, "/roundtable stop");
  expect((await toolUser(stage).turn("hello")).text).not.toContain(notes.data);
  gate.resolve();
});

test.for([
  ["its helper", "its reader crashed"],
  ["the bot", "the bot crashed while reading it"],
])("when %s dies over a file, the message is answered with the others", async ([victim, reason], context) => {
  const stage = await startStage(context, { child: true, agent: () => "Answered." });
  stage.discord.owner.say(stage.entry, "read", { files: [notes, manual, { name: "last.txt", data: "Neaps" }] });
  const helper = await helperOf(stage);
  if (victim === "the bot") await stage.restart("kill");
  else process.kill(helper, "SIGKILL");

  await stage.waitForPost(`manual.pdf was skipped, because ${reason}`);
  await stage.waitForPost("Answered.");
  const [{ text }] = stage.requests("agent");
  expect(text.match(/Springs|High water|was skipped|Neaps/g)).toEqual(["Springs", "was skipped", "Neaps"]);
});

test("a clean restart while a file is being read is no crash", async (context) => {
  const stage = await startStage(context, { child: true, agent: () => "Answered." });
  stage.discord.owner.say(stage.entry, "read", { files: [manual] });
  // Paused, it outlasts the time that a shutdown gives to running turns.
  process.kill(await helperOf(stage), "SIGSTOP");
  await stage.restart();
  await stage.waitForPost("Answered.");
  expect(stage.requests("agent")[0].text).toContain("High water");
});

test("two images that do not fit in memory together are both read", async (context) => {
  const stage = await startStage(context, { child: true, agent: () => "Seen." });
  const files = [{ name: "scan.png", data: blankPng(7500, { interlaced: true }) }];
  await Promise.all(
    [stage.entry, stage.discord.owner.dm].map((channel) => stage.ask("look", "Seen.", { channel, files })),
  );
  expect(stage.requests("agent").map((request) => everythingIn(request).includes(";base64,"))).toEqual([true, true]);
});

test("a worker reads a file that the bot downloaded before it stopped", async (context) => {
  const { stage } = await startWithWorker(context, await postgresDatabase(context));
  const release = await holdTurn(stage);
  stage.discord.owner.say(stage.entry, "read", { files: [{ name: "tides.pdf", data: pdf("Low water") }] });
  await downloaded(stage, 1);
  stage.discord.inject({ on: DOWNLOAD, status: 404 });
  await stage.stop();
  release();
  const request = await stage.until("its turn", () => stage.requests("agent").find(({ text }) => /tides/.test(text)));
  expect([byWorker(request), request.text]).toEqual([true, expect.stringContaining("Low water")]);
});

test("an owner's photo is stored once, and the agent sees the same whatever becomes of that copy", async (context) => {
  const stage = await startStage(context);
  const { turn } = toolUser(stage);
  const data = Buffer.from(encode({ width: 800, height: 600, channels: 3, data: randomBytes(800 * 600 * 3) }));
  const imageIn = (request) => /;base64,([^"]+)/.exec(everythingIn(request))[1];
  const first = await turn("look", { files: [{ name: "photo.png", data }] });

  const copy = stage.project.path(`data/work/${/received\S+/.exec(first.text)[0]}`);
  const stored = readdirSync(stage.project.path("data"), { recursive: true }).map((path) =>
    stage.project.path(`data/${path}`),
  );
  // A real shell has the whole workspace copied, for undo.
  const large = stored.filter((path) => !/-wal$|\/versions\//.test(path) && statSync(path).size > data.length / 3);
  expect(large).toEqual([copy]);
  expect(statSync(copy).size).toBe(data.length);

  writeFileSync(copy, "overwritten");
  expect(imageIn(await turn())).toBe(imageIn(first));
  rmSync(copy);
  expect(imageIn(await turn())).toBe(imageIn(first));
});
