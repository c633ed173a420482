import { globSync, readFileSync } from "node:fs";
import { definePlugin, defineTool, z } from "roundtable";
import { testPlugin } from "roundtable/testing";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };

function harbour() {
  const runs: unknown[] = [];
  const berth = defineTool({
    name: "berth",
    description: "Book a berth.",
    parameters: z.object({ nights: z.number().default(1) }),
    tier: "member",
    hold: ({ nights }) => nights > 7 && "that is a long stay.",
    run({ nights }, { person, agent }) {
      if (nights === 13) throw new Error("No berth is free.");
      runs.push([nights, person.tier, agent]);
      return "Booked.";
    },
  });
  const dues = defineTool({ name: "dues", description: "Dues.", parameters: z.object({}), run: () => ({ euros: 5 }) });
  const plugin = definePlugin({
    name: "harbour",
    tools: [berth, dues],
    commands: [
      {
        name: "harbour depth",
        description: "Depth",
        tier: "admin",
        options: [{ name: "port", description: "Where", required: true }],
        run: ({ port }, { person }) => `${port} is deep, ${person.name}.`,
      },
    ],
    prompt: ({ person }) => `Harbour rules for the ${person.tier}.`,
  });
  return { plugin, runs };
}

test("tools, commands and the prompt follow the person's tier, which is the owner's unless they say otherwise", async () => {
  const { plugin, runs } = harbour();
  await using bot = await testPlugin(plugin);
  expect(await bot.prompt({ as: "admin" })).toContain("Harbour rules for the admin.");
  expect(await bot.tools({ as: "admin" })).not.toContain("dues");
  const results = await Promise.all([
    bot.callTool("dues"),
    bot.callTool("dues", {}, { as: "admin" }),
    bot.callTool("berth", {}, { as: "member" }),
    bot.callTool("berth", { nights: "many" }),
  ]);
  expect(results.map(({ status }) => status)).toEqual(["done", "refused", "done", "failed"]);
  expect(results[0].text).toBe('{"euros":5}');
  expect(runs).toEqual([[1, "member", "coordinator"]]);
  await expect(results[0].approve()).rejects.toThrow("was not held");

  expect(await bot.runCommand("/harbour depth", { port: "Cork" }, { as: "admin" })).toBe("Cork is deep, Admin.");
  expect(await bot.runCommand("harbour depth")).toContain("needs port");
  expect(await bot.runCommand("harbour depth", { port: "Cork" }, { as: "member" })).toContain("You may not");
});

test("a held call runs once, for its own person, after the right go-ahead", async () => {
  const { plugin, runs } = harbour();
  await using bot = await testPlugin(plugin);
  const book = (nights) => bot.callTool("berth", { nights }, { as: "member" });
  const [first, second, third] = await Promise.all([book(8), book(9), book(13)]);
  expect(first).toMatchObject({ status: "held", text: expect.stringContaining("a long stay") });
  await expect(first.approve({ as: "admin" })).rejects.toThrow("only Member or the owner");
  expect(runs).toEqual([]);

  await second.deny({ as: "member" });
  expect(await first.approve()).toMatchObject({ status: "done", text: "Booked." });
  expect(await third.approve()).toMatchObject({ status: "failed", text: "No berth is free." });
  for (const call of [first, second]) await expect(call.approve()).rejects.toThrow("settled already");
  expect(runs).toEqual([[8, "member", "coordinator"]]);
});

test("hold and toolTiers apply as they do in a config", async () => {
  await using bot = await testPlugin(harbour().plugin, { hold: ["due*"], toolTiers: { dues: "member" } });
  expect((await bot.callTool("dues", {}, { as: "member" })).status).toBe("held");
});

test("a faulty plugin is named, at the start or in the turn that it breaks", async () => {
  await expect(testPlugin({ name: "odd", prompt: "text" })).rejects.toThrow("in odd, prompt must be a function");
  await using bot = await testPlugin({ name: "odd", prompt: () => Promise.reject(new Error("no rules")) });
  await expect(bot.prompt()).rejects.toThrow("The prompt of the plugin odd failed: no rules.");
});

test("the published types import only what is installed with the package", () => {
  const imported = globSync("dist/*.d.ts").flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/(?:from |import ?\(?)"([^"]+)"/g)].map(([, name]) => name),
  );
  expect(imported).toContain("zod");
  expect(imported.filter((name) => !/^(node:|\.)/.test(name) && !(name in manifest.dependencies))).toEqual([]);
});
