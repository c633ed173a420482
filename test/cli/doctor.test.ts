import { chmodSync, readdirSync, rmSync, statSync } from "node:fs";
import { PermissionsBitField } from "discord.js";
import { expect } from "vitest";
import { NEEDED } from "../../src/surfaces/discord/permissions.ts";
import { test } from "../support/concurrent.ts";
import { code, createStage, type Stage } from "../support/stage.ts";

function filesOf({ project }: Stage) {
  const files = readdirSync(project.dir, { recursive: true, encoding: "utf8" }).sort();
  return files.map((file) => [file, statSync(project.path(file)).mtimeMs]);
}

/** Runs doctor and expects it to fail, with an indented fix under each ✗. */
async function failures(stage: Stage, ...flags: string[]) {
  const { code, stdout } = await stage.run(["doctor", ...flags]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^(✓ .+\n|✗ .+\n {4}\S.*\n)+$/);
  return stdout.replace(/^✓.*\n/gm, "");
}

test("doctor passes on a .env saved on Windows, and only reads, before and after a first start", async (context) => {
  const stage = await createStage(context, {
    child: true,
    config: { discord: { entryChannel: code('env("ENTRY")') } },
  });
  const { discord } = stage;
  const link = `https://discord.com/channels/${discord.guild.id}/${discord.channel("general").id}`;
  stage.project.write(".env", `\ufeffexport DISCORD_TOKEN = "Bot ${discord.token}" \r\n\r\nENTRY='${link}'\r\n`);
  chmodSync(stage.project.path(".env"), 0o644);
  const untouched = filesOf(stage);
  const { code: exitCode, stdout } = await stage.run(["doctor", "--json"]);
  expect([exitCode, JSON.parse(stdout).ok]).toEqual([0, true]);
  expect(
    JSON.parse(stdout)
      .checks.map(({ name }) => name)
      .join(", "),
  ).toBe(
    "Node, config, .env, database, model, model login, judge model, worker model, web search, browser, settings, shell, skills, voice, Discord token, Discord server, Message Content intent, owner, permissions",
  );
  expect(filesOf(stage)).toEqual(untouched);
  expect(discord.requests.filter(({ line }) => !line.startsWith("GET "))).toEqual([]);
  expect(stage.model.requests).toEqual([]);

  expect(statSync(stage.project.path(".env")).mode & 0o777).toBe(0o644);
  await stage.start();
  expect(statSync(stage.project.path(".env")).mode & 0o777).toBe(0o600);
  await stage.ask("hello", "Done.", { channel: discord.channel("general") });
  await stage.stop();
  const used = filesOf(stage);
  expect((await stage.run(["doctor"])).code).toBe(0);
  expect(filesOf(stage)).toEqual(used);
});

test("a missing login offers both fixes, stops start in the same words, and doctor makes no folder", async (context) => {
  const agents = [{ name: "cook", displayName: "Cook", prompt: "", model: "anthropic/claude-haiku-45" }];
  const stage = await createStage(context, { config: { model: "anthropic/claude-sonnet-5-5", agents } });
  rmSync(stage.project.path("data"), { recursive: true });
  const untouched = filesOf(stage);
  const failed = await failures(stage);
  const [line, fix] = failed.split("\n");
  expect(line).toBe("✗ model login: no login for anthropic, the provider of anthropic/claude-sonnet-5-5.");
  expect(fix).toContain("ANTHROPIC_API_KEY in .env");
  expect(fix).toContain(stage.project.path("data/pi/auth.json"));
  expect(failed).toMatch(/✗ agent cook: .*\n +The nearest are anthropic\/claude-haiku-4-5/);
  expect(filesOf(stage)).toEqual(untouched);

  const asked = stage.discord.requests.length;
  expect(await stage.run(["start"])).toMatchObject({ code: 1, stderr: expect.stringContaining(`${line}\n${fix}`) });
  expect(stage.discord.requests).toHaveLength(asked);
});

test("doctor names the intent, the missing permissions and a token that is refused or absent", async (context) => {
  const stage = await createStage(context, { discord: { messageContent: false, lacks: ["ManageWebhooks"] } });
  const failed = await failures(stage);
  expect(failed).toMatch(/✗ Message Content intent: .*\n.*\n✗ permissions: the bot lacks Manage Webhooks\./);
  const invite = new URL(/https:\S+authorize\S+/.exec(failed)?.[0] ?? "").searchParams;
  expect(invite.get("client_id")).toBe(stage.discord.bot.id);
  expect(new PermissionsBitField(BigInt(invite.get("permissions"))).toArray().sort()).toEqual(
    [...NEEDED, "AddReactions", "ManageThreads"].toSorted(),
  );

  stage.project.write(".env", "DISCORD_TOKEN=not.the.token\n");
  expect(await failures(stage)).toMatch(/^✗ Discord token: Discord does not accept the bot token\.\n +Reset/);
  stage.project.write(".env", "");
  expect(await failures(stage)).toMatch(/^✗ config discord\.token: no bot token is set/);
});

