import { homedir } from "node:os";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import { configSchema } from "../../src/config/schema.ts";
import { explain, Problem } from "../../src/lib/problem.ts";

const [SERVER, CHANNEL] = ["123456789012345678", "223456789012345678"];
const cook = { name: "cook", displayName: "Cook", prompt: "You cook." };
const parse = (settings: object) => parseConfig({ model: "local/small", ...settings }, "/project");

function problemsIn(settings: object): unknown[] {
  try {
    parse(settings);
    return [];
  } catch (error) {
    return error instanceof AggregateError ? error.errors : [error];
  }
}

const complaints = (settings: object) => problemsIn(settings).map(explain);

test("a model is enough, and the rest has its default", () => {
  expect(parse({})).toMatchObject({
    thinking: "medium",
    judge: { threshold: 0.6, timeoutMs: 8000 },
    delegation: { thinking: "medium" },
    dataDir: "/project/data",
    agentDir: "/project/data/pi",
    workDir: "/project/data/work",
    shell: "auto",
    access: { members: { everyone: false } },
    budget: { dailyUsd: 25, agentDailyUsd: false, dailyCalls: 5000 },
    pi: { cacheWarming: "off" },
  });
});

test.for([
  ["Asia/Tokyo", "Asia/Tokyo"],
  ["", "UTC"],
  ["Nowhere/Land", "UTC"],
])("with TZ=%j the time zone is %s", ([variable, zone], context) => {
  context.onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("TZ", variable);
  expect(parse({}).timeZone).toBe(zone);
});

test("folders follow dataDir, and ~ is the home directory", () => {
  expect(parse({ dataDir: "../state", agentDir: "~/.pi/agent" })).toMatchObject({
    workDir: "/state/work",
    agentDir: `${homedir()}/.pi/agent`,
  });
});

test("a model's id may hold slashes, and a variable that is not set leaves its key out", () => {
  const config = parse({
    model: "openrouter/meta/llama:free",
    judge: { model: "" },
    discord: { token: "", guild: "" },
  });
  expect([config.model, config.judge.model, config.discord.token]).toEqual([
    "openrouter/meta/llama:free",
    undefined,
    undefined,
  ]);
});

test.for(["haiku", "/haiku", "anthropic/", "anthropic/claude haiku", 5])(
  "%j is refused under each model key",
  (model) => {
    const words = `expected <provider>/<id>, got "${model}". Write it like anthropic/claude-sonnet-5-5.`;
    expect(complaints({ model, judge: { model }, delegation: { model } })).toEqual(
      ["model", "judge.model", "delegation.model"].map((key) => `config ${key}: ${words}`),
    );
  },
);

test("pasted tokens, links and mentions are understood", () => {
  const link = `https://discord.com/channels/${SERVER}/${CHANNEL}`;
  const discord = { token: " Bot abc.def ", guild: link, entryChannel: `${link}/323456789012345678` };
  const config = parse({ discord, owner: { id: `<@${SERVER}>` } });
  expect(config.discord).toEqual({ token: "abc.def", guild: SERVER, entryChannel: CHANNEL });
  expect(config.owner.id).toBe(SERVER);
});

test.for([
  [{ model: undefined }, /^config model: no model is set/],
  [{ thinkng: "low" }, /^config thinkng: unknown key\. Did you mean thinking\?/],
  [{ judge: { timeout: 1 } }, /^config judge\.timeout: .* timeoutMs\?/],
  [{ agents: [{ ...cook, modle: "a/b" }] }, /^config agents\[0\]\.modle: .* model\?/],
  [{ mcp: { git: { command: "x", arg: [] } } }, /^config mcp\.git\.arg: .* args\?/],
  [{ token: "abc" }, /^config token: .* discord\.token\?/],
  [{ thinking: "hihg" }, /^config thinking: expected one of "off", .*"max"\. Did you mean "high"\?/],
  [{ judge: { threshold: 60 } }, /^config judge\.threshold: .* at most 1\./],
  [{ http: { port: "8080" } }, /^config http\.port: expected a number\. Write it without quotes/],
  [{ judge: { timeoutMs: Number("60s") } }, /^config judge\.timeoutMs: .* not a number\. .* \.env as digits alone/],
  [{ limits: { toolRounds: 0 } }, /^config limits\.toolRounds: .* more than 0\./],
  [{ hold: "bash" }, /^config hold: expected a list/],
  [{ agents: [{ name: "cook", prompt: "" }] }, /^config agents\[0\]\.displayName: it is missing/],
  [{ agents: [cook, cook] }, /^config agents: two agents have the same name/],
  [{ agents: [{ ...cook, name: "dashboard" }] }, /^config agents\[0\]\.name: the bot has a channel/],
  [{ discord: { guild: Number(SERVER) } }, /^config discord\.guild: .*lost digits.* in quotes/],
  [{ owner: { id: Number(SERVER) } }, /^config owner\.id: .*lost digits/],
  [{ access: { admins: { roles: [Number(SERVER)] } } }, /^config access\.admins\.roles\[0\]: .*lost digits/],
  [{ discord: { entryChannel: "#general" } }, /^config discord\.entryChannel: not a Discord id.*Copy ID/],
  [{ timeZone: "Lisbon" }, /^config timeZone: .*Europe\/Lisbon/],
] as const)("%j names its key and its fix", ([settings, expected]) => {
  expect(complaints(settings)).toEqual([expect.stringMatching(expected)]);
});

test("whatever a key holds, the config is taken or each problem has a key and a fix", async () => {
  await fc.assert(
    fc.property(
      fc.constantFrom(...Object.keys(configSchema.shape)),
      fc.anything({ withBigInt: true }),
      (key, value) => {
        for (const problem of problemsIn({ [key]: value })) {
          expect(problem).toBeInstanceOf(Problem);
          expect(problem).toMatchObject({ message: expect.stringContaining(`config ${key}`), fix: expect.any(String) });
        }
      },
    ),
    { seed: 3, numRuns: 1500 },
  );
});
