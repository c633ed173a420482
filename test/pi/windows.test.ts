import { isContextOverflow } from "@earendil-works/pi-ai";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { MINUTE } from "../../src/lib/time.ts";
import { Models } from "../../src/pi/models.ts";
import { llamaCpp, ollama, refusal, serve } from "../support/local-servers.ts";
import { freePort } from "../support/ports.ts";
import { Project } from "../support/project.ts";

const REF = "local/main";

async function open(baseUrl: string, fields = {}, edit = (json: string) => json) {
  const project = new Project();
  onTestFinished(() => project.remove());
  const local = { baseUrl, api: "openai-completions", apiKey: "the-key", models: [{ id: "main", ...fields }] };
  project.write("models.json", edit(JSON.stringify({ providers: { local } })));
  const models = await Models.open(project.dir, { readOnly: true });
  return {
    models,
    async window() {
      await models.prepare(REF);
      return models.find(REF)?.contextWindow;
    },
    say(...texts: string[]) {
      const model = models.chat(REF);
      if (!model) throw new Error(`${REF} is unknown.`);
      const messages = texts.map((content) => ({ role: "user" as const, content, timestamp: 0 }));
      return models
        .stream(model, { systemPrompt: "Be brief.", messages }, { maxTokens: 50 })
        .then((events) => events.result());
    },
  };
}

const listing = (entry: object) => () => ({ data: [{ id: "main", ...entry }] });
const words = (count: number) => "a ".repeat(count);

describe("the window of a model on a person's own server", () => {
  it.for([
    ["llama.cpp", llamaCpp(12_288)],
    ["an older llama.cpp", { ...llamaCpp(12_288), "/v1/models": listing({ meta: { n_ctx_train: 32_768 } }) }],
    ["a llama.cpp that lists another name", { "/v1/models": listing({ id: "a.gguf", meta: { n_ctx: 12_288 } }) }],
    ["vLLM", { "/v1/models": listing({ max_model_len: 12_288 }) }],
    ["LM Studio", { "/api/v0/models": listing({ loaded_context_length: 12_288, max_context_length: 131_072 }) }],
  ] as const)("is what %s gives, when none is written", async ([, routes]) => {
    const server = await serve(routes);
    expect(await (await open(server.baseUrl)).window()).toBe(12_288);
    expect(new Set(server.requests.map(({ authorization }) => authorization))).toEqual(new Set(["Bearer the-key"]));
  });

  it.for([
    [undefined, 200_000],
    [128_000, 128_000],
    [250_000, 200_000],
  ])("is the lesser of the written %s and the server's 200000", async ([contextWindow, expected]) => {
    const { baseUrl } = await serve(llamaCpp(200_000));
    expect(await (await open(baseUrl, { contextWindow })).window()).toBe(expected);
  });

  it("is found for a models.json with comments and trailing commas", async () => {
    const { baseUrl } = await serve(llamaCpp(8192));
    const { window } = await open(baseUrl, {}, (json) => `\uFEFF// mine\n${json.replace("}]", '}, // "one"\n]')}`);
    expect(await window()).toBe(8192);
  });

  it("stays as written when the server does not say, or is down", async () => {
    const unloaded = await serve({ "/api/v0/models": listing({ max_context_length: 131_072 }) });
    for (const baseUrl of [unloaded.baseUrl, `http://127.0.0.1:${await freePort()}/v1`]) {
      expect(await (await open(baseUrl, { contextWindow: 20_000 })).window()).toBe(20_000);
    }
  });

  it("is asked for once, and again after five minutes", async () => {
    const server = await serve(llamaCpp(8192));
    const { window } = await open(server.baseUrl);
    await Promise.all([window(), window()]);
    Object.assign(server.routes, llamaCpp(32_768));
    expect(await window()).toBe(8192);
    expect(server.requests.map(({ path }) => path)).toEqual(["/v1/models", "/props"]);

    vi.setSystemTime(Date.now() + 6 * MINUTE);
    onTestFinished(() => void vi.useRealTimers());
    expect(await window()).toBe(32_768);
  });

  it("is asked for again when the server was still loading", async () => {
    const server = await serve({ "/v1/models": () => refusal(503, "Loading model") });
    const { window } = await open(server.baseUrl);
    await window();
    Object.assign(server.routes, llamaCpp(8192));
    expect(await window()).toBe(8192);
  });

  it("is refused with the server's fix when it is too small, until the server is put right", async () => {
    const server = await serve(llamaCpp(4096));
    const { window, say } = await open(server.baseUrl);
    await expect(window()).rejects.toMatchObject({
      message: "local/main has a window of 4,096 tokens, and needs at least 8,192.",
      fix: expect.stringContaining("--ctx-size"),
    });
    expect((await say("Hi")).errorMessage, "a judge's request, which needs less room, is sent").toContain("404");
    Object.assign(server.routes, llamaCpp(8192));
    expect(await window()).toBe(8192);
  });

  it("names models.json when only the written window is too small", async () => {
    const { window } = await open((await serve(llamaCpp(32_768))).baseUrl, { contextWindow: 4096 });
    await expect(window()).rejects.toMatchObject({ fix: expect.stringMatching(/^Raise .*models\.json to 32768/) });
  });

  it("keeps what an overflow taught, but tries a server again that was too small", async () => {
    const { models, window } = await open((await serve({})).baseUrl);
    expect([models.learnWindow(REF, 9000), models.learnWindow(REF, 10_000)]).toEqual([true, false]);
    await models.reload();
    expect(await window()).toBe(9000);
    models.learnWindow(REF, 4096);
    await expect(window()).rejects.toThrow("4,096");
    await expect(window()).resolves.toBeGreaterThanOrEqual(8192);
  });

  it("is not asked for of a catalogue model, even at another address", async () => {
    const server = await serve(llamaCpp(4096));
    const deepseek = JSON.stringify({ providers: { deepseek: { baseUrl: server.baseUrl } } });
    const { models } = await open(server.baseUrl, {}, () => deepseek);
    expect(models.find("deepseek/deepseek-flash")).toBeDefined();
    await models.prepare("deepseek/deepseek-flash");
    expect(server.requests).toEqual([]);
  });
});

