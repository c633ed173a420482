import { expect } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/lib/time.ts";
import { test } from "../../support/concurrent.ts";
import { privately } from "../../support/holds.ts";
import { startStage } from "../../support/stage.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";

const everyone = { access: { members: { everyone: true } } };
const runsOf = (stage, prompt) =>
  stage.requests("agent").filter(({ text }) => new RegExp(`<rt:schedule.*\n${prompt}`).test(text));

async function command(stage, person, line, options = {}) {
  const interaction = await person.run(stage.entry, `/roundtable schedule ${line}`, options);
  return stage.until("the answer", () => interaction.replies[0]?.content);
}

test("a reminder pings its maker where it was made, at the tier they have by then, and says when it is late", async (context) => {
  const stage = await startStage(context, {
    // Three hours later it is now, so that a child process, on real time, can take over.
    startsAt: Date.now() - 3 * HOUR,
    config: (discord) => ({ timeZone: "Asia/Tokyo", access: { admins: { users: [discord.alice.id] } } }),
  });
  const { use } = toolUser(stage, () => "Send the invoice.");
  const { alice, owner } = stage.discord;
  const thread = owner.openThread(stage.entry, "bills");
  const remind = (prompt, in_minutes) =>
    use("schedule_create", { title: "Invoice", prompt, in_minutes }, { as: alice, channel: thread });
  expect(await remind("later", 90)).toMatch(/next run \w+day.* \(Asia\/Tokyo\), in 90 minutes/);
  await remind("soon", 0.01);
  expect((await stage.waitForPost("Send the invoice.", { channel: thread })).pinged).toEqual([alice.id]);
  expect(runsOf(stage, "soon")[0].tools).toContain("skill_write");
  expect(runsOf(stage, "soon")[0].text).not.toContain("This is late");

  await stage.stop();
  stage.configure(everyone);
  stage.time.advance(3 * HOUR);
  await stage.start({ child: true });
  const notice = await stage.waitForPost("Invoice. This is late", { channel: thread });
  await stage.waitForPost("Send the invoice.", { channel: thread, after: notice });
  await stage.restart("kill", { child: false });
  expect(await use("schedule_list")).toBe("There are none.");
  expect(runsOf(stage, "later")).toHaveLength(1);
  expect(runsOf(stage, "later")[0].tools).not.toContain("skill_write");
});

test("a repeating job fires once in a repeated hour and once after downtime, and can stay silent", async (context) => {
  const stage = await startStage(context, {
    startsAt: Date.parse("2037-10-24T12:00Z"),
    config: { timeZone: "Europe/Berlin" },
  });
  const { use } = toolUser(stage, () => "[silent]");
  await use("schedule_create", { title: "Anchor", prompt: "watch", cron: "30 2,14 * * 0" });
  stage.time.advanceTo("2037-10-25T00:30Z");
  await stage.until("the run", () => runsOf(stage, "watch").length > 0);
  expect(await use("schedule_list")).toContain("25 October 2037 at 14:30");

  await stage.stop();
  stage.time.advance(30 * DAY);
  await stage.start();
  await stage.until("the late run", () => runsOf(stage, "watch").length > 1);
  expect(await use("schedule_list")).toContain("29 November 2037 at 02:30");
  expect(runsOf(stage, "watch")).toHaveLength(2);
  expect(stage.posts().filter(({ content }) => content.includes("silent"))).toEqual([]);
});

test("the runs of a job do not pile up behind a long turn", async (context) => {
  const release = Promise.withResolvers<string>();
  const stage = await startStage(context);
  const { use, turn } = toolUser(stage, () => release.promise);
  await use("schedule_create", { title: "Anchor", prompt: "watch", cron: "*/5 * * * *" });
  for (let due = 0; due < 4; due++) {
    stage.time.advance(5 * MINUTE);
    await context.expect
      .poll(() => command(stage, stage.discord.owner, "list"), { timeout: 30_000, interval: 300 })
      .not.toContain("ago");
  }
  await command(stage, stage.discord.owner, "cancel", { id: "1" });
  release.resolve("Holding.");
  await turn();
  expect(runsOf(stage, "watch")).toHaveLength(2);
});

