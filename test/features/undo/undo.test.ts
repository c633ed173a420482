import { existsSync, readdirSync, readFileSync, truncateSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { bash, discreet, heardAfter, privately, raise, resultOf, risky, runs, tell } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";
import { AGENTS } from "../../support/team.ts";
import { appeared, inWorkspace, put, waitFor, withButton } from "../../support/workspace.ts";
import { hasBubblewrap, NO_BUBBLEWRAP } from "../workspace/project.ts";
import { command, historyOf, noticeAfter, tool, work, write } from "./support.ts";

test("a receipt counts commands and names files, with nothing private and no markup from a name", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  put(stage, "old.txt");
  const remember = tool("memory_add", { kind: "note", text: "walnuts" });
  const answer = await work(stage, write("`@everyone`.txt", ""), bash("mv old.txt /tmp"), bash("false"), remember);
  expect(answer.content.split("\n")[1]).toBe(
    "-# Ran 2 commands (1 failed) · remembered 1 thing · wrote `ˋ@everyoneˋ.txt` · deleted `old.txt`",
  );
  expect(withButton("Undo")(await work(stage, bash("ls")))).toBe(false);
});

test.for(["virtual", "sandbox"])(
  "in the %s shell, undo goes back turn by turn, files and context",
  async (shell, context) => {
    context.skip(shell === "sandbox" && !hasBubblewrap, NO_BUBBLEWRAP);
    const stage = await startStage(context, { agent: discreet, config: { shell } });
    const files = () => ["a.txt", "logs/day.txt", "new/b.txt"].map((name) => inWorkspace(stage, name));
    put(stage, "a.txt", "first");
    put(stage, "logs/day.txt", "calm");
    put(stage, "clean.py", "import os\nos.remove('logs/day.txt')\nos.rmdir('logs')\nopen('a.txt', 'w').write('third')");
    await tell(stage, "Remember Fastnet");
    await work(stage, write("new/b.txt", "b"), bash("echo second > a.txt"));
    const answer = await work(stage, bash("python3 clean.py"));
    expect(files()).toEqual(["third", undefined, "b"]);

    await stage.discord.owner.press(answer, "Undo");
    await stage.waitForPost("undid a turn");
    expect(files()).toEqual(["second\n", "calm", "b"]);
    await stage.until("the mark", () => answer.content.includes("Undone by") && answer.buttons.length === 0);
    await command(stage, "undo");
    expect([...files(), existsSync(stage.project.path("data/work/new"))]).toEqual(["first", "calm", undefined, false]);
    expect(historyOf(await tell(stage, "Where were we?")).match(/Fastnet|CALL|clean\.py/g)).toEqual(["Fastnet"]);
  },
);

test("undo spares and names what has changed since, and what it cannot take back", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await work(stage, write("a.txt", "agent"), write("b.txt", "agent"), tool("send_file", { path: "a.txt" }));
  put(stage, "b.txt", "owner");
  expect(await command(stage, "undo")).toMatch(/spared: `b.txt`\n- A file that was posted/);
  expect([inWorkspace(stage, "a.txt"), inWorkspace(stage, "b.txt")]).toEqual([undefined, "owner"]);
  expect(historyOf(await tell(stage, "Well?"))).toContain("b.txt");
});

test.for(["sqlite", "postgres"])(
  "on %s, undo restores prompts, skills, memories and schedules",
  async (dialect, context) => {
    const database = { url: dialect === "postgres" ? await postgresDatabase(context) : undefined };
    const stage = await startStage(context, { agent: discreet, config: { database, agents: AGENTS } });
    const { name } = AGENTS[0];
    const skill = (body: string) => tool("skill_write", { name: "tides", description: "Tides", body });
    const remember = (text: string) => tool("memory_add", { kind: "core", text });
    const remind = (title: string) => tool("schedule_create", { title, prompt: "Go", cron: "0 9 1 1 *" });
    const state = async () => [
      await resultOf(stage, tool("agent_get", { name })),
      await resultOf(stage, tool("schedule_list")),
      await resultOf(stage, tool("memory_search", { query: "likes" })),
      readFileSync(stage.project.path("data/skills/tides/SKILL.md"), "utf8"),
    ];
    await work(stage, skill("old"), remember("likes pears"), remind("old"));
    const before = await state();
    await work(
      stage,
      ...[tool("agent_update", { name, prompt: "You rhyme.", model: "scripted/second" }), skill("new")],
      ...[tool("skill_delete", { name: "tides" }), tool("memory_remove", { id: 1 }), remember("likes figs")],
      ...[tool("schedule_cancel", { id: 1 }), remind("new")],
    );
    expect(await command(stage, "undo")).not.toContain("Not taken back");
    expect(await state()).toEqual(before);
    expect(stage.requests("agent").at(-1).system).toContain("tides");
  },
);

