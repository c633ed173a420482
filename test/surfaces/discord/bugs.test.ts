// These tests break the bot's own code, so they run one at a time.
import { afterEach, expect, test, vi } from "vitest";
import { Receiver } from "../../../src/surfaces/discord/receiver.ts";
import { DiscordSurface } from "../../../src/surfaces/discord/surface.ts";
import { DiscordTransport } from "../../../src/surfaces/discord/transport.ts";
import { answered, echo } from "../../support/echo.ts";
import { judgeSays, occupy, privately, raise, risky, runs } from "../../support/holds.ts";
import { obedient } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";

const bug = new TypeError("Cannot read properties of null");

afterEach(() => void vi.restoreAllMocks());

test("a bug in reading a waiting yes again fails that turn visibly, approves nothing and frees the queue", async (context) => {
  const stage = await startStage(context, { agent: obedient(), config: { steering: false } });
  const card = await raise(stage, [risky("a")]);
  const release = await occupy(stage);
  stage.judge = () => judgeSays("yes");
  stage.discord.owner.say(stage.entry, "yes", { replyTo: card });
  await stage.heardAll();
  vi.spyOn(DiscordSurface.prototype, "reread").mockRejectedValueOnce(bug);
  release();
  await stage.waitForPost(`This turn failed: ${bug.message}`);
  expect(runs(stage)).toEqual([]);
  stage.discord.owner.say(stage.entry, "yes", { replyTo: card });
  await stage.until("the call to run after a second yes", () => runs(stage).length);
});

test("a bug in looking up a turn's author fails that turn visibly", async (context) => {
  const stage = await startStage(context, { agent: echo, config: { steering: false } });
  const release = await occupy(stage);
  stage.discord.owner.say(stage.entry, "m1");
  await stage.heardAll();
  vi.spyOn(DiscordSurface.prototype, "admit").mockRejectedValueOnce(bug);
  release();
  await stage.waitForPost(`This turn failed: ${bug.message}`);
  await stage.ask("m2", "m2.");
});

test("a bug in taking a message in blocks no later one, and the owner is told", async (context) => {
  const stage = await startStage(context, { agent: echo });
  await stage.idle();
  vi.spyOn(Receiver.prototype, "speakerOf").mockRejectedValueOnce(bug);
  stage.discord.owner.say(stage.entry, "m1");
  await stage.ask("m2", "m2.");
  await stage.waitForPost(/passed over.*Cannot read/, { channel: stage.discord.owner.dm });
  expect(answered(stage)).toEqual(["m2"]);
});

test("a bug in posting an answer blocks no later one: it goes to its asker directly, and the owner is told", async (context) => {
  const stage = await startStage(context, { agent: echo });
  const { send } = DiscordTransport.prototype;
  vi.spyOn(DiscordTransport.prototype, "send").mockImplementation(function (this: DiscordTransport, to, page, ...rest) {
    const isBroken = to.conversation.kind === "home" && page.text.includes("m1");
    return isBroken ? Promise.reject(bug) : send.call(this, to, page, ...rest);
  });
  const channel = stage.discord.owner.dm;
  stage.discord.owner.say(stage.entry, "m1");
  await stage.waitForPost("m1.", { channel });
  await stage.waitForPost(/fault in the bot.*Cannot read/, { channel });
  await stage.ask("m2", "m2.");
});

test("a bug before a command is not blamed on Discord", async (context) => {
  const stage = await startStage(context);
  vi.spyOn(DiscordSurface.prototype, "admit").mockRejectedValueOnce(bug);
  const answer = await privately(stage, stage.discord.owner.run(stage.entry, "/roundtable status"));
  expect(answer.content).toContain("a fault in the bot");
});