describe("a model on Ollama", () => {
  it.for([
    [undefined, 16_384],
    [4096, 16_384],
    [32_768, 32_768],
    [128_000, 40_960],
  ])("with the written window %s runs as a copy with %s tokens", async ([contextWindow, expected]) => {
    const server = await ollama({ "main:latest": { trained: 40_960 } });
    const { window, say } = await open(server.baseUrl, { contextWindow });
    expect(await say(words(6000))).toMatchObject({ model: "main", stopReason: "stop" });
    expect(await window()).toBe(expected);
    expect(server.answered).toMatchObject([{ body: { model: `main:latest-roundtable-${expected}` }, wasCut: false }]);
  });

  it("needs no copy when its own num_ctx is enough", async () => {
    const server = await ollama({ "main:latest": { trained: 40_960, numCtx: 12_000 } });
    expect(await (await open(server.baseUrl)).window()).toBe(12_000);
    expect([...server.models.keys()]).toEqual(["main:latest"]);
  });

  it("gets its answer's limit under the name that Ollama reads", async () => {
    const server = await ollama({ "main:latest": { trained: 8192 } });
    await (await open(server.baseUrl)).say("Hi");
    expect(server.answered[0]?.body.max_tokens).toBe(50);
  });

  it.for([
    ["one message", [words(9000)]],
    ["many messages", [words(3000), words(3000), words(3000)]],
  ] as const)("reports an overflow where Ollama would cut %s", async ([, texts]) => {
    const server = await ollama({ "main:latest": { trained: 8192 } });
    expect(isContextOverflow(await (await open(server.baseUrl)).say(...texts))).toBe(true);
    expect(server.answered).toEqual([]);
  });

  it("makes its copy again after it was removed", async () => {
    const server = await ollama({ "main:latest": { trained: 8192 } });
    const { say } = await open(server.baseUrl);
    await say("Hi");
    server.models.delete("main:latest-roundtable-8192");
    expect([(await say("Hi")).stopReason, (await say("Hi")).stopReason]).toEqual(["error", "stop"]);
  });

  it("has the server's default when no copy may be made, and is refused if that is too small", async () => {
    const withDefault = async (tokens: number) => {
      const server = await ollama({ "main:latest": { trained: 40_960 } }, tokens);
      server.routes["/api/create"] = () => refusal(403, "forbidden");
      return (await open(server.baseUrl, { contextWindow: 32_768 })).window();
    };
    expect(await withDefault(8192)).toBe(8192);
    await expect(withDefault(4096)).rejects.toMatchObject({ fix: expect.stringContaining("OLLAMA_CONTEXT_LENGTH") });
  });

  it("is refused when it was trained for too little", async () => {
    const { window } = await open((await ollama({ "main:latest": { trained: 2048 } })).baseUrl);
    await expect(window()).rejects.toMatchObject({ fix: expect.stringContaining("choose another model") });
  });
});