test("people manage their own schedules, a member at most ten, and the owner all", async (context) => {
  const stage = await startStage(context, { config: everyone });
  const { use } = toolUser(stage, () => "Ran.");
  const { alice, bob, owner } = stage.discord;
  const create = (title) => use("schedule_create", { title, prompt: title, in_minutes: 600 }, { as: alice });
  for (let made = 1; made <= 10; made++) await create(`Job${made}`);
  expect(await create("Job11")).toContain("at most 10");

  expect(await use("schedule_list", {}, { as: bob })).toBe("There are none.");
  expect(await use("schedule_update", { id: 1, prompt: "mine" }, { as: bob })).toContain("no schedule");
  expect(await use("schedule_cancel", { id: 1 }, { as: bob })).toContain("no schedule");
  for (const word of ["run", "cancel"]) expect(await command(stage, bob, word, { id: "1" })).toContain("no schedule");

  expect(await use("schedule_update", { id: 1, cron: "0 9 1 1 *" }, { as: alice })).toContain("repeats");
  const [choice] = await alice.autocomplete(stage.entry, "/roundtable schedule run", { id: "job2" });
  await command(stage, alice, "run", { id: choice.value });
  await stage.waitForPost("Ran.");
  expect(runsOf(stage, "Job2")).toHaveLength(1);
  expect(await command(stage, owner, "list")).toContain(`"Job2" for ${alice.name}`);
  expect(await command(stage, owner, "cancel", { id: "2" })).toBe("Cancelled Job2.");
  expect(await use("schedule_cancel", { id: 3 }, { as: alice })).toContain("cancelled");
  expect(await command(stage, alice, "list")).not.toMatch(/Job[23]/);
});

test("a scheduled turn that makes a schedule is held, and its card pings", async (context) => {
  const stage = await startStage(context);
  const again = { name: "schedule_create", args: { title: "Again", prompt: "again", in_minutes: 600 } };
  const { use } = toolUser(stage, ({ text }) => (text.includes("<rt:result") ? "Made." : { toolCalls: [again] }));
  const { owner } = stage.discord;
  await use("schedule_create", { title: "First", prompt: "first", in_minutes: 0.01 });
  const card = await stage.waitForPost("a scheduled turn is setting a schedule");
  expect(card.pinged).toEqual([owner.id]);
  expect(await command(stage, owner, "list")).toContain("no schedules");
  await owner.press(card, "Approve");
  await stage.waitForPost("Made.");
  expect(await command(stage, owner, "list")).toContain("Again");
});

test("three failures in a row pause a job and tell the owner, and a reminder that fails is still named", async (context) => {
  const stage = await startStage(context);
  const failure = { error: { status: 400, message: "Bad request" } };
  let working = false;
  const { use } = toolUser(stage, () => (working ? "Fine." : failure));
  const { owner } = stage.discord;
  const runOnce = async (works) => {
    working = works;
    await command(stage, owner, "run", { id: "1" });
    // The list waits its turn behind the run.
    return use("schedule_list");
  };
  await use("schedule_create", { title: "Digest", prompt: "digest", cron: "0 9 29 2 *" });
  for (const works of [false, false, true, false, false]) expect(await runOnce(works)).toContain("next run");
  expect(await runOnce(false)).toContain("paused");
  await stage.waitForPost(/"Digest" is paused.*Bad request/s, { channel: owner.dm });
  expect(await use("schedule_update", { id: 1 })).toContain("next run");

  await use("schedule_create", { title: "Dentist", prompt: "remind", in_minutes: 0.01 });
  await stage.waitForPost('the reminder "Dentist"');
});

test("a job whose thread was deleted calls no model, and is paused", async (context) => {
  const stage = await startStage(context);
  const { use } = toolUser(stage, () => "The digest.");
  const { owner } = stage.discord;
  const thread = owner.openThread(stage.entry, "news");
  await use("schedule_create", { title: "Digest", prompt: "digest", cron: "0 9 29 2 *" }, { channel: thread });
  await command(stage, owner, "run", { id: "1" });
  await stage.waitForPost("The digest.", { channel: thread });

  stage.discord.deleteChannel(thread);
  for (let run = 0; run < 3; run++) await command(stage, owner, "run", { id: "1" });
  await stage.waitForPost(/"Digest" is paused.*thread has been deleted/s, { channel: owner.dm });
  await stage.stop();
  stage.discord.refusals.splice(0);
  expect(runsOf(stage, "digest")).toHaveLength(1);
});

test("notify_owner sends a direct message, or pings in the channel when those are closed", async (context) => {
  const stage = await startStage(context);
  const { use } = toolUser(stage);
  const { owner } = stage.discord;
  await use("notify_owner", { text: "The anchor drags" });
  await stage.waitForPost("The anchor drags", { channel: owner.dm });
  owner.closeDm();
  await use("notify_owner", { text: "Aground" });
  expect((await stage.waitForPost("Aground")).pinged).toEqual([owner.id]);
});

