import { readdirSync, statSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../support/concurrent.ts";
import { bash, discreet, heardAfter, privately, raise, resultOf, tell } from "../support/holds.ts";
import { createStage } from "../support/stage.ts";

const SIGN_IN = { access: "access-4f9a1c77d2e0b3", refresh: "refresh-8b21e6f0a9c4d5" };
const SEARCH_KEY = "search-_-5c1d9e7a3b20";
const MCP_KEY = "mcp-7e3a90c1f5d2b8";

test("no credential reaches a model, a post, an edit, a file or the log", async (context) => {
  const config = ({ apiUrl }) => ({ mcp: { notes: { url: apiUrl, headers: { "X-Team": MCP_KEY }, enabled: false } } });
  const env = { BRAVE_API_KEY: SEARCH_KEY, LOG_LEVEL: "trace" };
  const stage = await createStage(context, { child: true, agent: discreet, config, env });
  const { discord, model, project } = stage;
  project.write("data/pi/auth.json", JSON.stringify({ anthropic: { type: "oauth", ...SIGN_IN, expires: 4e12 } }));
  await stage.start();
  await tell(stage, "Hello");
  const webhookToken = discord.webhooks(stage.entry)[0].token;
  const secrets = [discord.token, model.apiKey, webhookToken, SEARCH_KEY, MCP_KEY, ...Object.values(SIGN_IN)];
  const all = secrets.join(" ");
  const masked = secrets.map(() => "[secret]").join(" ");

  project.write("data/work/found.txt", all);
  expect(await resultOf(stage, bash("cat found.txt"))).toBe(masked);
  expect(await resultOf(stage, { name: "read", args: { path: "found.txt" } })).toBe(masked);
  await resultOf(stage, { name: "send_file", args: { path: "found.txt" } });
  await raise(stage, [{ name: "ask_user", args: { question: "Which key?", options: ["None"] } }]);
  await tell(stage, `${SEARCH_KEY} ${"x".repeat(60)} ${all}`);
  const seenByModels = JSON.stringify(model.requests);

  // From here on the script itself says the secrets, so only what is shown can be clean.
  stage.agent = () => ({ toolCalls: [bash(`rm -f ${"x".repeat(175)} ${all}`)] });
  const card = await stage.ask("Tidy up", "go-ahead");
  stage.agent = discreet;
  await heardAfter(stage, () => discord.owner.press(card, "Always allow"));
  await privately(stage, discord.owner.run(stage.entry, "/roundtable allowed"));
  stage.agent = () => ({ text: `Here: ${model.apiKey.slice(0, -4)}`, hang: true });
  await stage.ask("Spill", "Here:");
  await discord.owner.run(stage.entry, "/roundtable stop");
  await stage.waitForPost("Stopped by");
  stage.agent = () => ({ error: { status: 400, message: `Bad keys: ${all}` } });
  await stage.ask("Fail", "Bad keys");

  const files = stage.posts().flatMap(({ files }) => files.map(({ data }) => data.toString()));
  expect(files).toEqual([masked]);
  const sent = JSON.stringify(discord.requests.map(({ body }) => body)).replaceAll("\\", "");
  for (const [place, text] of Object.entries({ seenByModels, sent, log: stage.bot.output })) {
    expect(
      secrets.filter((secret) => text.includes(secret.slice(0, 14))),
      place,
    ).toEqual([]);
  }
});

test("the database and auth.json are for the bot's user only, even if they were not before", async (context) => {
  const stage = await createStage(context);
  stage.project.write("data/pi/auth.json", "{}");
  await stage.start();
  await stage.ask("Hello", "Done.");
  const database = readdirSync(stage.project.path("data")).filter((name) => name.startsWith("roundtable.db"));
  expect(database).toContain("roundtable.db");
  const isOpen = (name) => (statSync(stage.project.path(`data/${name}`)).mode & 0o077) !== 0;
  expect([...database, "pi/auth.json"].filter(isOpen)).toEqual([]);
});
