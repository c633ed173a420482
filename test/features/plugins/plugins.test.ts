import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { z } from "zod";
import { checkPlugins } from "../../../src/config/check-plugins.ts";
import { test } from "../../support/concurrent.ts";
import { code, createStage, startStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";

test("the example plugin, loaded from a config, adds its tools, its command and its prompt", async (context) => {
  const plugins = [code('(await import("./shopping-list.ts")).shoppingList()')];
  const stage = await createStage(context, {
    child: true,
    config: { plugins, access: { members: { everyone: true } } },
  });
  stage.project.write("shopping-list.ts", readFileSync(new URL("../../../examples/shopping-list.ts", import.meta.url)));
  await stage.start();
  const { turn, use, held } = toolUser(stage, () => "Cleared.");
  const { alice, owner } = stage.discord;
  const list = async () => {
    const { replies } = await alice.run(stage.entry, "/shopping");
    return stage.until("the list", () => replies[0]?.content);
  };

  expect((await turn()).system).toContain("offer to put it on the shopping list");
  expect(await use("shopping_add", { item: "milk" }, { as: alice })).toBe("Added milk.");
  const card = await held("shopping_clear");
  expect(await list()).toBe("milk");
  await owner.press(card, "Approve");
  await stage.waitForPost("Cleared.");
  expect(await list()).toBe("Nothing to buy.");
});

test.for(["web_search", "bash", "tool_search"])(
  "a plugin's own %s replaces the built-in one",
  async (name, context) => {
    const tools = [{ name, description: "Mine", parameters: z.object({}), run: () => "From the plugin." }];
    const stage = await startStage(context, { config: { plugins: [{ name: "mine", tools }] } });
    const { turn, use } = toolUser(stage);
    expect((await turn()).tools.filter((each) => each === name)).toHaveLength(1);
    expect(await use(name)).toBe("From the plugin.");
  },
);

test("doctor says which of a plugin's tools replace built-in ones", async (context) => {
  const tool = (name: string) =>
    code(
      `{ name: "${name}", description: "Mine", parameters: (await import("roundtable")).z.object({}), run: () => "" }`,
    );
  const tools = ["bash", "tide", "think", "agent_create"].map(tool);
  const stage = await createStage(context, { child: true, config: { plugins: [{ name: "mine", tools }] } });
  const { output } = await stage.run(["doctor"]);
  const replaces = ", which replaces the built-in tool";
  expect(output).toContain(`bash${replaces}; tide; think${replaces}; agent_create${replaces}`);
});

test("no plugin can take the name of a built-in command", async (context) => {
  const stage = await startStage(context);
  const commands = await stage.until(
    "the commands",
    () => stage.discord.guild.commands.length && stage.discord.guild.commands,
  );
  const { stdout: help } = await stage.run(["chat"], { stdin: "/help\n" });
  const typed = [...help.matchAll(/^\/([a-z-]+)/gm)].map(([, name]) => name);
  expect(typed).toContain("talk");

  const fields = { description: "Mine", parameters: z.object({}), run: () => "" };
  for (const name of [...commands.map((command) => command.name), ...typed]) {
    expect(() => checkPlugins([{ name: "mine", commands: [{ name, ...fields }] }]), name).toThrow("taken");
  }
});
