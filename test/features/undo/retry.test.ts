import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import {
  bash,
  discreet,
  heardAfter,
  occupy,
  privately,
  raise,
  resultOf,
  risky,
  runs,
  tell,
} from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { AGENTS } from "../../support/team.ts";
import { appeared, inWorkspace, put, waitFor, withButton } from "../../support/workspace.ts";
import { command, historyOf, noticeAfter, tool, work, write } from "./support.ts";

const withAlice =
  (tier: string) =>
  ({ alice }) => ({ shell: "virtual", access: { [tier]: { users: [alice.id] } } });
const ask = (stage: Stage, line: string) =>
  privately(stage, stage.discord.owner.run(stage.entry, `/roundtable ${line}`));
const said = (stage: Stage, text: string) => stage.entry.messages.find(({ content }) => content === text);

async function retried(stage: Stage, options = {}) {
  await command(stage, "retry", options);
  await stage.idle();
  return stage.requests("agent").at(-1);
}

test.for(["undo", "retry"])(
  "%s acts on my running turn, and not on a message that waits behind it",
  async (line, context) => {
    const stage = await startStage(context, { agent: discreet, config: withAlice("members") });
    const { owner, alice } = stage.discord;
    owner.say(stage.entry, order(bash(`echo x >> begun; ${waitFor("go")}`)));
    await appeared(stage, "begun");
    alice.say(stage.entry, "Fastnet");
    await stage.heardAll();
    await ask(stage, line);
    const notice = await noticeAfter(stage, () => put(stage, "go"));
    await stage.idle();
    expect(notice.content).toMatch(new RegExp(`undid a turn.*: coordinator's work for ${owner.name} of .*https://`));
    expect(inWorkspace(stage, "begun")).toBe(line === "undo" ? undefined : "x\n");
    expect(historyOf(await tell(stage, "Well?")).match(/Fastnet/g)).toHaveLength(1);
  },
);

test("undo passes over someone else's turn that began after mine had ended", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: withAlice("admins") });
  const { alice } = stage.discord;
  await tell(stage, "Fastnet", { as: alice });
  const release = await occupy(stage);
  await privately(stage, alice.run(stage.entry, "/roundtable undo"));
  await noticeAfter(stage, release);
  expect(historyOf(await tell(stage, "Well?")).match(/Fastnet|Take your time/g)).toEqual(["Take your time"]);
});

test("undos that wait take back a turn each, from my waiting message on", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { steering: false } });
  await tell(stage, "Fastnet");
  await tell(stage, "Rockall");
  const release = await occupy(stage);
  stage.discord.owner.say(stage.entry, "Lundy");
  await stage.heardAll();
  for (const line of ["undo", "undo", "undo", "redo"]) await ask(stage, line);
  expect((await ask(stage, "undo")).content).toContain("under way");
  release();
  await stage.waitForPost("redid");
  expect(historyOf(await tell(stage, "Well?")).match(/Fastnet|Rockall|your time|Lundy/g)).toEqual([
    "Fastnet",
    "Rockall",
  ]);
});

test("retry sends the message that steered a schedule's turn, and not the one before", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const prompt = order(bash(`echo > begun; ${waitFor("go")}`));
  await work(stage, tool("schedule_create", { title: "Check", prompt, cron: "0 9 1 1 *" }));
  await work(stage, write("a.txt", "a"));
  await stage.discord.owner.run(stage.entry, "/roundtable schedule run", { id: "1" });
  await appeared(stage, "begun");
  stage.discord.owner.say(stage.entry, "How is the weather?");
  await stage.heardAll();
  await heardAfter(stage, () => put(stage, "go"));
  await stage.idle();
  expect(await command(stage, "retry")).toMatch(/undid a turn.*own work is not done again/s);
  await stage.idle();
  const request = stage.requests("agent").at(-1);
  expect([request.text.includes("weather"), historyOf(request).match(/weather/g).length]).toEqual([true, 1]);
  expect(inWorkspace(stage, "a.txt")).toBe("a");
});

