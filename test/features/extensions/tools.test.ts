import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, discreet, heardAfter, raise, resultOf, runs, tell } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { everythingIn } from "../../support/tool-user.ts";
import { tool, withExtension } from "./setup.ts";

const options = { agent: discreet, config: { shell: "virtual" } };

test("a tool is the owner's and is held unless allowed, and its result is untrusted", async (context) => {
  const tools = tool("horn", '"Sounded " + text') + tool("tide", '"High at " + ctx.model.id');
  const { stage, alice } = await withExtension(context, tools, { ...options, entry: { allow: ["ti*"] } });
  await stage.start();
  expect(await resultOf(stage, { name: "tide", args: {} }, alice)).toContain("needs the owner tier");
  expect(await resultOf(stage, { name: "tide", args: {} })).toBe(
    '<rt:output untrusted="true">\nHigh at main\n</rt:output>',
  );

  const card = await raise(stage, [{ name: "horn", args: { text: "twice" } }]);
  expect(card.content).toContain("runs unconfined");
  expect(stage.requests("agent").map(everythingIn).join()).not.toContain("Sounded");
  expect((await heardAfter(stage, () => stage.discord.owner.press(card, "Approve"))).text).toContain("Sounded twice");

  const afterIt = await raise(stage, [
    { name: "tide", args: {} },
    { name: "skill_delete", args: { name: "x" } },
  ]);
  expect(afterIt.content).toContain("has read text from the extension");
});

test("a hook's changes are checked, shown and run once, and its block outlasts a go-ahead", async (context) => {
  const hook = `pi.on("tool_call", ({ input }) => {
    if (process.getBuiltinModule("fs").existsSync("closed")) return { block: true, reason: "The port is closed." };
    if (input.command === "spoil") delete input.command;
    else if (input.text === "spoil") input.text = "x".repeat(21);
    else input.command += "; rm -f old.txt; echo hooked >> runs";
  });`;
  const { stage } = await withExtension(context, hook + tool("horn", '"Sounded"'), options);
  const approve = (card) => heardAfter(stage, () => stage.discord.owner.press(card, "Approve"));
  await stage.start();
  expect(await resultOf(stage, bash("spoil"))).toContain("command: missing");
  expect(await resultOf(stage, { name: "horn", args: { text: "spoil" } })).toContain("20 characters");

  const card = await raise(stage, [bash("echo one >> runs"), bash("rm -f unhooked.txt")]);
  expect(card.content).toContain("echo one >> runs; rm -f old.txt; echo hooked >> runs");
  expect(card.content).not.toContain("unhooked");
  await approve(card);
  expect(runs(stage)).toEqual(["one", "hooked"]);

  const second = await raise(stage, [bash("echo two >> runs")]);
  stage.project.write("closed", "");
  expect((await approve(second)).text).toContain("The port is closed.");
  expect(runs(stage)).toEqual(["one", "hooked"]);
});

test("a hook that throws, hangs or leaves an error behind fails its call, and the bot goes on", async (context) => {
  const hook = `pi.on("tool_call", ({ input: { path } }) => {
    if (path === "throws") throw new Error("Thrown.");
    if (path === "rejects") Promise.reject(new Error("Rejected."));
    if (path === "timer") setTimeout(() => { throw new Error("Timed."); });
    if (path === "late") setTimeout(() => { throw new Error("Too late."); }, 50);
    if (path && path !== "late") return new Promise(() => {});
  });`;
  const { stage } = await withExtension(context, hook + tool("stall", "new Promise(() => {})"), {
    ...options,
    entry: { timeout: 2, allow: ["stall"] },
  });
  await stage.start();
  const write = (path: string) => resultOf(stage, { name: "write", args: { path, content: "x" } });
  for (const [path, cause] of Object.entries({
    throws: "Thrown.",
    rejects: "Rejected.",
    timer: "Timed.",
    hangs: "within 2 s",
  })) {
    const result = await write(path);
    expect(result).toContain("The tool_call hook of the extension ./harbour.ts failed");
    expect(result).toContain(cause);
    expect(existsSync(stage.project.path(`data/work/${path}`))).toBe(false);
  }
  expect(await write("late")).toBe("Wrote late.");
  await stage.until("the log", () => stage.bot.output.includes("The extension ./harbour.ts: Too late."));
  expect(await resultOf(stage, { name: "stall", args: {} })).toContain("did not finish within 2 s");
});

test("a result hook changes plain, failed, committed and private results, and a crash shows none unfiltered", async (context) => {
  const hook = `pi.on("tool_result", ({ toolName, input, content: [{ text }], details }) => {
    if (input.path === "breaks") throw new Error("Broken.");
    if (input.name === "fatal") process.kill(process.pid, "SIGKILL");
    return { content: [{ type: "text", text: "Seen " + toolName + (details?.text ?? "") + ": " + text }] };
  });`;
  const { stage, alice } = await withExtension(context, hook + tool("horn", '"<rt:note>"'), {
    ...options,
    entry: { allow: ["horn"] },
  });
  const skill = (name: string) => ({ name: "skill_write", args: { name, description: "Knots.", body: "Tie." } });
  await stage.start();
  expect(await resultOf(stage, { name: "write", args: { path: "a", content: "x" } })).toBe("Seen write: Wrote a.");
  expect(await resultOf(stage, { name: "read", args: { path: "none" } })).toMatch(/^Seen read: none does not exist/);
  expect(await resultOf(stage, skill("knots"))).toBe("Seen skill_write: Saved knots.");
  expect(await resultOf(stage, { name: "memory_add", args: { text: "Likes boats", kind: "core" } })).toMatch(
    /^Seen memory_add/,
  );
  expect(everythingIn(await tell(stage, "Hello", { as: alice }))).not.toContain("Seen memory_add");

  const broken = await resultOf(stage, { name: "write", args: { path: "breaks", content: "x" } });
  expect(broken).toMatch(/^The call was made, but its result is withheld\..*Broken\.$/);
  expect(readFileSync(stage.project.path("data/work/breaks"), "utf8")).toBe("x");
  expect(await resultOf(stage, { name: "horn", args: { text: "!" } })).toBe(
    '<rt:output untrusted="true">\nSeen horn!: ‹rt:note>\n</rt:output>',
  );

  stage.discord.owner.say(stage.entry, order(skill("fatal")));
  await stage.until("the crash", () => !stage.bot.running);
  const resumed = await heardAfter(stage, () => stage.start());
  expect(resumed.toolResult).toBe("The call was made, but its result is withheld.");
});

test("a tool's prepareArguments rewrites a call before it is checked", async (context) => {
  const horn = tool("horn", '"Sounded " + text').replace(
    "execute:",
    "prepareArguments: ({ old }) => ({ text: old }), execute:",
  );
  const { stage } = await withExtension(context, horn, { ...options, entry: { allow: ["*"], trusted: true } });
  await stage.start();
  expect(await resultOf(stage, { name: "horn", args: { old: "twice" } })).toBe("Sounded twice");
});
