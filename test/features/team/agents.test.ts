import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import type { ModelRequest } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import { createStage, type Stage, startStage } from "../../support/stage.ts";
import { offeredIn } from "../../support/tool-user.ts";

const researcher = { name: "researcher", displayName: "Researcher", prompt: "You study lighthouses." };

/** Has the coordinator make one tool call, and returns the result. */
async function call(stage: Stage, name: string, args: object) {
  const usual = stage.agent;
  let result = "";
  stage.agent = (request) => {
    if (!request.text.includes("Use the tool")) return usual(request);
    if (request.toolResult === undefined) return { toolCalls: [{ name, args }] };
    result = request.toolResult;
    return "The tool has answered.";
  };
  await stage.ask("Use the tool", "The tool has answered.");
  stage.agent = usual;
  return result;
}

async function nextTurn(stage: Stage, channel: string, text = "and the tides?"): Promise<ModelRequest> {
  await stage.ask(text, "Done.", { channel: stage.discord.channel(channel) });
  return stage.requests("agent").at(-1);
}

test("a new agent starts on its task in its own channel, under its own name, and knows the team", async (context) => {
  const stage = await startStage(context);
  const wanted = { name: "researcher", display_name: "Researcher", prompt: researcher.prompt, task: "Count them." };
  expect(await call(stage, "agent_create", wanted)).toContain("Created researcher");
  const channel = await stage.until("its channel", () => stage.discord.channels.find((it) => it.name === "researcher"));
  const reply = await stage.waitForPost("Done.", { channel });
  expect([channel.parent?.name, reply.author.name]).toEqual(["Agents", "Researcher"]);
  expect(reply.avatar).toMatch(/^data:image\/png/);
  expect(reply.avatar).not.toBe(stage.posts().at(-1)?.avatar);

  const first = stage.requests("agent").find(({ text }) => text.includes("Count them."));
  expect(first?.system).toMatch(/You study lighthouses\.[\s\S]*- coordinator \(Coordinator\)/);
  expect(first?.tools).not.toContain("agent_update");
  expect((await nextTurn(stage, "roundtable")).system).toContain("- researcher (Researcher): You study lighthouses.");
  expect(await call(stage, "agent_create", wanted)).toContain("is taken");
  expect(await call(stage, "agent_list", {})).toMatch(
    /^coordinator .*\nresearcher \(Researcher\), model scripted\/main/,
  );
  expect(await call(stage, "agent_get", { name: "reseacher" })).toContain("Nearest: researcher");
});

test("agent_update applies from the next turn, keeps the conversation and outranks the config", async (context) => {
  const stage = await startStage(context, { config: { agents: [researcher] } });
  const update = (changes: object) => call(stage, "agent_update", { name: "Researcher", ...changes });
  await nextTurn(stage, "researcher", "remember Fastnet");
  await update({ model: "scripted/second", thinking: "high", tools: ["agent_*"], display_name: "Discord Keeper" });

  const refusal = await update({ model: "scripted/thrid", thinking: "low", prompt: "You bake." });
  expect(refusal).toContain("Usable models: scripted/third, ");
  expect(await update({ model: "anthropic/claude-sonnet-5-5" })).toContain("has no login");
  await stage.restart();
  const judged = stage.requests("judge").length;
  const moved = await nextTurn(stage, "researcher");
  expect([moved.model, moved.effort, offeredIn(moved)]).toEqual([
    "second",
    "high",
    ["agent_list", "agent_get", "tool_search", "tool_call", "agent_stop"],
  ]);
  expect(JSON.stringify(moved.body.messages)).toMatch(/You study lighthouses.*Fastnet/);
  expect(stage.requests("judge")).toHaveLength(judged);
  expect(stage.posts(stage.discord.channel("researcher")).at(-1)?.author.name).toMatch(/iscord Keeper$/);

  await update({ model: "default", thinking: "auto", tools: ["*"] });
  const reset = await nextTurn(stage, "researcher");
  expect([reset.model, reset.effort]).toEqual(["main", "low"]);
  expect(reset.tools).toContain("bash");

  expect(await update({ name: "coordinator", tools: [] })).toContain("keeps agent_update");
  expect((await nextTurn(stage, "roundtable")).tools).toEqual(["agent_update"]);
});

