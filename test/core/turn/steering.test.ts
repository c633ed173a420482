import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { bash, cardSays, discreet, heardAfter, occupy, privately, raise, risky, runs } from "../../support/holds.ts";
import { call, order } from "../../support/orders.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { appeared, inWorkspace, put, waitFor, withButton } from "../../support/workspace.ts";

const members = ({ alice }) => ({ access: { members: { users: [alice.id] } } });
const textOf = ({ body }) => JSON.stringify(body.messages);
const resultsOf = ({ body }) => body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);

/** Starts a turn whose first command runs until the file `go` is there, and whose second writes `second`. */
async function beginWork(stage: Stage): Promise<void> {
  const calls = [bash(`echo > begun; ${waitFor("go")}; echo first ended`), bash("echo > second")];
  stage.discord.owner.say(stage.entry, order(...calls));
  await appeared(stage, "begun");
}

async function interject(stage: Stage, text: string, as = stage.discord.owner) {
  const message = as.say(stage.entry, text);
  await stage.until("the waiting mark", () => message.reactions.size > 0);
  return message;
}

test.for(["sqlite", "postgres"])(
  "on %s, a message lets the running command end and skips the next",
  async (dialect, context) => {
    const database = { url: dialect === "postgres" ? await postgresDatabase(context) : undefined };
    const stage = await startStage(context, { agent: discreet, config: { database } });
    await beginWork(stage);
    const message = await interject(stage, "WAIT, not that");
    const request = await heardAfter(stage, () => put(stage, "go"));
    await stage.idle();

    expect(resultsOf(request)).toEqual(["first ended", expect.stringContaining("not run")]);
    expect(request.text).toContain("WAIT, not that");
    expect([inWorkspace(stage, "second"), stage.requests("agent").length]).toEqual([undefined, 2]);
    await stage.until("the mark to go", () => message.reactions.size === 0);
  },
);

test.for([
  ["it is another person's", {}, "alice"],
  ["steering is off", { steering: false }, "owner"],
])("a message waits for the next turn when %s", async ([, config, who], context) => {
  const stage = await startStage(context, {
    agent: discreet,
    config: (discord) => ({ ...members(discord), ...config }),
  });
  await beginWork(stage);
  await interject(stage, "WAIT, not that", stage.discord[who]);
  put(stage, "go");
  await stage.idle();
  expect(stage.requests("agent").map((request) => textOf(request).includes("WAIT"))).toEqual([false, false, true]);
  expect(inWorkspace(stage, "second")).toBe("\n");
});

test("a yes that steers a turn approves nothing", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const card = await raise(stage, [risky("a")]);
  await beginWork(stage);
  const yes = stage.discord.owner.say(stage.entry, "yes", { replyTo: card });
  await stage.until("the waiting mark", () => yes.reactions.size > 0);
  expect((await heardAfter(stage, () => put(stage, "go"))).text).toContain("not a go-ahead");
  await stage.idle();
  expect([runs(stage), withButton("Approve")(card)]).toEqual([[], true]);
});

test("a message keeps the approved calls that have not begun from running, and the card says so", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const card = await raise(stage, [bash(`rm -f old; echo > begun; ${waitFor("go")}`), risky("b")]);
  await stage.discord.owner.press(card, "Approve");
  await appeared(stage, "begun");
  await interject(stage, "WAIT, keep the second");
  expect(textOf(await heardAfter(stage, () => put(stage, "go")))).toMatch(/not run.*WAIT, keep/);
  await cardSays(stage, card, "1 call did not run");
  expect(runs(stage)).toEqual([]);
});

test("a steering message is read once across a kill", async (context) => {
  const stage = await startStage(context, { child: true, agent: discreet });
  await beginWork(stage);
  await interject(stage, "WAIT, not that");
  stage.agent = () => ({ hang: true });
  put(stage, "go");
  await stage.until("the next request", () => stage.requests("agent").length === 2);
  stage.agent = discreet;
  const request = await heardAfter(stage, () => stage.restart("kill", { child: false }));
  await stage.idle();
  expect([textOf(request).match(/WAIT/g).length, stage.requests("agent").length]).toEqual([1, 3]);
});

test("Stop says how many waiting messages it dropped", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await occupy(stage);
  const waiting = [await interject(stage, "one"), await interject(stage, "two")];
  const answer = await privately(stage, stage.discord.owner.run(stage.entry, "/roundtable stop"));
  expect(answer.content).toContain("Dropped 2 waiting messages");
  await stage.until("the marks to go", () => waiting.every(({ reactions }) => reactions.size === 0));
});

test("the Working message shows the last steps and the time so far", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const write = { name: "write", args: { path: "a `b`.txt", content: "" } };
  stage.discord.owner.say(stage.entry, order(write, bash("false"), bash(`echo > begun; ${waitFor("go")}`)));
  await appeared(stage, "begun");
  stage.time.advance(70_000);
  const { content } = await stage.waitForPost("1 min 10 s so far");
  expect(content).toMatch(/✓ Writing `a ˋbˋ.txt`\n-# ✗ Running `false`\n-# ▸ Running `echo > begun; while/);
  put(stage, "go");
});

test("an agent is warned near the round limit, says where it stands, and goes on after Continue", async (context) => {
  const agent = (request) => {
    if (textOf(request).includes("You have tools again")) return "All done.";
    return request.body.tool_choice === "none" ? "Four steps are done." : call("bash", { command: "echo s >> runs" });
  };
  const stage = await startStage(context, { agent, config: { limits: { toolRounds: 4 } } });
  const card = await stage.ask("Work", withButton("Continue"));
  expect(stage.requests("agent").map((request) => textOf(request).includes("3 rounds"))).toEqual([
    false,
    true,
    true,
    true,
    true,
  ]);
  expect(stage.posts()).toContainEqual(expect.objectContaining({ content: expect.stringContaining("Four steps") }));
  await stage.discord.owner.press(card, "Continue");
  await stage.waitForPost("All done.");
  expect(runs(stage)).toHaveLength(4);
});

test("crashes do not add up while a turn makes progress", async (context) => {
  let hangs = true;
  const agent = (request) => {
    if (resultsOf(request).length === 3) return hangs ? { hang: true } : "Got there.";
    return request.body.messages.length === seen && hangs ? { hang: true } : call("bash", { command: "true" });
  };
  let seen = 4;
  const stage = await startStage(context, { child: true, agent });
  stage.discord.owner.say(stage.entry, "Work");
  for (const results of [1, 2, 3]) {
    await stage.until(
      "a step",
      () => resultsOf(stage.requests("agent").at(-1) ?? { body: { messages: [] } }).length === results,
    );
    await stage.kill();
    seen += 2;
    hangs = results < 3;
    await stage.start({ child: hangs });
  }
  await stage.waitForPost("Got there.");
});