test("an exchange that a summary has read leaves the context too", async (context) => {
  const stage = await startStage(context, {
    agent: discreet,
    config: { pi: { compaction: { keepRecentTokens: 10 } } },
  });
  await tell(stage, `Fastnet ${"tide ".repeat(300)}`);
  await tell(stage, `Rockall ${"wind ".repeat(300)}`);
  stage.agent = () => "SUMMARY of Rockall";
  await stage.discord.owner.run(stage.entry, "/roundtable compact");
  await stage.waitForPost("Compacted");
  stage.agent = discreet;
  await command(stage, "undo");
  expect(historyOf(await tell(stage, "Well?")).match(/Fastnet|Rockall|SUMMARY/g)).toEqual(["Fastnet"]);
});

test("undo cancels the turn's card and ends its job", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { shell: "virtual" } });
  const job = tool("bash", { command: `echo > begun; ${waitFor("go")}`, background: true });
  const card = await raise(stage, [job, risky("a")]);
  await appeared(stage, "begun");
  await command(stage, "undo");
  await stage.idle();
  expect([card.content.includes("was undone"), inWorkspace(stage, "begun")]).toEqual([true, undefined]);
});

test.for(["runs", "was stopped"])("undo tells the changes of a job that %s from later edits", async (how, context) => {
  const stage = await startStage(context, { agent: discreet, config: { shell: "virtual" } });
  const script = `echo one > a.txt; echo > begun; ${waitFor("go")}; echo two > a.txt; echo job > b.txt; ${waitFor("never")}`;
  const job = tool("bash", { command: script, background: true });
  await tell(stage, order(job, bash(waitFor("begun"))));
  await stage.waitForPost("waits for 1 job");
  put(stage, "go");
  await stage.until("the job's last write", () => inWorkspace(stage, "b.txt") === "job\n");
  const edit = how === "runs" ? undefined : "owner";
  if (edit) {
    await privately(stage, stage.discord.owner.run(stage.entry, "/roundtable stop"));
    const logs = stage.project.path("data/versions/logs");
    await stage.until("the job to let go", () =>
      readFileSync(`${logs}/${readdirSync(logs)[0]}`, "utf8").includes('b.txt","after"'),
    );
    put(stage, "b.txt", edit);
  }
  await command(stage, "undo");
  expect([inWorkspace(stage, "a.txt"), inWorkspace(stage, "b.txt")]).toEqual([undefined, edit]);
});

test("when the turn after a go-ahead is undone, the agent learns that its call no longer waits", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await raise(stage, [risky("a")]);
  await tell(stage, "yes");
  await command(stage, "undo");
  expect(historyOf(await tell(stage, "Well?"))).toMatch(/Held for a go-ahead.*That card stays closed/);
  expect(runs(stage)).toEqual([]);
});

test("a member undoes only their own turn", async (context) => {
  const config = ({ alice }) => ({ access: { members: { users: [alice.id] } } });
  const stage = await startStage(context, { agent: discreet, config });
  const { alice } = stage.discord;
  const refusal = async () => (await privately(stage, alice.run(stage.entry, "/roundtable undo"))).content;
  expect(await refusal()).toContain("nothing to undo");
  const answer = await work(stage, write("a.txt", "a"));
  await tell(stage, "Mine", { as: alice });
  await command(stage, "undo", { as: alice });
  await stage.idle();
  expect(await refusal()).toContain("someone else's");
  expect((await privately(stage, alice.press(answer, "Undo"))).content).toContain("someone else's");
  expect(inWorkspace(stage, "a.txt")).toBe("a");
});

