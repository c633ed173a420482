import { describe, expect, it } from "vitest";
import { until } from "../../../src/testing/index.ts";
import { localEndpoint, newcomer } from "../../support/newcomer.ts";
import { Key } from "../../support/terminal.ts";

describe.runIf(process.platform === "linux")("the wizard on a terminal", () => {
  it("takes a fresh clone from start to a first answer, asking again for a wrong key or token", async () => {
    const user = await newcomer({ guilds: [], messageContent: false });
    const { discord, model } = user;
    user.clone();
    user.standInForDeepSeek();
    const config = user.read("roundtable.config.ts");

    const terminal = user.terminal("start");
    await terminal.answer("Where do the agents' models come from?", Key.up);
    await terminal.answer("Which provider?", "deepseek");
    await terminal.answer("Paste your DeepSeek API key", "wrong-key-123");
    await terminal.sees("does not accept that key");
    await terminal.answer("Paste your DeepSeek API key", model.apiKey);
    await terminal.answer("Which model should the agents use?");
    await terminal.answer("Which model should be the judge?");
    await terminal.answer("Which time zone", "Europe/Lisbon");
    await terminal.answer("Paste the bot token", "wrong.token.123");
    await terminal.sees("does not accept the bot token");
    await terminal.answer("Paste the bot token", `Bot ${discord.token}`);
    await terminal.sees(`oauth2/authorize?client_id=${discord.bot.id}`);
    await terminal.sees("Waiting for the bot to join");
    discord.join("Home");
    const work = discord.join("Work");
    await terminal.answer("Which server should it work in?", Key.down);
    await terminal.answer("Switch it on?");
    await terminal.sees("✓ Message Content intent");
    await terminal.sees("INFO: ready");

    const entry = discord.channel("roundtable");
    discord.owner.say(entry, "hello");
    const isAnswer = ({ content }) => content.startsWith("Hello from the model.");
    await until("the answer", () => entry.messages.some(isAnswer), 30_000);
    terminal.type(Key.ctrlC);
    expect(await terminal.exitCode).toBe(0);

    expect(user.dotenv()).toEqual({
      DEEPSEEK_API_KEY: model.apiKey,
      ROUNDTABLE_MODEL: "deepseek/deepseek-v4-pro",
      ROUNDTABLE_JUDGE_MODEL: "deepseek/deepseek-flash",
      DISCORD_TOKEN: discord.token,
      DISCORD_GUILD: work.id,
    });
    expect(JSON.parse(user.read("data/settings.json"))).toEqual({ timeZone: "Europe/Lisbon" });
    expect(user.modeOf(".env")).toBe(0o600);
    expect(user.read("roundtable.config.ts")).toBe(config);
    expect(user.read(".gitignore")).not.toContain("data/\n");
    for (const secret of [model.apiKey, discord.token, "wrong-key-123"]) expect(terminal.output).not.toContain(secret);
  });

  it("asks whole questions on a terminal that reports no size", async () => {
    const user = await newcomer({ messageContent: false });
    const terminal = user.terminal("init", { columns: 0, rows: 0 });
    await terminal.answer("Where do the agents' models come from?", Key.up + Key.up);
    await terminal.answer("What is its address?", await localEndpoint(["llama"]));
    await terminal.answer("Which time zone");
    await terminal.answer("Paste the bot token", user.discord.token);
    await terminal.answer("The bot cannot read messages");
    expect(await terminal.exitCode).toBe(0);
    expect(terminal.output).toContain("All set");
  });

  it("stops at Ctrl-D as at Ctrl-C, and keeps the answers", async () => {
    const user = await newcomer();
    const terminal = user.terminal(`init --base-url ${await localEndpoint(["llama"])}`);
    await terminal.sees("Which time zone");
    terminal.type(Key.ctrlD);
    expect(await terminal.exitCode).toBe(130);
    expect(user.read("roundtable.config.ts")).toContain('model: "local/llama"');
  });

  it("sets a local endpoint up, and after each Ctrl-C asks only for what is left", async () => {
    const user = await newcomer();
    const origin = await localEndpoint(["llama", "qwen"], "local-key-123456");

    const first = user.terminal("init");
    await first.answer("Where do the agents' models come from?", Key.up + Key.up);
    await first.answer("What is its address?", origin);
    await first.answer("Paste its API key", "local-key-123456");
    await first.sees("Which model should the agents use?");
    first.type(Key.ctrlC);
    expect(await first.exitCode).toBe(130);

    const second = user.terminal("init");
    await second.answer("login found");
    await second.answer("Which model should the agents use?", Key.down);
    await second.answer("Which model should be the judge?");
    await second.sees("Which time zone");
    second.type(Key.ctrlC);
    expect(await second.exitCode).toBe(130);
    expect(user.read("roundtable.config.ts")).toContain(
      'model: "local/qwen",\n  judge: { model: "local/qwen", timeoutMs: 60000 },\n  limits: { modelCalls: 1 }',
    );

    const third = user.terminal("init");
    await third.answer("Which time zone");
    await third.answer("Paste the bot token", user.discord.token);
    expect(await third.exitCode).toBe(0);
    expect(third.output).toContain("All set");
    expect(third.output).not.toMatch(/Which model|come from|API key/);
  });
});
