import { expect } from "vitest";
import type { Channel } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import { obedient, order } from "../../support/orders.ts";
import { startResearch } from "../../support/research.ts";
import type { Stage } from "../../support/stage.ts";
import { channelNamed, postsWith, seenIn, use } from "../../support/team.ts";

const hang = () => ({ hang: true });
const open = (stage: Stage) => stage.model.requests.filter(({ state }) => state === "open");
const movedTo = (stage: Stage, channel: Channel, category: string) =>
  stage.until(`#${channel.name} under ${category}`, () => channel.parent?.name === category);

test("an archived agent stops, answers nothing, and comes back with its conversation", async (context) => {
  const { stage } = await startResearch(context, { worker: hang });
  const { owner } = stage.discord;
  const desk = await channelNamed(stage, "editor");
  await use(stage, "agent_update", { name: "editor", category: "Writing" });
  await movedTo(stage, desk, "Writing");
  await use(stage, "delegate_task", { title: "Fastnet", task: "Look." }, { channel: desk });
  stage.agent = obedient(hang);
  owner.say(desk, "Take your time.");
  await stage.until(
    "the worker and the editor",
    () => open(stage).filter(({ model }) => model !== "judge").length === 2,
  );

  expect(await use(stage, "archive", { name: "editor" })).toContain("archived editor");
  await movedTo(stage, desk, "Archive");
  await stage.until("its work to end", () => open(stage).length === 0);
  expect(await use(stage, "message_agent", { to: "editor", text: "Hello?" })).toContain("is archived");
  expect(await use(stage, "archive", { name: "coordinator" })).toContain("cannot be archived");
  const requests = stage.model.requests.length;
  owner.say(desk, "Anyone?");
  await stage.idle();
  expect(stage.model.requests).toHaveLength(requests);

  stage.agent = obedient();
  await use(stage, "unarchive", { name: "editor" });
  await movedTo(stage, desk, "Writing");
  await stage.ask("Back again?", "Noted.", { channel: desk });
  expect(seenIn(stage.requests("agent").at(-1))).toContain("Fastnet");
  expect(await use(stage, "unarchive", { name: "editor" })).toContain("is not archived");
  expect(postsWith(stage, "-# coordinator unarchived editor")).toHaveLength(1);
});

test("archiving a member ends its work in a group, and leaves the others' alone", async (context) => {
  const { stage } = await startResearch(context, { worker: hang });
  const { owner } = stage.discord;
  await use(stage, "group_create", { name: "review", members: ["editor", "researcher"] });
  const room = await channelNamed(stage, "review");
  for (const name of ["editor", "researcher"]) {
    await stage.ask(
      `@${name}\n${order({ name: "delegate_task", args: { title: `By ${name}`, task: name } })}`,
      "Started",
      {
        channel: room,
      },
    );
  }
  stage.agent = obedient(({ model, text }) => {
    if (model === "third") return hang();
    return text.includes("later") ? "Second answer." : "First answer.";
  });
  owner.say(room, "@editor @researcher now");
  await stage.until("the editor", () => open(stage).some(({ model }) => model === "third"));
  owner.say(room, "And later this.");
  await stage.heardAll(room);

  expect(await use(stage, "archive", { name: "editor" })).toContain("took it out of review");
  await stage.waitForPost("First answer.", { channel: room });
  await stage.waitForPost("Second answer.", { channel: room });
  await stage.until(
    "only the researcher's task",
    () =>
      open(stage)
        .map(({ text }) => text)
        .join() === "researcher",
  );
  expect(await use(stage, "agent_list", {})).toContain("group review: researcher; host researcher");

  await use(stage, "archive", { name: "review" });
  await movedTo(stage, room, "Archive");
  await stage.until("the group's research to end", () => open(stage).length === 0);
  await use(stage, "unarchive", { name: "review" });
  await movedTo(stage, room, "Groups");
});

test("a deleted channel archives its agent; the entry channel, and one missing at start, is made again", async (context) => {
  const { stage } = await startResearch(context);
  const { discord } = stage;
  await stage.ask("Remember the Fastnet.", "Relayed.", { channel: await channelNamed(stage, "editor") });
  discord.deleteChannel(discord.channel("editor"));
  discord.deleteChannel(stage.entry);
  await channelNamed(stage, "roundtable");
  expect(await use(stage, "agent_get", { name: "editor" })).toContain("archived");
  await use(stage, "unarchive", { name: "editor" });
  await channelNamed(stage, "editor");

  await stage.stop();
  discord.deleteChannel(discord.channel("editor"));
  await stage.start();
  await stage.ask("Still there?", "Relayed.", { channel: await channelNamed(stage, "editor") });
  expect(seenIn(stage.requests("agent").at(-1))).toContain("Fastnet");
});