test("retry goes back past a go-ahead, asks for it anew, and uses its model once", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const card = await raise(stage, [risky("a")]);
  await tell(stage, "yes");
  expect(await command(stage, "retry", { model: "scripted/second", level: "high" })).toContain("undid 2 turns");
  await stage.waitForPost(withButton("Approve"), { after: card });
  const { body } = stage.requests("agent").at(-1);
  expect([body.model, body.reasoning_effort, body.messages.length, runs(stage)]).toEqual(["second", "high", 2, []]);
  expect((await tell(stage, "And now?")).model).toBe("main");
});

test("retry leaves alone what an earlier message set going", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const card = await raise(stage, [tool("bash", { command: waitFor("go"), background: true }), risky("a")]);
  await tell(stage, "Meanwhile, what is the time?");
  await heardAfter(stage, () => stage.discord.owner.press(card, "Approve"));
  await heardAfter(stage, () => put(stage, "go"));
  expect(await command(stage, "retry")).toContain("undid a turn");
  await stage.idle();
  expect(runs(stage)).toEqual(["a"]);
  expect(historyOf(stage.requests("agent").at(-1))).toMatch(/did a.*Exit code 0.*Meanwhile/);
});

test("an undo that waits for a turn happens when that turn is stopped", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const { owner } = stage.discord;
  owner.say(stage.entry, order(bash(`echo > begun; ${waitFor("go")}`)));
  await appeared(stage, "begun");
  expect((await privately(stage, owner.run(stage.entry, "/roundtable undo"))).content).toContain("Stop it");
  expect((await privately(stage, owner.run(stage.entry, "/roundtable stop"))).content).toBe("Stopped.");
  await stage.waitForPost("undid a turn");
  expect(inWorkspace(stage, "begun")).toBeUndefined();
});

test("the virtual shell destroys a file that is too large to keep only with a go-ahead", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { shell: "virtual" } });
  put(stage, "big.bin");
  truncateSync(stage.project.path("data/work/big.bin"), 65 * 2 ** 20);
  put(stage, "clean.sh", "rm -f big.bin");
  for (const attempt of [bash("echo > big.bin"), bash("bash clean.sh"), write("big.bin", "")]) {
    expect(await resultOf(stage, attempt)).toContain("no version of it can be kept");
  }
  const card = await raise(stage, [bash("rm big.bin")]);
  await heardAfter(stage, () => stage.discord.owner.press(card, "Approve"));
  await stage.waitForPost("no undo for `big.bin`");
  expect(await command(stage, "undo")).toContain("No earlier version could be put back: `big.bin`");
});

test.for(["virtual", "sandbox"])("what a %s command changed before a kill can be undone", async (shell, context) => {
  context.skip(shell === "sandbox" && !hasBubblewrap, NO_BUBBLEWRAP);
  const stage = await startStage(context, { child: true, agent: discreet, config: { shell } });
  put(stage, "a.txt", "first");
  stage.discord.owner.say(stage.entry, order(bash(`echo second > a.txt; echo > begun; ${waitFor("go")}`)));
  await appeared(stage, "begun");
  await heardAfter(stage, () => stage.restart("kill"));
  const notice = await noticeAfter(stage, () => stage.discord.owner.run(stage.entry, "/roundtable undo"));
  if (shell === "sandbox") {
    // Anyone may have changed the files while the bot was down.
    expect(inWorkspace(stage, "a.txt")).toBe("second\n");
    await noticeAfter(stage, () => stage.discord.owner.press(notice, "Take those back too"));
  }
  expect([inWorkspace(stage, "a.txt"), inWorkspace(stage, "begun")]).toEqual(["first", undefined]);
});

