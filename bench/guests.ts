// How long the owner waits for an answer while 500 guests write to a help desk at one instant.
import { setTimeout as sleep } from "node:timers/promises";
import type { Channel, LoopbackDiscord } from "../src/testing/index.ts";
import { median, onStage, peakMb } from "./measure.ts";

const GUESTS = 500;
const MODEL_MS = 200;
const QUIET_TURNS = 9;
const GAP_MS = 250;
const PATIENCE_MS = 150_000;

export async function guests() {
  console.log("The owner's wait in ms: before the flood / right behind it / median during it / longest during it");
  return { answered: await flood(100), "their budget is spent": await flood(0.000001) };
}

function flood(guestDailyUsd: number) {
  const config = (discord: LoopbackDiscord) => {
    const channels = [discord.createChannel("support").id];
    return {
      agents: [{ name: "desk", displayName: "Desk", prompt: "You help visitors.", access: "guest", channels }],
      budget: { guestDailyUsd },
      limits: { messagesPerMinute: 1000 },
    };
  };
  const agent = ({ text }) => ({ text: text.includes('tier="owner"') ? "Yours." : "Theirs.", delayMs: MODEL_MS });
  return onStage({ config, agent }, async (stage) => {
    const { discord, entry } = stage;
    const support = discord.channel("support");
    const question = `<@${discord.bot.id}> When do you open?`;
    const crowd = Array.from({ length: GUESTS }, (_, index) => discord.addPerson(`Guest ${index}`));
    const answeredAt = new Map<string, number>();
    discord.onMessage(({ channel, content, createdAt }) => {
      if (content && channel.parent === support && !answeredAt.has(channel.id)) answeredAt.set(channel.id, createdAt);
    });
    async function ownersWait(channel: Channel): Promise<number> {
      const { id, createdAt } = discord.owner.say(channel, question);
      const inEntry = () => stage.posts().find((post) => post.createdAt > createdAt && post.content.includes("Yours."));
      const probe = () => (channel === entry ? inEntry()?.createdAt : answeredAt.get(id));
      const at = await stage.until("the owner's answer", probe, PATIENCE_MS);
      await sleep(GAP_MS);
      return at - createdAt;
    }

    // The first turns make the webhooks and load what is loaded on first use, and the guest's spends a small budget.
    const first = discord.bob.say(support, question);
    await stage.until("a first guest's answer", () => answeredAt.has(first.id));
    const inBoth = async () => ({ inEntry: await ownersWait(entry), inSupport: await ownersWait(support) });
    const quiet = [];
    while (quiet.length < QUIET_TURNS) quiet.push(await inBoth());

    const began = Date.now();
    const asked = crowd.map((guest) => guest.say(support, question).id);
    const [inEntry, inSupport] = await Promise.all([ownersWait(entry), ownersWait(support)]);
    const during = [];
    while (!asked.every((id) => answeredAt.has(id)) && Date.now() < began + PATIENCE_MS) during.push(await inBoth());
    const waits = (place: string, behind: number): string => {
      const [before, after] = [quiet, during].map((turns) => turns.map((each) => each[place]));
      return [median(before), behind, median(after), Math.max(...after)].join(" / ");
    };
    return {
      "entry channel": waits("inEntry", inEntry),
      "#support": waits("inSupport", inSupport),
      "guests answered": asked.filter((id) => answeredAt.has(id)).length,
      seconds: Math.round((Math.max(...answeredAt.values()) - began) / 1000),
      "peak MB": peakMb(stage),
    };
  });
}
