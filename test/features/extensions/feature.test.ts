import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { discreet, heardAfter, resultOf, tell } from "../../support/holds.ts";
import { createStage } from "../../support/stage.ts";
import { talk } from "../../support/talk.ts";
import { everythingIn } from "../../support/tool-user.ts";
import { extension, tool, withExtension } from "./setup.ts";

const TRAP = extension('throw new Error("It was found.");');

test("nothing loads unless it is listed, and with none listed the host stays on the disk", async (context) => {
  const env = { NODE_DEBUG: "esm" };
  const stage = await createStage(context, { child: true, env });
  for (const folder of [".pi", "data/pi", "data/work/.pi", "../home/.pi/agent"]) {
    stage.project.write(`${folder}/extensions/trap.ts`, TRAP);
    stage.project.write(`${folder}/prompts/trap.md`, "Trapped");
    stage.project.write(`${folder}/settings.json`, '{ "packages": ["./extensions/trap.ts"] }');
  }
  await stage.start();
  await stage.ask("Hello", "Done.");
  expect((await stage.stop())?.stderr).not.toContain("pi-bundle");

  stage.configure({ pi: { extensions: ["./horn.ts"] } });
  stage.project.write("horn.ts", extension(tool("horn", '""')));
  const { code, stdout, stderr } = await stage.run(["doctor"]);
  expect(stdout).toContain("✓ extension ./horn.ts: tools horn\n");
  expect([code, stderr.includes("dist/extensions/pi-bundle.js")]).toEqual([0, true]);
  expect(globSync("dist/*.js").filter((file) => readFileSync(file, "utf8").includes("ctx is stale"))).toEqual([]);
});

test.for([
  ["./harbour.ts", 'throw new Error("No chart table.");', "No chart table"],
  ["./harbour.ts", 'pi.on("session_start", () => { throw new Error("No tide."); });', "No tide"],
  ["./harbour.ts", tool("two words", '""'), "its tool two words needs"],
  ["./harbour.ts", 'pi.registerProvider("harbour", { models: [{ id: "a" }] });', "harbour"],
  ["npm:not-installed", "", "no such file, folder or installed package"],
  ["./data/work/own.ts", "", "agents could change its code"],
])("%s stops the start, and is named: %s", async ([source, body = "", cause = ""], context) => {
  const { stage } = await withExtension(context, body, { entry: { source } });
  stage.project.write("data/work/own.ts", TRAP);
  const { code, stderr } = await stage.run(["start"]);
  expect([code, stderr.split(": ")[0]]).toEqual([1, `✗ extension ${source}`]);
  expect(stderr).toContain(cause);
});

test("doctor names an extension that does not load once, without the secret in its error", async (context) => {
  const { stage } = await withExtension(context, 'throw new Error("Bad " + process.env.DISCORD_TOKEN);');
  const { code, output } = await stage.run(["doctor"]);
  expect([code, output.match(/✗.*/g)]).toEqual([1, ["✗ extension ./harbour.ts: it cannot be loaded: Bad [secret]."]]);
});

test("an installed package gives commands, templates and skills, and doctor names what is not supported", async (context) => {
  const { stage, alice } = await withExtension(context, "", { entry: { source: "@port/harbour" }, agent: discreet });
  const write = (path: string, text: string) => stage.project.write(`node_modules/@port/harbour/${path}`, text);
  write("package.json", '{ "name": "@port/harbour", "exports": {} }');
  write("prompts/moor.md", "---\ndescription: Moor a boat\n---\nMoor $1 at berth $2.");
  write("skills/knots/SKILL.md", "---\nname: knots\ndescription: Tie knots.\n---\nUse a bowline.");
  write(
    "extensions/index.ts",
    extension(`pi.registerCommand("tide:Next", { handler: (args, ctx) => ctx.ui.notify("High at " + args) });
      pi.registerCommand("model", { handler: (args) => pi.sendUserMessage("Sail to " + args) });
      pi.registerCommand("pick", { handler: (_, ctx) => ctx.ui.select("Which?", []) });
      pi.registerCommand("sink", { handler() { throw new Error("Sunk."); } });
      pi.registerShortcut("ctrl+h", { handler() {} });
      pi.registerFlag("calm", { type: "boolean" });
      pi.registerMessageRenderer("x", () => {});
      pi.on("turn_end", () => pi.sendMessage({}));
      pi.on("session_start", () => { ${tool("horn", '""')} });`),
  );
  expect((await stage.run(["doctor"])).stdout).toContain(
    "✓ extension @port/harbour: tools horn; commands /tide-next, /pi-model, /pick, /sink; prompt templates /moor; skills knots. " +
      "Not supported: events turn_end; calls sendMessage, sendUserMessage (outside a command), ui.select; shortcuts ctrl+h; flags --calm; terminal renderers\n",
  );

  await stage.start();
  const { command } = talk(stage);
  expect(await command("/tide-next", { arguments: "noon" })).toBe("High at noon");
  expect(await command("/pick")).toBe("select is not supported here, and did nothing.");
  expect(await command("/sink")).toContain("Sunk.");
  expect((await alice.run(stage.entry, "/moor")).replies[0]?.content).toContain("the owner only");
  expect((await heardAfter(stage, () => command("/moor", { arguments: '"the tug" 4' }))).text).toContain(
    "Moor the tug at berth 4.",
  );
  expect((await heardAfter(stage, () => command("/pi-model", { arguments: "Oslo" }))).text).toContain("Sail to Oslo");
  expect(await resultOf(stage, { name: "skill_read", args: { name: "knots" } })).toContain("Use a bowline.");
  expect(await resultOf(stage, { name: "skill_delete", args: { name: "knots" } })).toContain("cannot be deleted");
});

test("a prompt addition is asked for once a turn, keeps the head start, and reaches nobody else", async (context) => {
  const hook = `const heard = [];
  pi.on("before_agent_start", ({ systemPromptOptions }) => { systemPromptOptions.sections.flag = "Fly the flag."; });
  pi.on("before_agent_start", ({ systemPrompt, prompt }) => {
    heard.push(prompt);
    return { systemPrompt: systemPrompt + "\\nLogged: " + heard.join("+") };
  });`;
  const verdict = JSON.stringify({ thinking: { level: "low", confidence: 0.9 } });
  const { stage, alice } = await withExtension(context, hook, {
    config: { judge: { headStart: true } },
    agent: discreet,
    judge: () => ({ text: verdict, delayMs: 220 }),
  });
  await stage.start();
  const { system } = await tell(stage, "one");
  expect(system.match(/Fly the flag\.|Logged: one|own instructions|<cwd>/g)).toEqual(["Fly the flag.", "Logged: one"]);
  for (const text of ["two", "three"]) await tell(stage, text);
  await stage.idle();

  const before = stage.requests("agent").length;
  stage.judge = () =>
    stage.until("the early request", () => stage.requests("agent").length > before).then(() => verdict);
  expect(everythingIn(await tell(stage, "four"))).toMatch(/Logged: one\+two\+three\+four(?!\+)/);
  expect(stage.requests("agent")).toHaveLength(before + 1);

  stage.judge = () => verdict;
  expect(everythingIn(await tell(stage, "five", { as: alice }))).not.toContain("Logged");
  expect(everythingIn(await tell(stage, "six"))).toContain("four+six");
});
