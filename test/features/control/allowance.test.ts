import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { asking, DIALECTS, startCrew } from "../../support/crew.ts";
import { privately } from "../../support/holds.ts";
import { call } from "../../support/orders.ts";
import { channelNamed, use } from "../../support/team.ts";
import { withButton } from "../../support/workspace.ts";

/** Asks again after each answer, until it has had `times` of them. */
function insisting(to: string, times: number) {
  let answers = 0;
  return ({ toolResult, text }) => {
    if (toolResult) return "Asked.";
    if (text.includes("<rt:answer")) answers++;
    return answers < times ? call("message_agent", asking(to, "@editor @researcher Next.").args) : "All done.";
  };
}

test.for(DIALECTS)("on %s, Continue takes up a refused call, once, after a restart too", async (dialect, context) => {
  const { stage, plays, requestsOf } = await startCrew(context, { dialect });
  const { alice, bob, owner } = stage.discord;
  plays.coordinator = insisting("editor", 20);
  const notice = await stage.ask("Begin", withButton("Continue"), { as: alice });
  await stage.idle();
  expect(requestsOf("editor")).toHaveLength(8);
  await stage.restart();

  expect((await privately(stage, bob.press(notice, "Continue"))).content).toContain("only Alice or the owner");
  await Promise.all([alice.press(notice, "Continue"), owner.press(notice, "Continue")]);
  const second = await stage.waitForPost(withButton("Continue"), { after: notice });
  await stage.idle();
  expect([requestsOf("editor").length, notice.buttons]).toEqual([16, []]);
  expect(notice.content).toContain("Continued by");

  await owner.press(second, "Continue");
  await stage.waitForPost("All done.");
  expect(requestsOf("editor")).toHaveLength(20);
  expect(requestsOf("editor").at(-1).text).toContain('tier="member"');
});

test("Continue takes up the seats and answers whose turns were refused, wherever it is pressed", async (context) => {
  const { stage, plays, answersTo } = await startCrew(context);
  await use(stage, "group_create", { name: "review", members: ["researcher", "editor"], host: "researcher" });
  const room = await channelNamed(stage, "review");
  // A round costs three turns with its answer, so the allowance ends in the middle of the sixth.
  plays.coordinator = insisting("review", 6);
  plays.researcher = () => "Concluded.";
  await stage.ask("Begin", withButton("Continue"));
  const inRoom = await stage.waitForPost(withButton("Continue"), { channel: room });
  await stage.idle();
  expect(answersTo("coordinator")).toHaveLength(5);

  await stage.discord.owner.press(inRoom, "Continue");
  await stage.waitForPost("All done.");
  await stage.idle();
  expect(answersTo("coordinator").map(({ text }) => text.includes("Concluded."))).toEqual(Array(6).fill(true));
  expect(stage.posts().filter(withButton("Continue"))).toEqual([]);
});
