import { expect, onTestFinished, test, vi } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import { literalCredentials } from "../../src/core/settings/credentials.ts";
import { pathOf, readingsOf } from "../../src/core/settings/keys.ts";
import { describeSource, sourcesOf } from "../../src/core/settings/sources.ts";
import { failures } from "../../src/lib/check.ts";
import { Secrets } from "../../src/lib/secrets.ts";
import { ref } from "../features/settings/support.ts";
import { Project } from "../support/project.ts";

function load(settings: object | string, written = {}, secrets = {}) {
  const project = new Project();
  onTestFinished(() => project.remove());
  project.write("data/settings.json", typeof settings === "string" ? settings : JSON.stringify(settings));
  project.write("data/secrets.json", JSON.stringify(secrets));
  return parseConfig({ model: "a/b", ...written }, project.dir);
}

function faultOf(settings: object | string): string {
  try {
    return String(load(settings));
  } catch (error) {
    return failures("config", error)
      .flatMap(({ name, detail, fix }) => [name, detail, fix])
      .join(" ");
  }
}

test("the config file wins leaf by leaf, and a blank env() sets nothing", () => {
  const settings = { timeZone: "Asia/Tokyo", budget: { dailyUsd: 1, projectUsd: 2 }, mcp: { b: { command: "b" } } };
  const config = load(settings, { timeZone: "", budget: { dailyUsd: 9 }, mcpServers: { a: { command: "a" } } });
  expect(config).toMatchObject({
    timeZone: "Asia/Tokyo",
    budget: { dailyUsd: 9, projectUsd: 2 },
    mcp: { a: {}, b: {} },
  });
  expect(sourcesOf(config.layers).map(describeSource)).toContain(
    "budget.dailyUsd = 1 (settings.json; not in force, because roundtable.config.ts sets budget.dailyUsd)",
  );
});

test("a reference is to a stored secret and never to the environment, and a setting that lacks one is left out", () => {
  vi.stubEnv("PROVIDER_KEY", "the-bots-own-key");
  const server = (name) => ({ url: "https://x.test", headers: { key: ref(name) } });
  const mcp = { own: server("PROVIDER_KEY"), optional: server("PROVIDER_KEY:-none"), good: server("MINE") };
  const triggers = { ci: { agent: "a", secret: ref("MINE"), prompt: ref("MINE") } };
  const config = load({ mcp, triggers }, { mcp: { filed: server("MINE") } }, { MINE: "stored-value" });
  const keys = Object.entries(config.mcp).map(([name, { headers }]) => `${name} ${headers.key}`);
  expect(keys).toEqual(["filed stored-value", "optional none", "good stored-value"]);
  expect(config.triggers.ci).toMatchObject({ secret: "stored-value", prompt: ref("MINE") });
});

test.for([
  ['{\n "steering": false,\n}', /settings\.json line 3 is not valid JSON.*no comma after/],
  ['{\n "timeZone": Asia/Tokyo,\n "steering": true\n}', /line 2 is not valid JSON/],
  ['{\n "steering": false,\n "steering": true}', /line 3 repeats a key/],
  ["[]", /not an object/],
  ["", /file is empty/],
  [{ owner: { id: "1" } }, /owner\.id in settings\.json it is not a key/],
  [{ limits: { queue: "many" } }, /limits\.queue in settings\.json expected a number/],
  [{ mcp: { a: {} } }, /mcp\.a in settings\.json a server has a command or a url/],
])("a slip in settings.json is named with its place: %j", ([settings, fault]) => {
  expect(faultOf(settings)).toMatch(fault);
});

test("a file as Notepad saves it is read", () => {
  expect(load('\ufeff{\r\n"steering": false\r\n}').steering).toBe(false);
});

test("a name may have dots, and an id keeps its digits", () => {
  expect(pathOf("repositories.my.app.branch")).toEqual(["repositories", "my.app", "branch"]);
  expect(readingsOf("1100000000000000012")).toEqual(["1100000000000000012"]);
});

test.for([
  [{ headers: { Authorization: "Bearer abcdefgh" } }, true],
  [{ args: ["--api-key", "abcdefghij"] }, true],
  [{ args: ["-e", "API_KEY=abcdefghij"] }, true],
  [{ url: "https://x.test/mcp?token=abcdefghij" }, true],
  [{ url: "https://x.test/s/0a1b2c3d4e5f6a7b8c9d0e1f2a/mcp" }, true],
  [{ env: { GH: "ghp_0123456789abcdefghij" } }, true],
  [{ headers: { Authorization: `Bearer ${ref("LONG_ENOUGH")}`, "X-Team": "engineering" } }, false],
  [{ url: `https://me:${ref("PASSWORD")}@x.test/mcp?token=${ref("TOKEN")}` }, false],
  [{ args: ["-y", "@modelcontextprotocol/server-filesystem", "--key-file", "/etc/notes/key"] }, false],
])("%j has a credential written out: %s", ([entry, has]) => {
  expect(literalCredentials(entry, ["mcp", "x"], new Secrets()).length > 0).toBe(has);
});
