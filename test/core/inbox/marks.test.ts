import { DatabaseSync } from "node:sqlite";
import { expect } from "vitest";
import type { Message } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import { occupy } from "../../support/holds.ts";
import { type Stage, startStage } from "../../support/stage.ts";

const ADDING = /^PUT .*\/reactions\//;
const REMOVAL = /^DELETE .*\/reactions\//;
const config = { steering: false };

const asked = (stage: Stage, route: RegExp) => stage.discord.requests.filter(({ line }) => route.test(line));

async function waiting(stage: Stage, channel = stage.entry): Promise<Message> {
  const message = stage.discord.owner.say(channel, "And another thing");
  await stage.until("the mark", () => message.reactions.size > 0);
  return message;
}

test("a mark goes although the answer to its making is lost and its removal meets 502s", async (context) => {
  const stage = await startStage(context, { config });
  const release = await occupy(stage);
  stage.discord.inject({ on: ADDING, times: 1, loseAnswer: "reset" });
  stage.discord.inject({ on: REMOVAL, times: 2, status: 502 });
  const message = await waiting(stage);
  release();
  await stage.time.hurry(stage.idle());
  expect([message.reactions.size, asked(stage, REMOVAL).length]).toEqual([0, 3]);
});

test("a mark that is slow to be made is removed after it, not before", async (context) => {
  const stage = await startStage(context, { config });
  const release = await occupy(stage);
  const gate = Promise.withResolvers<void>();
  stage.discord.inject({ on: ADDING, heldUntil: gate.promise });
  const message = stage.discord.owner.say(stage.entry, "And another thing");
  await stage.until("the request", () => asked(stage, ADDING).length);
  release();
  await stage.waitForPost("Done.", { after: message });
  gate.resolve();
  await stage.idle();
  expect([message.reactions.size, asked(stage, REMOVAL).length]).toEqual([0, 1]);
});

test("a mark that a kill left on an answered message goes at the next start, and is then forgotten", async (context) => {
  const stage = await startStage(context, { child: true, config });
  const release = await occupy(stage);
  const message = await waiting(stage);
  const lift = stage.discord.inject({ on: REMOVAL, status: 503 });
  release();
  await stage.waitForPost("Done.", { after: message });
  await stage.kill();
  lift();
  await stage.start({ child: false });
  await stage.idle();
  expect(message.reactions.size).toBe(0);

  const removals = asked(stage, REMOVAL).length;
  await stage.restart();
  await stage.idle();
  expect(asked(stage, REMOVAL)).toHaveLength(removals);
});

test("a mark that 0.2.0 noted in the message's own row goes too", async (context) => {
  const stage = await startStage(context, { child: true, config });
  await occupy(stage);
  const message = await waiting(stage);
  await stage.kill();
  {
    using db = new DatabaseSync(stage.project.path("data/roundtable.db"));
    db.exec(`delete from settings where key = 'discord.marks';
      update inbox set input = json_set(input, '$.marked', json('true')) where turn is null`);
  }
  await stage.start({ child: false });
  await stage.idle();
  expect(message.reactions.size).toBe(0);
});
