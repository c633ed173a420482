import { chmodSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { newcomer } from "../support/newcomer.ts";
import { Key } from "../support/terminal.ts";

const KEY = "sk-a-key-123456";

describe("login", () => {
  it("stores a piped key in the configured agentDir, where doctor finds it", async () => {
    const { project, run, read, modeOf } = await newcomer();
    project.writeConfig({ model: "anthropic/claude-sonnet-5-5", agentDir: "logins" });

    const { code, output } = await run(["login", "anthropic", "--key"], { stdin: `${KEY}\n` });
    expect(code).toBe(0);
    expect(output).not.toContain(KEY);
    expect(JSON.parse(read("logins/auth.json"))).toEqual({ anthropic: { type: "api_key", key: KEY } });
    expect(modeOf("logins/auth.json")).toBe(0o600);
    expect((await run(["doctor"])).output).toContain(`anthropic login from ${project.path("logins/auth.json")}`);
  });

  it("says what is wrong when it has no provider, an unknown one or no answer", async () => {
    const { run } = await newcomer();
    const fails = async (args, cause) =>
      expect(await run(["login", ...args])).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
    await fails([], /These have a sign-in: anthropic, openai/);
    await fails(["antropic"], /nearest are anthropic/);
    await fails(["groq"], /input ended[\s\S]*ssh -t/);
  });

  it("makes an auth.json that was copied in private, and keeps its other logins", async () => {
    const { project, run, read, modeOf } = await newcomer();
    project.write("data/pi/auth.json", JSON.stringify({ mistral: { type: "api_key", key: "another-key" } }));
    chmodSync(project.path("data/pi/auth.json"), 0o644);
    await run(["login", "groq"], { stdin: `${KEY}\n` });
    expect(Object.keys(JSON.parse(read("data/pi/auth.json")))).toEqual(["mistral", "groq"]);
    expect(modeOf("data/pi/auth.json")).toBe(0o600);
  });

  it("keeps the stored login when the piped key is empty", async () => {
    const { run, read } = await newcomer();
    await run(["login", "groq"], { stdin: `${KEY}\n` });
    expect(await run(["login", "groq"], { stdin: "\n" })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("the key is empty"),
    });
    expect(JSON.parse(read("data/pi/auth.json")).groq.key).toBe(KEY);
  });

  it("runs Pi's account sign-in from a pasted code, and gives a refused one's cause without a stack trace", async () => {
    const { project, run, read, modeOf } = await newcomer();
    // Pi's sign-in has a fixed address, so the stand-in takes the place of fetch.
    project.write(
      "token-server.mjs",
      `globalThis.fetch = async (_, { body }) => JSON.parse(body).code === "right-code"
        ? Response.json({ access_token: "access-123456", refresh_token: "refresh-123456", expires_in: 3600 })
        : Response.json({ error: "invalid_grant" }, { status: 400 });`,
    );
    const env = { NODE_OPTIONS: "--import ./token-server.mjs" };
    const signIn = (code) => run(["login", "anthropic"], { stdin: `copy_code\n${code}\n`, env });

    const refused = await signIn("wrong-code");
    expect(refused.code).toBe(1);
    expect(refused.stderr).toMatch(/^✗ login: the sign-in failed: .*invalid_grant.*\n +No login was stored.*\n$/);

    const accepted = await signIn("right-code");
    expect(accepted).toMatchObject({ code: 0, stdout: expect.stringMatching(/^https:\S+code_challenge=/m) });
    expect(accepted.output).not.toContain("access-123456");
    expect(JSON.parse(read("data/pi/auth.json")).anthropic).toMatchObject({ type: "oauth", access: "access-123456" });
    expect(modeOf("data/pi/auth.json")).toBe(0o600);
  });

  it.runIf(process.platform === "linux")(
    "asks on a terminal, echoes no key, and stores nothing at Ctrl-C",
    async () => {
      const { terminal, read } = await newcomer();
      const first = terminal("login");
      await first.answer("Which provider?", "groq");
      await first.answer("Groq API key", KEY);
      expect(await first.exitCode).toBe(0);
      expect(first.output).not.toContain(KEY);

      const second = terminal("login mistral");
      await second.sees("Mistral API key");
      second.type(Key.ctrlC);
      expect(await second.exitCode).toBe(130);
      expect(JSON.parse(read("data/pi/auth.json"))).toEqual({ groq: { type: "api_key", key: KEY } });
    },
  );

  it.runIf(process.platform === "linux")("echoes no typed key when only the output is piped", async () => {
    const { terminal, read } = await newcomer();
    const piped = terminal("login groq | cat");
    await piped.answer("Groq API key", KEY);
    await piped.exitCode;
    expect(piped.output).not.toContain(KEY);
    expect(JSON.parse(read("data/pi/auth.json")).groq.key).toBe(KEY);
  });
});
