import { existsSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { freePort } from "../../support/ports.ts";
import { startStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";
import { awkward, isRunning, reference, serveReference, unwrapped } from "./setup.ts";

const everyone = { members: { everyone: true } };
const mcpTools = ({ tools }) => tools.filter((name) => name.startsWith("mcp__"));

test("the reference server works over stdio and HTTP, with only the environment that its entry names", async (context) => {
  const port = await freePort();
  await serveReference(port, context);
  const mcp = {
    local: { ...reference, env: { HARBOUR: "Cork" } },
    remote: { url: `http://127.0.0.1:${port}/mcp`, allow: ["toggle-simulated-logging"] },
  };
  const stage = await startStage(context, { child: true, config: { mcp } });
  const { turn, use, held } = toolUser(stage, ({ text }) =>
    text.includes('outcome="done"') ? "It ran." : "It failed.",
  );
  await context.expect.poll(async () => (await turn()).tools, { timeout: 30_000 }).toContain("mcp__local__echo");

  const environment = JSON.parse(unwrapped(await use("mcp__local__get_env")));
  expect(environment.HARBOUR).toBe("Cork");
  // macOS gives every process a variable of its own.
  expect(Object.keys(environment).filter((name) => !name.startsWith("__CF"))).toEqual(["PATH", "HARBOUR"]);
  expect(await use("mcp__remote__get_sum", { a: 2, b: 3 })).toContain("is 5");
  expect(await use("mcp__remote__toggle_simulated_logging")).toContain("Started");

  const card = await held("mcp__local__toggle_simulated_logging");
  expect(card.content).toContain("read-only");
  await stage.discord.owner.press(card, "Approve");
  await stage.waitForPost("It ran.");
});

test("hold and toolTiers apply to tools that are written with hyphens", async (context) => {
  const config = {
    access: everyone,
    mcp: { "my-ref": reference },
    hold: ["mcp__my-ref__get-sum"],
    toolTiers: { "mcp__my-ref__*": "member", "mcp__my-ref__get-env": "owner" },
  };
  const stage = await startStage(context, { config });
  const { turn, held } = toolUser(stage);
  const asMember = { as: stage.discord.alice };
  await context.expect
    .poll(async () => (await turn("", asMember)).tools, { timeout: 30_000 })
    .toContain("mcp__my_ref__echo");
  expect((await turn("", asMember)).tools).not.toContain("mcp__my_ref__get_env");
  expect((await held("mcp__my_ref__get_sum", { a: 1, b: 2 }, asMember)).content).toContain("the config holds");
});

test("a server starts on first need, comes back after it dies and ends with the bot; doctor checks each", async (context) => {
  const config = {
    access: everyone,
    agents: [{ name: "editor", displayName: "Editor", prompt: "You edit prose." }],
    mcp: { frail: { ...awkward(), agents: ["editor"], allow: ["*"] }, gone: { command: "./no-such-program" } },
  };
  const stage = await startStage(context, { config });
  const { turn, use } = toolUser(stage);
  const channel = await stage.until("#editor", () => stage.discord.channels.find(({ name }) => name === "editor"));
  const journal = stage.project.path("events.log");
  const coordinators = await turn();
  expect(coordinators.system).toContain("The MCP server gone is down");
  expect([...mcpTools(coordinators), ...mcpTools(await turn("", { channel, as: stage.discord.alice }))]).toEqual([]);
  expect(existsSync(journal)).toBe(false);

  await context.expect
    .poll(async () => (await turn("", { channel })).tools, { timeout: 30_000 })
    .toContain("mcp__frail__die");
  expect(await use("mcp__frail__die", {}, { channel })).toContain("gave no result");
  const pid = Number(unwrapped(await use("mcp__frail__pid", {}, { channel })).split(" ")[1]);
  expect(readFileSync(journal, "utf8").match(/^(start|call die)/gm)).toEqual(["start", "call die", "start"]);
  expect(isRunning(pid)).toBe(true);
  await stage.stop();
  await stage.until("the server's end", () => !isRunning(pid));

  const { stdout } = await stage.run(["doctor"]);
  expect(stdout).toContain("✓ MCP server frail: 4 tools");
  expect(stdout).toContain("✗ MCP server gone");
});

test("an image in a result reaches the model, after a go-ahead too", async (context) => {
  const stage = await startStage(context, { config: { mcp: { ref: reference }, hold: ["mcp__ref__get_tiny_image"] } });
  const { turn, held } = toolUser(stage, () => "Seen.");
  await stage.until("the tools", async () => (await turn()).tools.includes("mcp__ref__get_tiny_image"));
  await stage.discord.owner.press(await held("mcp__ref__get_tiny_image"), "Approve");
  await stage.waitForPost("Seen.");
  expect(JSON.stringify(stage.requests("agent").at(-1).body)).toContain("data:image/png");
});
