import { rmSync } from "node:fs";
import { expect, type TestContext } from "vitest";
import { listenOnLoopback } from "../../../src/testing/common/loopback.ts";
import { test } from "../../support/concurrent.ts";
import { createStage } from "../../support/stage.ts";

/**
 * A stage whose built-in `provider` is a loopback server that notes each request's key and refuses it.
 * A chat judge is refused twice, since it asks again without structured output.
 */
async function stageWithProvider(context: TestContext, provider: string, id: string) {
  const service = await listenOnLoopback();
  context.onTestFinished(service.close);
  const seen: { path?: string; key: unknown }[] = [];
  service.server.on("request", ({ url, headers }, response) => {
    seen.push({ path: url, key: headers["x-api-key"] ?? headers.authorization });
    response.writeHead(400, { "content-type": "application/json" }).end('{"error":{"message":"only a test"}}');
  });
  const model = `${provider}/${id}`;
  const stage = await createStage(context, { config: { model, judge: { model }, delegation: { model } } });
  const describeEndpoint = (fields = {}) => {
    const providers = { [provider]: { baseUrl: service.origin, ...fields } };
    stage.project.write("data/pi/models.json", JSON.stringify({ providers }));
  };
  describeEndpoint();
  const signIn = (login: object) => stage.project.write("data/pi/auth.json", JSON.stringify({ [provider]: login }));
  return { stage, seen, describeEndpoint, signIn };
}

const subscription = (access: string) => ({
  type: "oauth",
  access,
  refresh: "unused",
  expires: Date.now() + 86_400_000,
});

test("auth.json outranks models.json, which outranks the environment, and doctor says so", async (context) => {
  const { stage, seen, describeEndpoint, signIn } = await stageWithProvider(context, "anthropic", "claude-haiku-4-5");
  const [authFile, modelsFile] = ["auth.json", "models.json"].map((file) => stage.project.path(`data/pi/${file}`));
  async function loginInUse() {
    await stage.run(["chat"], { stdin: "hello\n" });
    const { stdout } = await stage.run(["doctor"]);
    expect(stdout).not.toContain("key-in-");
    return [seen.at(-1)?.key, /✓ model login: anthropic login from (.*)/.exec(stdout)?.[1]];
  }
  stage.project.write(".env", `DISCORD_TOKEN=${stage.discord.token}\nANTHROPIC_API_KEY=key-in-environment\n`);
  describeEndpoint({ apiKey: "key-in-models" });
  signIn({ type: "api_key", key: "key-in-auth" });
  expect(await loginInUse()).toEqual(["key-in-auth", `${authFile}, which shadows ${modelsFile} and ANTHROPIC_API_KEY`]);
  rmSync(authFile);
  expect(await loginInUse()).toEqual(["key-in-models", `${modelsFile}, which shadows ANTHROPIC_API_KEY`]);
  describeEndpoint();
  expect(await loginInUse()).toEqual(["key-in-environment", "ANTHROPIC_API_KEY"]);
});

test("doctor resolves a stored key that names a variable or a command, as the bot does", async (context) => {
  const { stage, seen, signIn } = await stageWithProvider(context, "anthropic", "claude-haiku-4-5");
  for (const key of ["$WORK_KEY", "!echo resolved-key"]) {
    signIn({ type: "api_key", key });
    await stage.run(["doctor", "--live"], { env: { WORK_KEY: "resolved-key" } });
  }
  expect(seen.map(({ key }) => key)).toEqual(Array(6).fill("resolved-key"));
  signIn({ type: "api_key", key: "$WORK_KEY" });
  expect((await stage.run(["doctor"])).stdout).toMatch(/✗ model login: .*\n +Its entry in auth\.json gives no key/);
});

test("a stored sign-in, whose code the bundle loads on first use, reaches the provider", async (context) => {
  const { stage, seen, signIn } = await stageWithProvider(context, "anthropic", "claude-haiku-4-5");
  signIn(subscription("sk-ant-oat-sample-token"));
  const { stdout } = await stage.run(["chat"], { stdin: "hello\n" });
  expect(stdout).toContain("only a test");
  expect(seen.map(({ key }) => key)).toEqual(Array(3).fill("Bearer sk-ant-oat-sample-token"));
});

test("a model that both chats and classifies judges by chat when its login is a sign-in", async (context) => {
  const { stage, seen, signIn } = await stageWithProvider(context, "openai", "gpt-6-luna");
  signIn({ type: "api_key", key: "sample-api-key" });
  await stage.run(["chat"], { stdin: "hello\n" });
  expect(seen.splice(0).map(({ path }) => path)).toEqual(["/decisions", "/responses"]);
  signIn(subscription("sample-access-token"));
  await stage.run(["chat"], { stdin: "/roundtable new\nhello\n" });
  expect(seen.map(({ path }) => path)).toEqual(["/responses", "/responses", "/responses"]);
});
