import { expect, type TestContext } from "vitest";
import { test } from "../support/concurrent.ts";
import { makeCertificate, startProxy } from "../support/proxy.ts";
import { createStage } from "../support/stage.ts";
import { startWeb } from "../support/web.ts";

const PASSWORD = "open/sesame-42";
const LOGIN = `bot:${encodeURIComponent(PASSWORD)}`;
const HOSTS = ["discord.test", "gateway.test", "model.test", "page.test"];

/** Discord and the agents' model are at names that only the proxy knows. The judge stays on loopback. */
async function stageBehindProxy(context: TestContext, config = {}) {
  const stage = await createStage(context);
  const certificate = makeCertificate(stage.project.home, HOSTS);
  const proxy = await startProxy({ login: LOGIN, certificate });
  context.onTestFinished(() => proxy.close());
  proxy.hosts.set("discord.test", stage.discord.apiUrl).set("gateway.test", stage.discord.apiUrl);
  proxy.hosts.set("model.test", stage.model.baseUrl);
  const { scripted } = JSON.parse(
    stage.model.modelsJson([{ id: "main" }, { id: "judge" }, { id: "worker" }]),
  ).providers;
  const providers = { scripted, far: { ...scripted, baseUrl: "https://model.test/v1" } };
  stage.project.write("data/pi/models.json", JSON.stringify({ providers }));
  stage.project.write(".env", `DISCORD_TOKEN=${stage.discord.token}\nhttps_proxy=${proxy.url}\n`);
  const apiUrl = `https://discord.test${new URL(stage.discord.apiUrl).pathname}`;
  stage.configure({ model: "far/main", discord: { apiUrl }, ...config });
  return { stage, proxy, env: { NODE_EXTRA_CA_CERTS: certificate } };
}

test("Discord, its gateway, a model and the web are reached in tunnels, and the password stays secret", async (context) => {
  const site = await startWeb();
  context.onTestFinished(site.close);
  const { stage, proxy, env } = await stageBehindProxy(context, { web: { searxngUrl: site.origin } });
  proxy.hosts.set("page.test", site.origin).set("impostor.test", site.origin);
  const urls = ["https://page.test/tides", "https://impostor.test/secret"];
  stage.worker = ({ toolResult }) => toolResult ?? { toolCalls: [{ name: "fetch_content", args: { urls } }] };
  stage.agent = ({ text, toolResult }) => {
    if (text.includes("Spring tides")) return `Read it, as ${PASSWORD} or ${btoa(`bot:${PASSWORD}`)}.`;
    return toolResult ? "Asked." : { toolCalls: [{ name: "delegate_task", args: { title: "Tides", task: "Read." } }] };
  };
  const bot = stage.spawn(["start"], env);
  await stage.until("the bot to be ready", () => bot.ready);

  await stage.ask("look into tides", "Read it, as [secret] or [secret].");
  expect([...proxy.asked].sort()).toEqual([...HOSTS, "impostor.test"].map((host) => `CONNECT ${host}:443`).sort());
  expect(stage.requests("judge")).not.toEqual([]);
  expect(site.requests.map(({ url }) => url.pathname)).toEqual(["/tides"]);
  expect(bot.output).not.toContain("sesame");
});

test("doctor and init use the proxy, and doctor names a refused login or a malformed address", async (context) => {
  const { stage, proxy, env } = await stageBehindProxy(context);
  stage.agent = stage.worker = () => ({ toolCalls: [{ name: "ping" }] });
  const [sound, refused, malformed] = await Promise.all([
    stage.run(["doctor", "--live"], { env }),
    stage.run(["doctor"], { env: { ...env, HTTPS_PROXY: proxy.url.replace("42", "43") } }),
    stage.run(["doctor"], { env: { HTTPS_PROXY: "http://bot:open/sesame@proxy" } }),
  ]);
  expect(sound).toMatchObject({ code: 0, stdout: expect.stringContaining("far/main") });
  expect(refused.stdout).toContain("answered 407 for discord.test:443; check the user name and password");
  expect(malformed.stdout).toContain("HTTPS_PROXY: it is not the address of a proxy.");
  expect(refused.output + malformed.output).not.toContain("sesame");

  const flags = ["--yes", "--base-url", "http://model.test/v1", "--api-key", stage.model.apiKey, "--model", "main"];
  await stage.run(["init", "fresh", ...flags], { env: { HTTP_PROXY: proxy.url } });
  expect(proxy.asked).toContain("GET model.test");
});
