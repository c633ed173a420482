// One conversation on the real engine, in this process. Its transcript is stored as text between turns.
import type { TestContext } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import { UNMETERED } from "../../src/lib/meter.ts";
import { Secrets } from "../../src/lib/secrets.ts";
import { readArguments } from "../../src/pi/arguments.ts";
import { ModelCalls } from "../../src/pi/calls.ts";
import { Engine } from "../../src/pi/engine.ts";
import { Models } from "../../src/pi/models.ts";
import type { RunOptions } from "../../src/pi/run-options.ts";
import type { ImageFile } from "../../src/pi/tools.ts";
import { Transcript } from "../../src/pi/transcript.ts";
import { type ModelScript, ScriptedModel } from "../../src/testing/index.ts";
import { Project } from "../support/project.ts";
import { addProviders } from "../support/providers.ts";

export const tool = (name: string, more = {}) => ({
  name,
  description: `Does ${name.replaceAll("_", " ")}.`,
  schema: { type: "object", properties: { content: { type: "string" } } },
  ...more,
});

export const failing = (status: number, message: string, headers?: Record<string, string>) => ({
  error: { status, message, headers },
});

/** All that a request shows the model. */
export const shown = (request) => JSON.stringify(request.body?.messages ?? request.messages ?? request.input);

interface Options {
  model?: string;
  /** Fields of the scripted model's entry in models.json. */
  entry?: object;
  pi?: object;
  /** Built-in providers that the scripted model answers for. */
  scripted?: string[];
  /** Laid over providers' entries in models.json. */
  providers?: Record<string, object>;
}

export async function converse(context: TestContext, options: Options = {}) {
  const { model = "scripted/main", entry, pi, scripted = [], providers } = options;
  const project = new Project();
  const local = await ScriptedModel.start(() => "Done.");
  project.write("data/pi/models.json", local.modelsJson([{ id: "main", contextWindow: 200_000, ...entry }]));
  const { baseUrl, apiKey } = local;
  const redirected = Object.fromEntries(scripted.map((name) => [name, { baseUrl, apiKey }]));
  const hosted = await addProviders(context, { project }, { ...redirected, ...providers });
  const config = parseConfig({ model, pi: { retry: { baseDelayMs: 1, maxRetries: 1 }, ...pi } }, project.dir);
  const models = await Models.open(config.agentDir, { readOnly: true });
  const engine = new Engine(config, models, new ModelCalls(models, UNMETERED, new Secrets()));
  context.onTestFinished(() => local.close().then(() => project.remove()));
  const stored: string[] = [];

  async function say(text: string, { images = [], ...more }: Partial<RunOptions> & { images?: ImageFile[] } = {}) {
    const transcript = new Transcript("conversation", stored);
    const heard = { calls: [], drafts: [], waits: [], repairs: [], misses: [] };
    const options: RunOptions = {
      transcript,
      model,
      effort: "low",
      prompt: "Help.",
      opening: async () => ({ text, images }),
      reader: "olivia",
      tools: [tool("look", { everyday: true })],
      maxRounds: 10,
      signal: context.signal,
      async callTool({ call }) {
        const spec = options.tools.find(({ name }) => name === call.name);
        heard.calls.push({ name: call.name, args: spec ? readArguments(call, spec) : call.arguments });
        return { text: "Seen." };
      },
      onText: (draft) => heard.drafts.push(draft()),
      onWait: (wait) => wait && heard.waits.push(wait.ms),
      onRepair: (repair) => heard.repairs.push(repair),
      onCacheMiss: (cause) => heard.misses.push(cause),
      ...more,
    };
    const ending = await engine.run(options, { purpose: "agent", agent: "a" });
    stored.push(...transcript.unsaved().map(({ json }) => json));
    return { ...ending, ...heard, said: transcript.texts().filter(Boolean).join("\n") };
  }

  return {
    project,
    hosted,
    stored,
    say,
    requests: local.requests,
    last: () => shown(local.requests.at(-1)),
    play(script: ModelScript) {
      local.script = script;
    },
    /** Each reply once, and "Done." after them. */
    replies(...replies: ReturnType<ModelScript>[]) {
      local.script = () => replies.shift() ?? "Done.";
    },
  };
}