test("an undo that a kill cuts off takes back one turn and no more", async (context) => {
  const stage = await startStage(context, { child: true, agent: discreet });
  await work(stage, write("keep.txt", "kept"));
  await work(stage, bash("mkdir many; for n in $(seq 300); do echo $n > many/$n; done"));
  await stage.discord.owner.run(stage.entry, "/roundtable undo");
  await stage.until("the undo to begin", () => inWorkspace(stage, "many/300") === undefined);
  await stage.restart("kill", { child: false });
  await stage.idle();
  expect([inWorkspace(stage, "keep.txt"), existsSync(stage.project.path("data/work/many"))]).toEqual(["kept", false]);
  expect(stage.posts().filter(({ content }) => content.includes("undid"))).toHaveLength(1);
});

test("a file that arrives while a real command runs is not that command's to undo", async (context) => {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const stage = await startStage(context, { agent: discreet, config: { shell: "sandbox" } });
  const job = tool("bash", { command: `echo > begun; ${waitFor("go")}`, background: true });
  await tell(stage, order(job, bash(`${waitFor("begun")}; echo > seen`)));
  const answer = await stage.waitForPost("waits for 1 job");
  const { text } = await tell(stage, "The log", { files: [{ name: "log.txt", data: "calm" }] });
  const path = /received\/\S+log\.txt/.exec(text)[0];
  await heardAfter(stage, () => put(stage, "go"));
  await stage.discord.owner.press(answer, "Undo");
  await stage.waitForPost("undid a turn");
  expect([inWorkspace(stage, "begun"), inWorkspace(stage, path)]).toEqual([undefined, "calm"]);
});

test("the answer to a job's end names what the job changed, and can undo it", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { shell: "virtual" } });
  put(stage, "a.txt", "first");
  await tell(stage, order(tool("bash", { command: `${waitFor("go")}; echo job > a.txt`, background: true })));
  await stage.waitForPost("waits for 1 job");
  put(stage, "go");
  const answer = await stage.waitForPost("-# With its job, the earlier turn wrote `a.txt`");
  await stage.discord.owner.press(answer, "Undo the job");
  await stage.waitForPost("undid a turn");
  expect(inWorkspace(stage, "a.txt")).toBe("first");
});

test("retry is refused while the message's hand-off is under way", async (context) => {
  const stage = await startStage(context, { config: { agents: AGENTS } });
  const { name } = AGENTS[0];
  const { promise, resolve } = Promise.withResolvers<string>();
  const isRequest = ({ text }) => /^(?!.*CALL).*Count the buoys/s.test(text);
  stage.agent = (request) => (isRequest(request) ? promise : discreet(request));
  await tell(stage, order(tool("message_agent", { to: name, text: "Count the buoys" })));
  await stage.until("the request", () => stage.requests("agent").some(isRequest));
  await stage.waitForPost("waits for 1 hand-off");
  const asked = stage.discord.owner.run(stage.entry, "/roundtable retry");
  expect((await privately(stage, asked)).content).toContain("still under way");

  await heardAfter(stage, () => resolve("Twelve."));
  await stage.idle();
  expect(stage.requests("agent").filter(isRequest)).toHaveLength(1);
  expect(await command(stage, "retry")).toContain("undid 2 turns");
});

test("editing a message that was undone does not bring it back into search", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await tell(stage, "Fastnet");
  await command(stage, "undo");
  const message = stage.entry.messages.find(({ content }) => content === "Fastnet");
  stage.discord.owner.edit(message, "Fastnet Rock");
  await stage.idle();
  expect(await resultOf(stage, tool("history_search", { query: "fastnet" }))).toBe("Nothing matches.");
});

test("undo passes over a scheduled check that said and changed nothing", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await work(stage, tool("schedule_create", { title: "Check", prompt: "Look around", cron: "0 9 1 1 *" }));
  await work(stage, write("a.txt", "a"));
  stage.agent = ({ toolResult }) => (toolResult ? "[silent]" : { toolCalls: [bash("ls")] });
  await stage.discord.owner.run(stage.entry, "/roundtable schedule run", { id: "1" });
  await stage.until("the check", () => stage.requests("agent").at(-1).toolResult === "a.txt");
  await stage.idle();
  await command(stage, "undo");
  expect(inWorkspace(stage, "a.txt")).toBeUndefined();
});
