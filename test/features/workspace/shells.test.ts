import { symlinkSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { bash, discreet, heardAfter, raise, resultOf, runs, tell } from "../../support/holds.ts";
import { startStage } from "../../support/stage.ts";
import { hasBubblewrap, NO_BUBBLEWRAP } from "./project.ts";

const call = (name, args) => ({ name, args });

test("the file tools and the virtual shell share the workspace and reach nothing else", async (context) => {
  const stage = await startStage(context, { child: true, agent: discreet, config: { shell: "virtual" } });
  await resultOf(stage, call("write", { path: "notes/a.txt", content: "pear" }));
  await resultOf(stage, call("edit", { path: "notes/a.txt", oldText: "pear", newText: "plum" }));
  expect(await resultOf(stage, bash("cat notes/a.txt; echo fig > notes/a.txt"))).toBe("plum");
  await resultOf(stage, call("send_file", { path: "notes/a.txt" }));

  stage.project.write("outside.txt", "private");
  symlinkSync(stage.project.path("outside.txt"), stage.project.path("data/work/link"));
  for (const attempt of [
    bash("cat link ../../outside.txt"),
    call("read", { path: "link" }),
    call("send_file", { path: "link" }),
  ]) {
    expect(await resultOf(stage, attempt)).not.toContain("private");
  }
  const sent = stage.posts().flatMap(({ files }) => files.map(({ name, data }) => `${name}: ${data}`));
  expect(sent).toEqual(["a.txt: fig\n"]);
});

test("the sandbox runs real programs, without the bot's files or environment", async (context) => {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const config = { shell: "sandbox", sandbox: { env: { FRUIT: "pear" } } };
  const stage = await startStage(context, { child: true, agent: discreet, config, env: { NOT_PASSED: "hidden" } });
  const result = await resultOf(
    stage,
    bash("git --version; printenv FRUIT NOT_PASSED; cat ../../.env ../pi/models.json"),
  );
  expect(result).toMatch(/^git version .*\npear\n/);
  expect(result).not.toMatch(/hidden|DISCORD_TOKEN|providers/);
});

test("a sandbox that cannot start refuses the command, and the doctor says why", async (context) => {
  const stage = await startStage(context, {
    child: true,
    agent: discreet,
    config: { shell: "sandbox" },
    env: { PATH: "" },
  });
  expect(await resultOf(stage, bash("echo a >> runs"))).toContain("could not start");
  expect(runs(stage)).toEqual([]);
  expect(await stage.run(["doctor"])).toMatchObject({ code: 1, output: expect.stringContaining("bubblewrap") });
});

test("every host command is held, and gets none of the bot's environment", async (context) => {
  const stage = await startStage(context, { child: true, agent: discreet, config: { shell: "host" } });
  const card = await raise(stage, [bash("printenv; cat ../../.env")]);
  expect(card.content).toContain("no sandbox");
  const { text } = await heardAfter(stage, () => stage.discord.owner.press(card, "Approve"));
  expect(text).toContain("TERM=dumb");
  expect(text.match(/DISCORD_TOKEN=.*/g)).toEqual(["DISCORD_TOKEN=[secret]"]);
});

test("with no shell, the file tools remain", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { shell: false } });
  const { tools } = await tell(stage, "Hello");
  expect(tools).toContain("read");
  expect(tools).not.toContain("bash");
});

test("where no sandbox starts, the log and the agent are told of the virtual shell", async (context) => {
  const stage = await startStage(context, { child: true, agent: discreet, env: { PATH: "" } });
  expect(await resultOf(stage, bash("echo $((6 * 7))"))).toBe("42");
  expect(JSON.stringify(stage.requests("agent")[0].body.tools)).toContain("An emulated shell");
  expect(stage.bot.output).toMatch(/agents get the virtual shell.*bubblewrap/);
});

test("a command runs in the folder that it names, which must be in the workspace", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  stage.project.write("data/work/drafts/plan", "");
  expect(await resultOf(stage, call("bash", { command: "ls", workdir: "drafts" }))).toBe("plan");
  for (const cwd of ["..", "missing", "drafts/plan"]) {
    expect(await resultOf(stage, call("bash", { command: "rm -f a", cwd }))).toContain("cwd must be a folder");
  }
});
