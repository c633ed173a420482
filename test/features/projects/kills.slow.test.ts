import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect } from "vitest";
import type { ModelRequest } from "../../../src/testing/index.ts";
import { BRANCH, createCodeCrew } from "../../support/code-crew.ts";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { type Crew, call, createCrew, finish, run, task, verdict } from "../../support/projects.ts";
import { code } from "../../support/stage.ts";
import { byWorker, startWorker, TAKEOVER_MS } from "../../support/workers.ts";
import { inWorkspace, withButton } from "../../support/workspace.ts";

const LONG = { timeout: 900_000 };
const KILLING = {
  child: true,
  env: { NODE_OPTIONS: `--import=${join(import.meta.dirname, "kill-at-changes.ts")}`, KILL_LOG: "kills.txt" },
  // With one task at a time, each kill hits the turn that it is meant for.
  config: { limits: { tasksAtOnce: 1 } },
};

/** Answers each input with the command that its words call for, and then with `ending`. */
const working =
  (commands: Record<string, string>, ending = (_: ModelRequest): unknown => finish()) =>
  (request: ModelRequest) => {
    const command = Object.entries(commands).findLast(([words]) => request.text.includes(words))?.[1];
    return command && request.body.messages.at(-1).role !== "tool" ? run(command) : ending(request);
  };

/** Fails its check, is returned, and is then accepted. */
function scriptSetbacks({ scripts }: Crew): void {
  scripts.a = working({ "check failed": "echo Ten > notes.txt", "returned it": "echo Sharp >> notes.txt" });
  scripts["a?"] = ({ text }) => (text.includes("Sharp") ? verdict(true) : verdict(false, "Say when exactly."));
}

const SETBACKS = task("a", { check: "grep Ten notes.txt", reviewer: "ben" });
const blocks = () => call("task_block", { reason: "Which day?" });