test("retry sends a message that was stopped before any agent had it", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await work(stage, write("a.txt", "a"));
  const { judge } = stage;
  stage.judge = () => {
    stage.judge = judge;
    return new Promise(() => {});
  };
  stage.discord.owner.say(stage.entry, "Please work out the tides at Fastnet");
  await stage.until("the judge", () => stage.judge === judge);
  await ask(stage, "stop");
  await stage.idle();
  expect((await retried(stage)).text).toContain("Fastnet");
  expect(inWorkspace(stage, "a.txt")).toBe("a");
});

test.for(["runs", "is down"])(
  "retry follows an edit and a deletion that come while the bot %s",
  async (how, context) => {
    const stage = await startStage(context, { agent: discreet });
    const { owner } = stage.discord;
    const meanwhile = async (act: () => void) => {
      if (how === "is down") await stage.stop();
      act();
      if (how === "is down") await stage.start();
      await stage.idle();
    };
    await work(stage, write("a.txt", "a"));
    await tell(stage, "Fastnet");
    const message = said(stage, "Fastnet");
    for (const text of ["Rockall", "Lundy"]) {
      await meanwhile(() => owner.edit(message, text));
      expect(historyOf(await retried(stage)).match(/Fastnet|Rockall|Lundy/g)).toEqual([text]);
    }
    await meanwhile(() => owner.delete(message));
    const requests = stage.requests("agent").length;
    await ask(stage, "retry");
    await stage.waitForPost("has been deleted");
    await stage.idle();
    expect([stage.requests("agent").length, inWorkspace(stage, "a.txt")]).toEqual([requests, "a"]);
  },
);

test("retry leaves out a file that was removed, and a quoted message that was deleted", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: withAlice("admins") });
  const { owner, alice } = stage.discord;
  await tell(stage, "Door code 4471", { as: alice });
  await command(stage, "undo", { as: alice });
  const quoted = said(stage, "Door code 4471");
  const files = ["Fastnet", "Rockall"].map((data) => ({ name: "same.txt", data }));
  const first = await tell(stage, "What is this?", { replyTo: quoted, files });
  expect(first.text.match(/4471|Fastnet|Rockall/g)).toEqual(["4471", "Fastnet", "Rockall"]);
  const message = said(stage, "What is this?");
  alice.delete(quoted);
  message.files.shift();
  owner.edit(message, "What is that?");
  await stage.idle();
  expect(historyOf(await retried(stage)).match(/4471|Fastnet|Rockall/g)).toEqual(["Rockall"]);
});

test("retry after a typed yes goes back to the message that raised the card, past someone else's", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: withAlice("members") });
  const card = await raise(stage, [risky("one")]);
  await tell(stage, "Fastnet", { as: stage.discord.alice });
  await tell(stage, "yes", { replyTo: card });
  await stage.idle();
  expect(await command(stage, "retry")).toContain(`2 turns, to try again: coordinator's work for Olivia`);
  await stage.waitForPost(withButton("Approve"), { after: card });
  expect(runs(stage)).toEqual([]);
  expect(stage.requests("agent").filter(({ text }) => text.includes("Fastnet"))).toHaveLength(1);
});

test("retry after a typed yes to a schedule's card is refused", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await work(stage, tool("schedule_create", { title: "Tidy", prompt: order(risky("one")), cron: "0 9 1 1 *" }));
  await stage.discord.owner.run(stage.entry, "/roundtable schedule run", { id: "1" });
  await stage.waitForPost(withButton("Approve"));
  await stage.idle();
  await tell(stage, "yes");
  await stage.idle();
  expect((await ask(stage, "retry")).content).toContain("no message here began");
});

test("retry after an undo sends the undone message again, and leaves the turn before it", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await work(stage, bash("echo a >> runs"));
  await work(stage, bash("echo b >> runs"));
  await command(stage, "undo");
  await stage.idle();
  await heardAfter(stage, () => ask(stage, "retry"));
  await stage.waitForPost("is trying again");
  expect(runs(stage)).toEqual(["a", "b"]);
});

