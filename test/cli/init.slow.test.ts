import { chmodSync, existsSync, readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { localEndpoint, newcomer } from "../support/newcomer.ts";

describe("init without a terminal", () => {
  it("writes a project to fill in, which start then lists the gaps of and a second init completes", async () => {
    const { project, discord, model, run, read, dotenv, modeOf, standInForDeepSeek } = await newcomer();
    expect(await run(["start"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/✗ config.*\n.*init.*model.*token/),
    });

    expect((await run(["init"])).code).toBe(0);
    expect(dotenv()).toEqual({ ROUNDTABLE_MODEL: "", ANTHROPIC_API_KEY: "", DISCORD_TOKEN: "" });
    expect(modeOf(".env")).toBe(0o600);
    expect(read(".gitignore")).toBe(".env\ndata/\nnode_modules\n");

    const start = await run(["start"]);
    expect(start.code).toBe(1);
    expect(start.stderr).toMatch(/✗ model login: no login for anthropic[\s\S]*✗ config discord\.token: no bot token/);
    expect(start.stderr.match(/✗/g)).toHaveLength(2);

    standInForDeepSeek();
    const config = read("roundtable.config.ts");
    const env = { DEEPSEEK_API_KEY: model.apiKey, DISCORD_TOKEN: discord.token };
    const second = await run(["init", "--provider", "deepseek"], { env });
    expect(second.output).toContain("All set");
    expect(dotenv()).toMatchObject({ ...env, ROUNDTABLE_MODEL: expect.stringMatching(/^deepseek\//) });
    expect(read("roundtable.config.ts")).toBe(config);
    expect(existsSync(project.path("data/pi/auth.json"))).toBe(false);
    expect((await run(["doctor"])).code).toBe(0);
  });

  it("does the whole set-up from flags, into a new folder, with secrets in .env alone", async () => {
    const { discord, run, read, modeOf } = await newcomer({ guilds: [], messageContent: false });
    const key = "local-key-123456";
    const origin = await localEndpoint(["nomic-embed-text", "Qwen/Qwen3-8B", "tiny"], key);
    const flags = ["--base-url", origin, "--api-key", key, "--model", "Qwen/Qwen3-8B", "--judge-model", "tiny"];
    const more = ["--token", discord.token, "--time-zone", "Asia/Tokyo", "--discord-api-url", discord.apiUrl];
    const running = run(["init", "my bot", ...flags, ...more, "--yes", "--wait"], { env: { DISCORD_API_URL: "" } });
    const looks = () => discord.requests.filter(({ line }) => line.endsWith("/guilds")).length;
    await expect.poll(looks, { timeout: 60_000 }).toBeGreaterThan(1);
    discord.join();

    const { code, output } = await running;
    expect(code).toBe(0);
    expect(output).toContain(`oauth2/authorize?client_id=${discord.bot.id}`);
    expect(output).toMatch(/✓ Message Content intent[\s\S]*All set/);
    const config = read("my bot/roundtable.config.ts");
    expect(config).toContain('model: "local/Qwen/Qwen3-8B"');
    expect(config).toContain('judge: { model: "local/tiny", timeoutMs: 60000 }');
    expect(config).toContain("limits: { modelCalls: 1 }");
    expect(JSON.parse(read("my bot/data/settings.json"))).toEqual({ timeZone: "Asia/Tokyo" });
    const models = read("my bot/data/pi/models.json");
    expect(JSON.parse(models).providers.local.models).toEqual([{ id: "Qwen/Qwen3-8B" }, { id: "tiny" }]);
    for (const secret of [key, discord.token]) {
      expect(read("my bot/.env")).toContain(secret);
      expect(output + config + models).not.toContain(secret);
    }
    expect(modeOf("my bot/.env")).toBe(0o600);
  });

  it("takes a model with its level, and keeps the level out of a local model's id", async () => {
    const { run, read } = await newcomer();
    const hosted = ["--model", "anthropic/claude-sonnet-5-5:high", "--judge-model", "claude-haiku-5-5:low"];
    await run(["init", "hosted", ...hosted, "--no-check"]);
    expect(read("hosted/roundtable.config.ts")).toMatch(
      /"anthropic\/claude-sonnet-5-5:high".*\n.*"anthropic\/claude-haiku-5-5:low"/,
    );

    await run(["init", "local", "--base-url", await localEndpoint(["tiny", "qwen3:8b"]), "--model", "qwen3:8b:high"]);
    expect(read("local/roundtable.config.ts")).toMatch(/"local\/qwen3:8b:high".*\n.*"local\/qwen3:8b"/);
    expect(JSON.parse(read("local/data/pi/models.json")).providers.local.models).toEqual([
      { id: "qwen3:8b" },
      { id: "tiny" },
    ]);
  });

  it("overwrites nothing, and says what to add", async () => {
    const { project, discord, run, read, modeOf, standInForDeepSeek } = await newcomer();
    standInForDeepSeek();
    project.writeConfig({ model: "deepseek/deepseek-flash" });
    project.write(".env", "# mine\r\nDEEPSEEK_API_KEY=old-key\r\nDISCORD_TOKEN=\r\n");
    project.write(".gitignore", "notes\n.env");
    chmodSync(project.path(".env"), 0o644);
    const untouched = () => [read("roundtable.config.ts"), read("data/pi/models.json")];
    const before = untouched();

    const flags = ["--model", "deepseek/deepseek-v4-pro", "--api-key", "new-key", "--token", discord.token];
    const { output } = await run(["init", ...flags, "--no-check"]);
    expect(output).toContain('Set model to "deepseek/deepseek-v4-pro"');
    expect(output).toContain("DEEPSEEK_API_KEY in .env has another value");
    expect(read(".env")).toBe(`# mine\r\nDEEPSEEK_API_KEY=old-key\r\nDISCORD_TOKEN=${discord.token}\r\n`);
    expect(modeOf(".env")).toBe(0o600);
    expect(read(".gitignore")).toBe("notes\n.env\ndata/\nnode_modules\n");
    expect(discord.requests).toEqual([]);

    const endpoint = await run(["init", "--base-url", await localEndpoint(["llama"])]);
    expect(endpoint.stderr).toMatch(/Add this under "providers"[\s\S]*"local": \{[\s\S]*"llama"/);
    expect(untouched()).toEqual(before);
  });

  it("suggests only what an endpoint serves, even under a built-in provider's name", async () => {
    const { run, read } = await newcomer();
    const origin = await localEndpoint(["llama", "qwen"]);
    await run(["init", "--provider", "openai", "--base-url", `${origin}/v1/chat/completions`]);
    expect(read("roundtable.config.ts")).toContain('model: "openai/llama",\n  judge: { model: "openai/llama"');
    expect(JSON.parse(read("data/pi/models.json")).providers.openai.baseUrl).toBe(`${origin}/v1`);
  });

  it("points out a model that the endpoint does not list, and a server that the bot is not in", async () => {
    const { discord, run } = await newcomer();
    const ofModel = ["--base-url", await localEndpoint(["llama", "qwen"]), "--model", "qwn"];
    const { output } = await run(["init", ...ofModel, "--token", discord.token, "--guild", "123456789012345678"]);
    expect(output).toContain("does not list qwn. It lists qwen, llama.");
    expect(output).toContain(`(${discord.guild.id}), but discord.guild is 123456789012345678`);
  });

  it("finds the server that .env names by a channel link", async () => {
    const { project, discord, run } = await newcomer();
    const link = `https://discord.com/channels/${discord.guild.id}/${discord.channel("general").id}`;
    project.write(".env", `DISCORD_TOKEN=${discord.token}\nDISCORD_GUILD=${link}\n`);
    const { output } = await run(["init"]);
    expect(output).toContain(`The bot is in ${discord.guild.name}.`);
    expect(output).not.toContain("Invite the bot");
  });

  it("saves no key that was copied with an invisible character", async () => {
    const { project, model, run, standInForDeepSeek } = await newcomer();
    standInForDeepSeek();
    const { code, stderr } = await run(["init", "--provider", "deepseek", "--api-key", `${model.apiKey}\u200b`]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/--api-key: .*character that no key has/)]);
    expect(existsSync(project.path(".env"))).toBe(false);
  });

  it("keeps a hosted judge beside a local endpoint with its own provider", async () => {
    const { run, read } = await newcomer();
    const origin = await localEndpoint(["llama"]);
    await run(["init", "--base-url", origin, "--judge-model", "anthropic/claude-haiku-4-5"]);
    expect(read("roundtable.config.ts")).toContain(
      'model: "local/llama",\n  judge: { model: "anthropic/claude-haiku-4-5"',
    );
    expect(JSON.parse(read("data/pi/models.json")).providers.local.models).toEqual([{ id: "llama" }]);
  });

  it.for([
    ["has none", ""],
    ["is at another path", "/api"],
  ])("warns of an endpoint that lists no model because it %s", async ([, path]) => {
    const { run } = await newcomer();
    const { output } = await run(["init", "--base-url", (await localEndpoint([])) + path, "--model", "llama"]);
    expect(output).toContain("lists no chat models");
  });

  it("says so when a file is in the way of the folder", async () => {
    const { run } = await newcomer();
    expect(await run(["init", "package.json"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/folder cannot be made.*\n +Name another/),
    });
  });

  it("names every bad flag before it writes anything", async () => {
    const { project, run } = await newcomer();
    const { code, stderr } = await run(["init", "--time-zone", "Mars", "--base-url", "localhost", "--token", "a b"]);
    expect(code).toBe(1);
    expect(stderr.match(/--[a-z-]+(?=:)/g)).toEqual(["--base-url", "--time-zone", "--token"]);
    expect(readdirSync(project.dir)).toEqual(["package.json"]);
  });

  it("saves no unknown model, wrong key or wrong token", async () => {
    const { project, model, run, dotenv, standInForDeepSeek } = await newcomer();
    standInForDeepSeek();
    const fails = async (flags, cause) =>
      expect(await run(["init", ...flags])).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });

    await fails(["--provider", "deepsek"], /nearest are deepseek/);
    await fails(["--model", "deepseek/flash"], /nearest are deepseek\/deepseek-flash/);
    await fails(["--provider", "deepseek", "--api-key", "wrong-key"], /does not accept that key/);
    expect(existsSync(project.path("roundtable.config.ts"))).toBe(false);
    await fails(["--provider", "deepseek", "--api-key", model.apiKey, "--token", "wrong"], /not accept the bot token/);
    expect(dotenv()).toEqual({ DEEPSEEK_API_KEY: model.apiKey });
  });
});