/** Each of these waits starts the bot again whenever it has been killed. */
function surviving({ stage, owner }: Crew, beforeStart = "") {
  stage.project.write("kills.txt", "");
  stage.spawnBot();
  async function until<T>(what: string, probe: () => T) {
    for (;;) {
      let found: Awaited<T> | false = false;
      const isFoundOrKilled = async () => {
        found = stage.bot.running && stage.bot.ready && (await probe());
        return found || !stage.bot.running;
      };
      await stage.until(what, isFoundOrKilled, 60_000);
      if (found) return found;
      // Each life is short, and the bot would otherwise wait longer before each login.
      using db = new DatabaseSync(stage.project.path("data/roundtable.db"));
      db.exec(`delete from settings where key = 'uncleanStarts'; ${beforeStart}`);
      stage.spawnBot();
    }
  }
  const post = (words: string, channel = () => stage.entry) =>
    until(words, () => channel() && stage.posts(channel()).findLast(({ content }) => content.includes(words)));
  return {
    until,
    post,
    /** In words, since a press on a bot that dies gets no answer. */
    async approve(words: string) {
      const replyTo = await post(words);
      await until("rest", () => stage.metric("roundtable_idle"));
      owner.say(stage.entry, "yes", { replyTo });
    },
    /** A press is stored by the commit that it brings about, so one that a kill cuts off is made again. */
    press: (label: string, hasWorked: () => unknown) =>
      until(`the effect of ${label}`, async () => {
        const { bot } = stage;
        const isIdle = (await stage.metric("roundtable_idle")) === 1;
        const post = isIdle && stage.posts().findLast(withButton(label));
        if (!post || hasWorked()) return hasWorked();
        let isAnswered = false;
        void owner.press(post, label).then(
          () => {
            isAnswered = true;
          },
          () => {},
        );
        await stage.until("an answer or a kill", () => isAnswered || !bot.running);
      }),
    /** Those that the bot was killed both before and after. */
    changes() {
      const lines = readFileSync(stage.project.path("kills.txt"), "utf8").trim().split("\n");
      const [before, after] = ["before", "after"].map((when) =>
        lines.flatMap((line) => (line.startsWith(when) ? line.replace(`${when} `, "").split(", ") : [])),
      );
      return before.filter((change) => after.includes(change)).map((change) => change.replaceAll(/^\w+: |'/g, ""));
    },
  };
}

const timesIn = (text: string, words: string) => text.split(words).length - 1;

test("a kill before and after each change of a task's state loses and repeats nothing", LONG, async (context) => {
  const crew = await createCrew(context, KILLING);
  const { stage, scripts, owner, postOf, tagOf, textsIn } = crew;
  const { until, post, approve, changes } = surviving(crew);
  scriptSetbacks(crew);
  scripts.b = working({ Sunday: "echo B >> b.txt" }, ({ text }) => (text.includes("Sunday") ? finish() : blocks()));
  scripts.c = ({ text }) => (text.includes("Go on") ? finish() : { hang: true });
  scripts.d = () => "Hm.";
  await until("a start", () => true);
  await crew.propose([SETBACKS, task("b", { after: ["a"] }), task("c", { after: ["b"] }), task("d", { after: ["c"] })]);
  await approve("4 tasks");
  await post("Blocked", () => postOf("b"));
  await until("the report", () => crew.pings().some(({ channel }) => channel === stage.entry));
  owner.say(postOf("b"), "Sunday.");
  await until("c to work", () => crew.requests("c")[0] && tagOf("c") === "Working");
  owner.retag(postOf("c"), "Blocked");
  await post("Paused", () => postOf("c"));
  owner.say(postOf("c"), "Go on.");
  await until("d to be blocked", () => tagOf("d") === "Blocked");
  owner.retag(postOf("d"), "Cancelled");
  await post("Cancelled", () => postOf("d"));
  await until("rest", () => stage.metric("roundtable_idle"));

  expect(changes()).toEqual(
    expect.arrayContaining([
      ...["new > waiting", "new > working", "waiting > working", "working > working", "working > checking"],
      ...["checking > working", "checking > review", "checking > done", "review > working", "review > done"],
      ...["working > blocked", "blocked > working", "blocked > cancelled"],
      ...["working > working+paused", "working+paused > working", "open > open+reported", "open+reported > open"],
    ]),
  );
  expect([inWorkspace(stage, "notes.txt"), inWorkspace(stage, "b.txt")]).toEqual(["Ten\nSharp\n", "B\n"]);
  expect(["check failed", "Returned", "Accepted"].map((words) => timesIn(textsIn("a"), words))).toEqual([1, 1, 1]);
  expect([timesIn(textsIn("b"), "Blocked"), crew.requests("d").length > 2]).toEqual([1, true]);
  expect(crew.discord.channels.filter(({ name }) => name.startsWith("Part"))).toHaveLength(4);
  expect(stage.posts().filter(({ content }) => content.includes("3 of 4 done"))).toHaveLength(1);
  expect(stage.posts().filter(({ pinged }) => pinged.length > 0)).toHaveLength(2);
});

test(
  "a kill before and after each step of a checkout, a merge and a push merges and pushes once",
  LONG,
  async (context) => {
    const crew = await createCodeCrew(context, KILLING);
    const { stage, scripts, owner, postOf, tagOf, textsIn, pushed, remote } = crew;
    // A save runs beside the next task, so each would be blamed for the kills that are meant for the other.
    const { until, post, approve, changes } = surviving(crew, "update turns set crashes = 0");
    const blocksAtFirst = ({ text }: ModelRequest) => (text.includes("Begin your task") ? blocks() : finish());
    scriptSetbacks(crew);
    scripts.b = working({ Begin: "echo Noon > notes.txt", conflicts: "echo Ten or noon > notes.txt" }, blocksAtFirst);
    scripts.c = working({ Begin: "echo C >> c.txt" }, blocksAtFirst);
    await until("a start", () => true);
    await crew.propose([task("b"), task("c"), SETBACKS, task("d", { after: ["b", "c"] })], { repository: "app" });
    await approve("4 tasks");
    await post("Push **");
    for (const id of ["b", "c"]) {
      owner.say(postOf(id), "Sunday.");
      await until(`${id} to be done`, () => tagOf(id) === "Done");
    }
    await approve("d: had no check");
    await post("Pull request");
    await until("rest", () => stage.metric("roundtable_idle"));

    expect(changes()).toEqual(
      expect.arrayContaining([
        ...["new > preparing", "waiting > preparing", "preparing > working", "checking > checking+committed"],
        ...["checking+committed > merging", "checking+committed > review", "review > merging"],
        ...["merging > working", "merging > merging+merge", "merging+merge > done", "open > open+branched"],
        ...["working > blocked+unsaved", "blocked+unsaved > blocked"],
        "open+reported+branched+due > open+reported+branched+offered",
        "open+reported+branched+offered > open+reported+branched+due+offered",
        "open+reported+branched+due+offered > open+reported+branched+offered+pushed",
      ]),
    );
    expect(pushed("show", `${BRANCH}:notes.txt`, `${BRANCH}:c.txt`)).toBe("Ten or noon\nC");
    expect(pushed("log", "--format=%s", `main..${BRANCH}`)).toBe("Part c\nPart b\nPart a");
    expect(["a", "b", "c"].map((id) => timesIn(textsIn(id), "Merged into"))).toEqual([1, 1, 1]);
    expect([remote.github.pulls.length, crew.checkouts()]).toEqual([1, []]);
    expect(stage.posts().filter(({ content }) => content.includes("Pushed"))).toHaveLength(1);
  },
);

test("a kill before and after a budget runs out, or is added to, asks for more once", LONG, async (context) => {
  const crew = await createCrew(context, KILLING);
  const { stage } = crew;
  const { until, post, approve, press, changes } = surviving(crew);
  crew.scripts.a = ({ body }) =>
    body.messages.some(({ role }) => role === "tool") ? finish() : run("echo A >> a.txt");
  await until("a start", () => true);
  await crew.propose([task("a")], { budget_usd: 0.0001 });
  await approve("1 task");
  const questions = () => stage.posts().filter(({ content }) => content.includes("has spent its budget"));
  await press("Add budget ($0.0001)", () => crew.tagOf("a") === "Done");
  await post("1 of 1 done");
  expect(changes()).toEqual(expect.arrayContaining(["working > working+wait", "working+wait > working"]));
  expect(inWorkspace(stage, "a.txt")).toBe("A\n");
  // The budget is less than one request costs, so each of them after the judge's needs a press.
  expect(questions()).toHaveLength(crew.requests("a").length);
});

test(
  "a kill before and after an outage, a last attempt, a pause or a cancellation changes nothing",
  LONG,
  async (context) => {
    const crew = await createCrew(context, KILLING);
    const { scripts, tagOf, textsIn, status } = crew;
    const { until, approve, press, changes } = surviving(crew);
    let isDown = true;
    scripts["a?"] = () => verdict(false, "No.");
    scripts["c?"] = () => "Hm.";
    scripts.d = () => (isDown ? { error: { status: 503, message: "Overloaded" } } : call("bash", { command: "rm x" }));
    await until("a start", () => true);
    await crew.propose([
      ...[task("a", { reviewer: "ben" }), task("b", { check: "false" })],
      ...[task("c", { reviewer: "ben" }), task("d"), task("e", { after: ["d"] })],
    ]);
    await approve("5 tasks");
    await until("the outage", () => status()?.content.includes("waits for its provider"));
    isDown = false;
    await until("a card", () => textsIn("d").includes("go-ahead"));
    await press("Pause", () => status().content.includes("paused by"));
    await press("Resume", () => !status().content.includes("paused by"));
    await press("Cancel", () => tagOf("e") === "Cancelled");

    expect(changes()).toEqual(
      expect.arrayContaining([
        ...[
          "review > blocked",
          "review > review",
          "checking > blocked",
          "working > working+wait",
          "working+wait > working",
        ],
        ...["open > open+paused", "open+paused > open", "open > open+reported+cancelled"],
        ...["working > cancelled", "waiting > cancelled"],
      ]),
    );
    expect([timesIn(textsIn("a"), "Returned"), timesIn(textsIn("b"), "✗")]).toEqual([3, 3]);
    expect(["a", "b", "c"].map((id) => timesIn(textsIn(id), "Blocked"))).toEqual([1, 1, 1]);
  },
);

test("on Postgres, workers share a project's tasks, and one that is killed is taken over", LONG, async (context) => {
  const config = {
    database: { url: await postgresDatabase(context) },
    model: code('env("AGENTS_MODEL") || "scripted/main"'),
    limits: { tasksAtOnce: 4 },
  };
  const crew = await createCodeCrew(context, { child: true, config });
  const { stage, scripts, pushed } = crew;
  await stage.start();
  const worker = await startWorker(stage);
  const ids = [..."abcd"];
  let isKilled = false;
  for (const id of ids) {
    const work = working({ Begin: `echo ${id} >> ${id}.txt` }, () => (isKilled ? finish() : { hang: true }));
    scripts[id] = (request) => (byWorker(request) ? work(request) : { hang: true });
  }
  await crew.begin([...ids.map((id) => task(id, { reviewer: "ben" })), task("last", { after: ids })]);
  await stage.until("all to start", () => ids.every((id) => crew.requests(id)[0]));
  // The leader hands its turns back as it stops, so all the rest is done by workers.
  await stage.stop();
  const hasWritten = (id: string) => crew.requests(id).some(({ toolResult }) => toolResult);
  await stage.until("the worker to write", () => ids.every(hasWritten), TAKEOVER_MS);
  await worker.end("SIGKILL");
  isKilled = true;
  await Promise.all([startWorker(stage), startWorker(stage)]);
  await stage.until("the report", () => crew.reports()[0], 3 * TAKEOVER_MS);
  await stage.start();
  await crew.owner.press(await crew.pushCard(), "Approve");
  await stage.waitForPost("Pull request");
  await stage.idle();

  expect(pushed("log", "--no-merges", "--format=%s", `main..${BRANCH}`).split("\n").sort()).toEqual(
    ids.map((id) => `Part ${id}`),
  );
  expect(pushed("show", ...ids.map((id) => `${BRANCH}:${id}.txt`))).toBe(ids.join("\n"));
  expect([crew.reports().length, crew.pushCards().length]).toEqual([1, 1]);
});
