import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { Models } from "../../src/pi/models.ts";
import { findProvider, signIn, tryKey } from "../../src/pi/sign-in.ts";
import { ScriptedModel } from "../../src/testing/index.ts";

async function openModels() {
  const agentDir = mkdtempSync(join(tmpdir(), "roundtable-sign-in-"));
  const models = await Models.open(agentDir);
  onTestFinished(() => models.close().then(() => rmSync(agentDir, { recursive: true })));
  return { models, authFile: join(agentDir, "auth.json") };
}

describe("signing in", () => {
  it("shows an account's link, takes the pasted code, and stores the tokens for their owner alone", async () => {
    const { models, authFile } = await openModels();
    async function login({ notify, prompt }) {
      notify({ type: "auth_url", url: "http://127.0.0.1/authorize" });
      const code = await prompt({ type: "manual_code", message: "Paste the code" });
      return { type: "oauth", access: `for-${code}`, refresh: "again", expires: Date.now() + 3_600_000 };
    }
    const auth = { oauth: { name: "Club membership", login } };
    models.runtime.registerNativeProvider({ id: "club", name: "Club", auth, getModels: () => [] });
    const told = [];

    expect(findProvider(models, "Club")).toMatchObject({ account: "Club membership", hasLogin: false });
    await signIn(models, "club", "account", { notify: ({ url }) => told.push(url), prompt: async () => "1234" });

    expect(told).toEqual(["http://127.0.0.1/authorize"]);
    expect(JSON.parse(readFileSync(authFile, "utf8")).club).toMatchObject({ type: "oauth", access: "for-1234" });
    expect(statSync(authFile).mode & 0o777).toBe(0o600);
  });

  it("tells a wrong key from a provider in trouble, and keeps neither key", async () => {
    const { models, authFile } = await openModels();
    const server = await ScriptedModel.start(() => "OK");
    onTestFinished(() => server.close());
    models.runtime.registerProvider("deepseek", { baseUrl: server.baseUrl });
    const [model] = models.known("deepseek");

    expect(await tryKey(models, model, "not-the-key")).toMatchObject({ verdict: "refused" });
    expect(await tryKey(models, model, server.apiKey)).toEqual({ verdict: "accepted" });
    server.script = () => ({ error: { status: 402, message: `No credit left on ${server.apiKey}` } });
    expect(await tryKey(models, model, server.apiKey)).toEqual({
      verdict: "unknown",
      reason: expect.stringContaining("No credit left on [secret]"),
    });
    expect(readFileSync(authFile, "utf8")).toBe("{}");
  });
});