test("undo means the turn of my go-ahead while that waits", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: withAlice("members") });
  const { owner, alice } = stage.discord;
  const card = await raise(stage, [risky("one")]);
  const slow = Promise.withResolvers();
  stage.agent = () => {
    stage.agent = discreet;
    return slow.promise;
  };
  alice.say(stage.entry, "Take your time");
  await stage.until("the slow turn", () => stage.agent === discreet);
  await owner.press(card, "Approve");
  await stage.until("the go-ahead", () => card.content.includes("Approved"));
  await ask(stage, "undo");
  await noticeAfter(stage, () => slow.resolve("Finished."));
  expect(stage.requests("agent").some(({ text }) => text.includes("did one"))).toBe(true);
  expect(runs(stage)).toEqual([]);
});

test.for(["sqlite", "postgres"])(
  "on %s, a message that is deleted during its retry is not found",
  async (dialect, context) => {
    const database = { url: dialect === "postgres" ? await postgresDatabase(context) : undefined };
    const stage = await startStage(context, { agent: discreet, config: { database } });
    await tell(stage, "Door code 4471");
    const { promise, resolve } = Promise.withResolvers<string>();
    stage.agent = () => {
      stage.agent = discreet;
      return promise;
    };
    await command(stage, "retry");
    await stage.until("the new request", () => stage.agent === discreet);
    stage.discord.owner.delete(said(stage, "Door code 4471"));
    // On Postgres, the deletion races the turn's end.
    if (dialect === "sqlite") await stage.heardAll();
    resolve("Noted.");
    await stage.idle();
    expect(await resultOf(stage, tool("history_search", { query: "door" }))).toBe("Nothing matches.");
  },
);

test("an admin's retry of the owner's message has an admin's tools, and so has its schedule", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: withAlice("admins") });
  const prompt = order(write("later.txt", "a"));
  await work(stage, tool("schedule_create", { title: "Later", prompt, cron: "0 9 1 1 *" }), write("a.txt", "a"));
  expect((await retried(stage, { as: stage.discord.alice })).toolResult).toContain("needs the owner tier");
  const run = await heardAfter(stage, () =>
    stage.discord.owner.run(stage.entry, "/roundtable schedule run", { id: "2" }),
  );
  expect(run.toolResult).toContain("needs the owner tier");
  await stage.idle();
  await retried(stage);
  expect([inWorkspace(stage, "a.txt"), inWorkspace(stage, "later.txt")]).toEqual(["a", undefined]);
});

test.for([
  tool("message_agent", { to: AGENTS[0].name, text: "Count the buoys" }),
  tool("notify_owner", { text: "Count the buoys" }),
])("retry repeats $name only with a go-ahead, however often it is asked for", async (call, context) => {
  const stage = await startStage(context, { agent: discreet, config: { agents: AGENTS } });
  const times = () =>
    stage.discord.requests.filter(({ body }) => /^(\*\*From.*\n)?Count the buoys$/.test(body?.content ?? "")).length;
  await work(stage, call);
  await retried(stage);
  await retried(stage);
  const card = stage.posts().findLast(withButton("Approve"));
  expect([card.content.includes("this is a retry"), times()]).toEqual([true, 1]);
  await heardAfter(stage, () => stage.discord.owner.press(card, "Approve"));
  await stage.idle();
  expect(times()).toBe(2);
});

test("a job whose end was read with job_read gets its receipt in the turn that read it", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const job = tool("bash", { command: `${waitFor("go")}; echo job > a.txt`, background: true });
  const [, id] = /job (\w+)/.exec(await resultOf(stage, job));
  await stage.waitForPost("waits for 1 job");
  const { promise, resolve } = Promise.withResolvers<object>();
  stage.agent = () => {
    stage.agent = discreet;
    return promise;
  };
  stage.discord.owner.say(stage.entry, "How is it going?");
  await stage.until("the request", () => stage.agent === discreet);
  put(stage, "go");
  await stage.until("the job's end", async () => !(await ask(stage, "jobs")).content.includes(id));
  expect((await heardAfter(stage, () => resolve({ toolCalls: [tool("job_read", { id })] }))).toolResult).toContain(
    "has ended",
  );
  const answer = await stage.waitForPost("With its job, the earlier turn");
  await stage.idle();
  expect(stage.posts().at(-1)).toBe(answer);
  expect(withButton("Undo the job")(answer)).toBe(true);
});