test("a log level that does not exist is named by doctor and by chat, and its case does not matter", async (context) => {
  const stage = await createStage(context);
  for (const command of ["doctor", "chat"]) {
    const { code, output } = await stage.run([command], { env: { LOG_LEVEL: "verbose" } });
    expect([code, output]).toEqual([
      1,
      expect.stringMatching(/✗ config LOG_LEVEL: "verbose" is not a level\.\n.*debug/),
    ]);
  }
  expect(await stage.run(["chat"], { stdin: "Hello\n", env: { LOG_LEVEL: "INFO" } })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("turn answered"),
  });
});

test("doctor names damaged files and an entry channel of another server, and quotes no key", async (context) => {
  const stage = await createStage(context, { discord: { guilds: ["Harbour", "Hill"] } });
  const { discord, project } = stage;
  stage.configure({ discord: { guild: discord.guilds[1].id, entryChannel: discord.channel("general").id } });
  project.write("data/roundtable.db", "not a database, though long enough to be taken for one".repeat(20));
  project.write("data/pi/models.json", '{ "providers": { "local": { "apiKey": hunter2 } } }');
  const failed = await failures(stage);
  expect(failed).toMatch(/✗ database: [\s\S]*✗ models\.json: [\s\S]*✗ config discord\.entryChannel: /);
  expect(failed).not.toContain("hunter2");

  project.write("roundtable.config.ts", 'export default {\n  model: "a/b"\n  thinking: "low",\n};\n');
  expect(await failures(stage)).toContain("line 3 of roundtable.config.ts");
  project.write("roundtable.config.ts", Buffer.from('export default { owner: { name: "José" } };', "latin1"));
  expect(await failures(stage)).toContain("not UTF-8");
});

test("doctor --live probes each model briefly, and tells of time, tool calls and the judge's format", async (context) => {
  const config = { fallbackModels: ["scripted/second", "scripted/main"], judge: { timeoutMs: 2500 } };
  const ping = () => ({ toolCalls: [{ name: "ping" }] });
  const stage = await createStage(context, { config, agent: ping, worker: ping });
  const untouched = filesOf(stage);
  const { code, stdout } = await stage.run(["doctor", "--live"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/✓ live scripted\/main: called a tool in \d+ ms/);
  expect(stdout).toMatch(/✓ live judge scripted\/judge: answered in its format.* in \d+ ms/);
  expect(stdout).toMatch(/! judge test: .*did not finish, at reply 1 /);
  const asked = stage.model.requests.map(({ model }) => model);
  expect(asked).toEqual(["main", "worker", "second", "judge", "judge", "judge"]);
  expect(stage.model.requests[0].body).toMatchObject({ max_completion_tokens: 512 });
  expect(filesOf(stage)).toEqual(untouched);

  stage.agent = ({ model }) => (model === "main" ? "Pong." : { error: { status: 500, message: "out of order" } });
  stage.judge = () => "Good morning to you too!";
  expect(await failures(stage, "--live")).toMatch(
    /main: after \d+ ms, .*did not call the tool[\s\S]*out of order[\s\S]*after \d+ ms, .*not in the format/,
  );
  expect(stage.model.requests).toHaveLength(10);
  stage.judge = () => ({ hang: true });
  expect(await failures(stage, "--live")).toContain("no answer within 2500 ms");
});

test("doctor --live says what to do about a model that outlasts its patience", async (context) => {
  const stage = await createStage(context, { agent: () => ({ hang: true }) });
  stage.project.write(
    "impatient.mjs",
    `const { timeout } = AbortSignal;
    AbortSignal.timeout = (ms) => timeout.call(AbortSignal, ms === 120_000 ? 0 : ms);`,
  );
  const { stdout } = await stage.run(["doctor", "--live"], { env: { NODE_OPTIONS: "--import ./impatient.mjs" } });
  expect(stdout).toMatch(/✗ live scripted\/main: after \d+ ms, .*nor finished its answer\.\n.*choose a faster one/);
});

test("doctor fails a Node that cannot load the config", async (context) => {
  const stage = await createStage(context);
  const { code, stdout } = await stage.run(["doctor"], { env: { NODE_OPTIONS: "--no-strip-types" } });
  expect([code, stdout]).toEqual([1, expect.stringMatching(/✗ Node: .*TypeScript.*\n +Use an official build/)]);
});

test("doctor knows two-factor servers, the portal's traps and an absent owner, and asks for no reactions", async (context) => {
  const portal = { interactions_endpoint_url: "https://example.org/hook", bot_require_code_grant: true };
  const stage = await createStage(context, {
    config: { owner: { id: "1100000000000000077" } },
    discord: { requiresTwoFactor: true, portal, lacks: ["AddReactions"] },
  });
  stage.discord.inject({ on: /^GET \/applications/, status: 502, times: 1 });
  const failed = await failures(stage);
  expect(failed.match(/^✗ [^:]+/gm)).toEqual(["✗ interactions endpoint", "✗ code grant", "✗ owner", "✗ permissions"]);
  expect(failed).toMatch(/owner, 1100000000000000077, is not in the server.*two-factor/s);
  expect((await stage.run(["start"])).output).toMatch(/could not make #roundtable.*two-factor/s);
});