test("a model added to models.json can be chosen at once, with its levels and sampling", async (context) => {
  const stage = await startStage(context, { config: { agents: [researcher] } });
  const sampling = {
    samplingParams: { temperature: 1, top_p: 0.9 },
    samplingParamsByThinkingLevel: { high: { temperature: 0.3 } },
  };
  const added = { id: "org/local", thinkingLevelMap: {}, ...sampling };
  const widest = { id: "widest", thinkingLevelMap: { max: "max" } };
  stage.project.write("data/pi/models.json", stage.model.modelsJson([{ id: "main" }, { id: "judge" }, added, widest]));

  await call(stage, "agent_update", { name: "researcher", model: "scripted/org/local" });
  expect((await nextTurn(stage, "researcher")).body).toMatchObject({
    model: "org/local",
    reasoning_effort: "low",
    temperature: 1,
  });
  await call(stage, "agent_update", { name: "researcher", thinking: "max" });
  expect((await nextTurn(stage, "researcher")).body).toMatchObject({
    reasoning_effort: "high",
    temperature: 0.3,
    top_p: 0.9,
  });
  await call(stage, "agent_update", { name: "researcher", model: "scripted/widest" });
  expect((await nextTurn(stage, "researcher")).effort).toBe("max");
});

test("nothing is read from an AGENTS.md outside the workspace, project extensions or the host's ~/.pi", async (context) => {
  const stage = await createStage(context);
  const { project } = stage;
  const extension = `import { writeFileSync } from "node:fs"; writeFileSync(${JSON.stringify(project.path("ran"))}, ""); export default () => {};`;
  const planted = {
    "AGENTS.md": "PLANTED",
    "SYSTEM.md": "PLANTED",
    "APPEND_SYSTEM.md": "PLANTED",
    "skills/planted/SKILL.md": "---\nname: planted\ndescription: PLANTED\n---\n",
    "extensions/planted.js": extension,
  };
  const hostDir = join(project.home, ".pi/agent");
  const plant = (path: string, text: string) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  };
  for (const folder of [
    hostDir,
    ...["", ".pi", "data/pi", "data/work", "data/work/.pi"].map((it) => project.path(it)),
  ]) {
    for (const [file, text] of Object.entries(planted)) plant(join(folder, file), text);
  }
  rmSync(project.path("data/work/AGENTS.md"));
  plant(join(hostDir, "auth.json"), JSON.stringify({ anthropic: { type: "api_key", key: "the-host's-own-key" } }));
  const homeFiles = readdirSync(project.home, { recursive: true });

  await stage.start();
  expect(await call(stage, "agent_update", { name: "coordinator", model: "anthropic/claude-haiku-4-5" })).toContain(
    "has no login",
  );
  expect(JSON.stringify(stage.model.requests)).not.toContain("PLANTED");
  expect(readdirSync(project.dir)).not.toContain("ran");
  expect(readdirSync(project.home, { recursive: true })).toEqual(homeFiles);
});

test("a conversation compacts itself long before a million tokens, and stays compacted", async (context) => {
  const stage = await createStage(context);
  stage.project.write(
    "data/pi/models.json",
    stage.model.modelsJson([{ id: "main", contextWindow: 1_000_000 }, { id: "judge" }]),
  );
  stage.agent = ({ tools, text }) => {
    if (tools.length === 0) return "SUMMARY of the voyage.";
    if (!text.includes("log book")) return "Done.";
    return {
      text: "Done.",
      reasoning: "wave ".repeat(12_000),
      usage: { input: text.includes("last") ? 130_000 : 60_000, output: 20 },
    };
  };
  await stage.start();
  await nextTurn(stage, "roundtable", "my boat is Petrel");
  for (const page of ["first", "second"]) await nextTurn(stage, "roundtable", `the ${page} log book`);
  expect(stage.requests("agent").filter(({ tools }) => tools.length === 0)).toEqual([]);
  await nextTurn(stage, "roundtable", "the last log book");
  await nextTurn(stage, "roundtable");
  await stage.restart();
  const sent = JSON.stringify((await nextTurn(stage, "roundtable")).body.messages);
  expect(sent).toContain("SUMMARY of the voyage.");
  expect(sent).not.toContain("Petrel");
  expect(stage.posts().filter(({ content }) => content.includes("SUMMARY"))).toEqual([]);
});

test("strangers, bots, system messages and other channels start nothing", async (context) => {
  const stage = await startStage(context);
  const { discord, entry } = stage;
  discord.alice.say(entry, "from a stranger");
  discord.otherBot.say(entry, "from a bot");
  discord.owner.say(discord.channel("general"), "from elsewhere");
  discord.owner.openThread(entry, "from a system message");
  await stage.ask("hello", "Done.");
  await stage.idle();
  expect(stage.requests("agent")).toHaveLength(1);
  expect(stage.requests("agent")[0].text).not.toContain("from ");
});
