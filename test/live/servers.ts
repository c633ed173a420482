// llama.cpp and Ollama on loopback, as they come, with the same weights.
import { existsSync } from "node:fs";
import { copyFile, mkdtempDisposable, readFile, rename, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { freePort } from "../support/ports.ts";
import { type Daemon, startDaemon } from "./daemon.ts";
import { CACHE, program, run, weights } from "./downloads.ts";
import type { Rewrite } from "./relay.ts";

/** All that the model was trained for, and the least that the bot accepts. */
export const WINDOW = 8192;

const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
const FILES = [
  "config.json",
  "model.safetensors",
  "tokenizer.json",
  "tokenizer_config.json",
  "special_tokens_map.json",
];
const EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2";
const BUILD = process.platform === "linux" ? "=cpu*" : "";
/** Threads that wait for each other crawl when one of them has to share its core with the bot. */
const THREADS = Math.max(1, Math.min(8, availableParallelism() - 1));

export interface ModelServer extends Daemon {
  origin: string;
  model: string;
  /** Leaves the model no choice but this call. The server still samples and parses it. */
  forcing(name: string, args: Record<string, string>): Rewrite;
  /** Leaves it no choice but to talk. A tiny model that has seen a call imitates it without end. */
  talking: Rewrite;
}

export async function startLlamaCpp(): Promise<ModelServer> {
  const path = await program("llama-server", `llama.cpp=9222${BUILD}`);
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const flags = {
    model: await gguf(),
    alias: "smol",
    port,
    "ctx-size": WINDOW,
    threads: THREADS,
    "chat-template-file": join(import.meta.dirname, "tools.jinja"),
  };
  const args = Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, String(value)]);
  const daemon = await startDaemon(path, args, `${origin}/health`, { MKL_NUM_THREADS: String(THREADS) });
  const forcing: ModelServer["forcing"] = (name, args) => (body) => ({
    ...body,
    tools: body.tools
      .filter((tool) => tool.function.name === name)
      .map((tool) => ({ ...tool, function: { name, parameters: exactly(args) } })),
    tool_choice: "required",
    // "required" still lets a model talk first and repeat its call, for as long as it likes.
    stop: ["</tool_call>", '"name"'],
    messages: [...body.messages, { role: "assistant", content: '<tool_call>\n{"name":' }],
  });
  const talking: Rewrite = (body) => ({ ...body, max_completion_tokens: 6, logit_bias: [["<", false]] });
  return { ...daemon, origin, model: "smol", forcing, talking };
}

/** With its defaults, under which it refuses a text of over 512 tokens. */
export async function startEmbedder(): Promise<Daemon & { baseUrl: string }> {
  const path = await program("llama-server", `llama.cpp=9222${BUILD}`);
  const port = await freePort();
  // Ollama's converter wants this list, and cannot open the folders that the real one names.
  await writeFile(join(await weights(EMBEDDER, FILES), "modules.json"), "[]");
  const args = [
    "--model",
    await gguf(EMBEDDER, "f16"),
    "--port",
    `${port}`,
    "--threads",
    `${THREADS}`,
    "--embeddings",
    "--pooling",
    "mean",
  ];
  const daemon = await startDaemon(path, args, `http://127.0.0.1:${port}/health`, { MKL_NUM_THREADS: String(THREADS) });
  return { ...daemon, baseUrl: `http://127.0.0.1:${port}/v1` };
}

export async function startOllama(): Promise<ModelServer> {
  const template = await readFile(join(import.meta.dirname, "tools.gotmpl"), "utf8");
  const modelfile = [`FROM ${await gguf()}`, `TEMPLATE """${template}"""`, `PARAMETER num_thread ${THREADS}`];
  const ollama = await ollamaWith(modelfile.join("\n"));
  // It has no tool_choice, but takes JSON in the template's form for a call.
  const forcing: ModelServer["forcing"] = (name, args) =>
    inForm(objectOf({ name: { const: name }, arguments: exactly(args) }));
  return {
    ...ollama,
    model: "smol:latest",
    forcing,
    talking: inForm({ type: "string", minLength: 10, maxLength: 40 }),
  };
}

function inForm(schema: object): Rewrite {
  return (body) => ({ ...body, response_format: { type: "json_schema", json_schema: { name: "answer", schema } } });
}

/** Ollama converts the weights, which spares an installation of Python and PyTorch. */
async function gguf(model = MODEL, precision = "q8_0"): Promise<string> {
  const path = join(CACHE, `${model}.${precision}.gguf`);
  if (existsSync(path)) return path;
  const flags = precision === "f16" ? [] : ["--quantize", precision];
  await using ollama = await ollamaWith(`FROM ${await weights(model, FILES)}`, ...flags);
  const { stdout } = await ollama.command("show", "smol", "--modelfile");
  await copyFile(/^FROM (.*)$/m.exec(stdout)[1], `${path}.part`);
  await rename(`${path}.part`, path);
  return path;
}

/** An Ollama whose only model, smol, is made from this Modelfile. It leaves nothing behind. */
async function ollamaWith(modelfile: string, ...flags: string[]) {
  const path = await program("ollama", `ollama=0.24.0${BUILD}`);
  await using held = new AsyncDisposableStack();
  const home = held.use(await mkdtempDisposable(join(CACHE, "home-"))).path;
  const origin = `http://127.0.0.1:${await freePort()}`;
  const env = { HOME: home, OLLAMA_HOST: origin, OLLAMA_NO_CLOUD: "1" };
  const { log } = held.use(await startDaemon(path, ["serve"], origin, env));
  const command = (...args: string[]) => run(path, args, { env, cwd: home });
  await writeFile(join(home, "Modelfile"), modelfile);
  await command("create", "smol", ...flags);
  const kept = held.move();
  return { origin, log, command, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}

function exactly(args: Record<string, string>): object {
  return objectOf(Object.fromEntries(Object.entries(args).map(([key, value]) => [key, { const: value }])));
}

function objectOf(properties: object): object {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}
