import { existsSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { llamaCpp, ollama, serve, streamed } from "../../support/local-servers.ts";
import { newcomer } from "../../support/newcomer.ts";

const FILE = "data/pi/models.json";

async function init(baseUrl: string, ...flags: string[]) {
  const user = await newcomer();
  const outcome = await user.run(["init", "--base-url", baseUrl, "--token", user.discord.token, ...flags]);
  return { ...user, ...outcome, entries: () => JSON.parse(user.read(FILE)).providers.local.models };
}

describe("init on a person's own server", () => {
  it("writes llama.cpp's window, and the switch for a template that thinks", async () => {
    const { entries } = await init((await serve(llamaCpp(12_288, "{% if enable_thinking %}"))).baseUrl);
    expect(entries()).toEqual([
      { id: "main", contextWindow: 12_288, reasoning: true, compat: { thinkingFormat: "qwen-chat-template" } },
    ]);
  });

  it("refuses a window that is too small, with the fix, and describes no endpoint", async () => {
    const { code, stderr, project } = await init((await serve(llamaCpp(4096))).baseUrl);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/4,096 tokens.*8,192.*\n.*--ctx-size/)]);
    expect(existsSync(project.path(FILE))).toBe(false);
  });

  it("gives stock Ollama's models a window to work in, and leaves out copies and models that have none", async () => {
    const server = await ollama({
      "old:1b": { trained: 2048 },
      "qwen3:8b": { trained: 40_960, thinks: true },
      "qwen3:8b-roundtable-8192": { trained: 40_960, numCtx: 8192 },
    });
    const { entries, output } = await init(server.baseUrl);
    expect(entries()).toEqual([
      { id: "qwen3:8b", contextWindow: 16_384, reasoning: true, thinkingLevelMap: { off: "none", minimal: null } },
    ]);
    expect(server.models.get("qwen3:8b-roundtable-16384")?.numCtx).toBe(16_384);
    expect(output).toContain("Left out: old:1b has a window of 2,048 tokens");
  });

  it("keeps the larger window that Ollama was set to give", async () => {
    const { entries } = await init((await ollama({ "big:latest": { trained: 131_072 } }, 65_536)).baseUrl);
    expect(entries()).toEqual([{ id: "big:latest", contextWindow: 65_536 }]);
  });
});

it.for([
  ["llama.cpp", (weights: number) => llamaCpp(8192, undefined, weights)],
  [
    "Ollama",
    (weights: number) => ({
      "/v1/models": () => ({ data: [{ id: "main", owned_by: "library" }] }),
      "/api/show": () => ({
        parameters: "num_ctx 8192",
        modelfile: `FROM /blobs/sha256-${String(weights).repeat(64)}`,
      }),
    }),
  ],
] as const)("init tests a judge on %s once, and again when other weights take its name", async ([, routesWith]) => {
  const refuses = () => streamed(JSON.stringify({ goAhead: { answer: "no", confidence: 1 } }));
  const server = await serve({ ...routesWith(1), "/v1/chat/completions": refuses });
  const { run, output } = await init(server.baseUrl);
  expect(output).toMatch(/Testing the judge: reply 81 of 84/);
  const again = (await run(["init"])).output;
  expect(again).toContain("✓ judge test: local/main has passed");
  expect(again).not.toContain("Testing the judge");

  Object.assign(server.routes, routesWith(2));
  expect((await run(["init"])).output).toContain("Testing the judge");
});

it("doctor compares the written window with the server's", async () => {
  const server = await serve(llamaCpp(32_768));
  const { run } = await init(server.baseUrl);
  expect((await run(["doctor"])).stdout).toContain("✓ window local/main: llama.cpp gives 32,768 tokens\n");

  Object.assign(server.routes, llamaCpp(8192));
  const { code, stdout } = await run(["doctor"]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/✗ window .*says 32,768 tokens, but llama.cpp gives 8,192.*\n +Set its contextWindow to 8192/);
});

it("doctor --live declares its tool in a small window too", async () => {
  const server = await ollama({ "main:latest": { trained: 8192 } });
  const { run } = await init(server.baseUrl);
  server.answered.length = 0;
  await run(["doctor", "--live"]);
  expect(server.answered[0]?.body.tools).toMatchObject([{ function: { name: "ping" } }]);
});
