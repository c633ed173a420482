import { expect, it, onTestFinished } from "vitest";
import { Models } from "../../src/pi/models.ts";
import { Project } from "../support/project.ts";

const signIn = { type: "oauth", access: "made-up", refresh: "made-up", expires: Number.MAX_SAFE_INTEGER } as const;
const key = { type: "api_key", key: "made-up" } as const;

it.for([
  ["an Anthropic sign-in counts", "anthropic", signIn, true],
  ["a Copilot sign-in counts", "github-copilot", signIn, true],
  ["an OpenAI key counts", "openai", key, true],
  ["a ChatGPT sign-in does not count", "openai-codex", signIn, false],
  ["a key to Kimi's plan does not count", "kimi-coding", key, false],
  ["a key to Z.AI's plan does not count", "zai", key, false],
] as const)("%s against the dollar caps", async ([, provider, login, billed]) => {
  const project = new Project();
  onTestFinished(() => project.remove());
  const models = await Models.open(project.dir, { readOnly: true, logins: { [provider]: login } });
  expect(models.isBilled(provider, { input: 2, output: 10 })).toBe(billed);
});