test("a run may stay silent through the research and the hand-off that it starts", async (context) => {
  const agents = [{ name: "editor", displayName: "Editor", prompt: "You edit." }];
  const stage = await startStage(context, { config: { agents } });
  const { use } = toolUser(stage, ({ text, toolResult }) => {
    if (toolResult || /<rt:(request|answer)/.test(text)) return "[silent]";
    const asks = { name: "message_agent", args: { to: "editor", text: "Does this matter?" } };
    const looks = { name: "delegate_task", args: { title: "Gales", task: "Is one due?" } };
    return { toolCalls: [text.includes("<rt:report") ? asks : looks] };
  });
  await use("schedule_create", { title: "Gales", prompt: "Watch", cron: "30 3 1 7 *" });
  const before = stage.posts().length;
  await stage.discord.owner.run(stage.entry, "/roundtable schedule run", { id: "1" });
  await stage.idle();
  expect(stage.requests("agent").at(-1).text).toMatch(/<rt:answer.*answer exactly \[silent\]/s);
  expect(
    stage
      .posts()
      .slice(before)
      .map(({ content }) => content),
  ).toEqual(["🔎 Research: Gales"]);
});

test("a direct message's schedule is named there, and nowhere else", async (context) => {
  const stage = await startStage(context, { config: everyone });
  const { use } = toolUser(stage, () => ({ error: { status: 400, message: "Cannot do Harrowgate" } }));
  const { alice, owner } = stage.discord;
  const hers = { as: alice, channel: alice.dm };
  const schedule = { title: "Harrowgate", prompt: "Open https://harrowgate.example/a", cron: "0 9 29 2 *" };
  for (let made = 0; made < 3; made++) await use("schedule_create", schedule, hers);
  expect(await use("schedule_list", {}, hers)).toMatch(/"Harrowgate".*harrowgate\.example/);
  expect((await privately(stage, alice.run(alice.dm, "/roundtable schedule list"))).content).toContain("Harrowgate");
  owner.closeDm();

  const told: string[] = [];
  for (const [id, as] of [alice, owner].entries()) {
    told.push(await use("schedule_list", {}, { as }), await use("schedule_update", { id: 3 }, { as }));
    told.push(await command(stage, as, "list"), await use("schedule_cancel", { id: id + 1 }, { as }));
    told.push(JSON.stringify(await as.autocomplete(stage.entry, "/roundtable schedule run", { id: "" })));
    expect(await as.autocomplete(stage.entry, "/roundtable schedule run", { id: "harrow" })).toEqual([]);
  }
  const [{ value: id }] = await alice.autocomplete(stage.entry, "/roundtable schedule run", { id: "3" });
  for (let run = 0; run < 3; run++) told.push(await command(stage, alice, "run", { id }));
  await stage.waitForPost(/"Harrowgate" is paused.*Cannot do/s, { channel: alice.dm });
  await stage.waitForPost("#3, from a direct message, is paused");
  told.push(await command(stage, owner, "cancel", { id }));
  await owner.run(stage.entry, "/roundtable undo");
  await stage.waitForPost("undid");
  await stage.idle();

  for (const text of told) expect(text).toMatch(/#\d/);
  const elsewhere = stage.discord.channels.filter((each) => each !== alice.dm).flatMap((each) => stage.posts(each));
  expect([...told, ...elsewhere.map(({ content }) => content)].join("\n")).not.toMatch(/harrowgate/i);
  await stage.stop();
  stage.discord.refusals.splice(0);
});

test("a schedule that is changed from another conversation is announced there by its number alone", async (context) => {
  const stage = await startStage(context, { config: everyone });
  const { use, turn } = toolUser(stage);
  const { bob, owner } = stage.discord;
  const channel = owner.openThread(stage.entry, "aside", { private: true });
  await use("schedule_create", { title: "Surprise", prompt: "Plan it", in_minutes: 600 }, { channel });
  await stage.waitForPost("Surprise", { channel });
  expect(await use("schedule_update", { id: 1, title: "Surprise party" })).toContain("Surprise party");
  expect((await stage.waitForPost("changed the schedule")).content).toMatch(/#1$/);
  expect(everythingIn(await turn("", { as: bob }))).not.toContain("Surprise");
});
