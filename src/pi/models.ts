import { join } from "node:path";
import {
  type Api,
  type AssistantMessageEventStream,
  type Credential,
  clampThinkingLevel,
  getSupportedThinkingLevels,
  type Model,
} from "@earendil-works/pi-ai";
import { registerLazyBedrockProvider } from "@earendil-works/pi-ai/lazy-bedrock-provider";
import { registerLazyOAuthFlows } from "@earendil-works/pi-ai/lazy-oauth";
import { ModelRuntime, resolveModelScopeWithDiagnostics } from "@earendil-works/pi-coding-agent";
import type { Config } from "../config/schema.ts";
import { type Level, splitLevel } from "../lib/levels.ts";
import { refOf, splitRef } from "../lib/model-ref.ts";
import { explain, Problem } from "../lib/problem.ts";
import { oneLine } from "../lib/text/words.ts";
import { type WindowFacts, Windows } from "./endpoints/windows.ts";
import type { ExtensionHost } from "./extensions/host.ts";
import { guardedStream } from "./guarded-stream.ts";
import { readJson, readOnlyStorage } from "./read-only.ts";

export interface ModelInfo {
  /** `<provider>/<id>` */
  ref: string;
  provider: string;
  id: string;
  api: string;
  /** Lowest first. A model that cannot think has only `off`. */
  levels: Level[];
  contextWindow: number;
  /** USD per million tokens. */
  price: { input: number; output: number; cacheRead: number; cacheWrite: number };
  /** Whether the provider's prompt cache survives a change of level. */
  keepsCacheAcrossLevels: boolean;
  /** The nearest level that the model supports. */
  fit(level: Level): Level;
}

/** What the catalogue has under one name. */
interface Listed {
  chat: Model<Api> | undefined;
  isClassifier: boolean;
}

interface Opening {
  /** Its `pi.extensions` are loaded, and their providers join the catalogue. */
  config?: Config;
  /** No file or folder is created or changed. */
  readOnly?: boolean;
  /** With `readOnly`, stands in for the content of auth.json. */
  logins?: Record<string, Credential>;
}

/** Subscriptions that are reached with an API key. The catalogue gives their models list prices all the same. */
const PLANS_WITH_KEYS = ["kimi-coding", "zai", "zai-coding-cn"];

/** Sign-ins that charge by the token: Anthropic for use by other programs, and Copilot for all use. */
const METERED_SIGN_INS = ["anthropic", "github-copilot"];

/** Pi loads an API's client at its first request. */
const CLIENTS: Record<string, () => Promise<unknown>> = {
  "anthropic-messages": () => import("@earendil-works/pi-ai/api/anthropic-messages"),
  "google-generative-ai": () => import("@earendil-works/pi-ai/api/google-generative-ai"),
  "openai-codex-responses": () => import("@earendil-works/pi-ai/api/openai-codex-responses"),
  "openai-completions": () => import("@earendil-works/pi-ai/api/openai-completions"),
  "openai-responses": () => import("@earendil-works/pi-ai/api/openai-responses"),
};

/** Pi's catalogue, the endpoints in models.json, and which of them have a login. */
export class Models {
  /** For src/pi only. */
  readonly runtime: ModelRuntime;
  readonly agentDir: string;
  readonly config: Config | undefined;
  /** Undefined unless the config lists any. */
  readonly extensions: ExtensionHost | undefined;
  readonly #windows: Windows;
  /** Pi builds all of a provider's models to find one. These hold until the catalogue is read again. */
  readonly #found = new Map<string, Listed>();

  private constructor(runtime: ModelRuntime, agentDir: string, config?: Config, extensions?: ExtensionHost) {
    this.config = config;
    this.extensions = extensions;
    this.runtime = runtime;
    this.agentDir = agentDir;
    this.#windows = new Windows(runtime, join(agentDir, "models.json"));
  }

  static async open(
    agentDir: string,
    { readOnly, config, logins = storedLogins(agentDir) }: Opening = {},
  ): Promise<Models> {
    // A bundle cannot find these by path at their first use.
    registerLazyOAuthFlows();
    registerLazyBedrockProvider();
    const storage = readOnly ? await readOnlyStorage(agentDir, logins) : { authPath: join(agentDir, "auth.json") };
    const runtime = await ModelRuntime.create({ ...storage, modelsPath: join(agentDir, "models.json") });
    if (!config?.pi.extensions.length) return new Models(runtime, agentDir);
    return new Models(runtime, agentDir, config, await (await import("./extensions/host.ts")).hostOn(runtime, config));
  }

  /** What is wrong with models.json, which Pi otherwise passes over. */
  get fileError(): Problem | undefined {
    // A syntax error quotes the text around it, which may be a key.
    const cause = this.runtime.getError()?.replace(/, (\.\.\.)?".*is not valid JSON/s, "; the file is not valid JSON");
    return cause ? new Problem(oneLine(cause), `Correct ${join(this.agentDir, "models.json")}.`) : undefined;
  }

  /** A chat model, whether or not it has a login. */
  find(ref: string): ModelInfo | undefined {
    const model = this.chat(ref);
    return model && describe(model);
  }

  /** For src/pi only: a chat model, with the window that it really has as far as that is known. */
  chat(ref: string): Model<Api> | undefined {
    const model = this.#listed(ref).chat;
    if (!model) return undefined;
    const contextWindow = this.#windows.of(model);
    return contextWindow === model.contextWindow ? model : { ...model, contextWindow };
  }

  /**
   * Asks a person's own server for the model's window, which `chat` and `find` then give. Throws a Problem if it is
   * too small to work in. A server that is down or does not say is no error, and other models cost nothing.
   */
  async prepare(ref: string): Promise<void> {
    const model = this.#listed(ref).chat;
    if (model) await this.#windows.prepare(model);
  }

  /** For src/pi only. Every chat request passes here: an agent's, the judge's and a compaction's. */
  async stream(
    ...[model, context, options]: Parameters<ModelRuntime["streamSimple"]>
  ): Promise<AssistantMessageEventStream> {
    const bridged = { ...model, compat: { requiresAssistantAfterToolResult: true, ...model.compat } };
    const own = await this.#windows.transportFor(model, options?.fetch);
    const sent = this.#mayNeedBridge(model) ? bridged : model;
    const open = (signal?: AbortSignal): AssistantMessageEventStream =>
      this.runtime.streamSimple(sent, context, { ...options, signal, fetch: own?.fetch ?? options?.fetch });
    const extension = this.extensions?.all.find(({ providerIds }) => providerIds.has(model.provider));
    const events = extension ? guardedStream(extension, model, options?.signal, open) : open(options?.signal);
    if (own) void events.result().then(({ stopReason }) => stopReason === "error" && own.failed());
    return events;
  }

  /** Does now what the model's first request would otherwise wait for. That request reports whatever fails here. */
  async preload(ref: string): Promise<void> {
    await Promise.allSettled([this.prepare(ref), CLIENTS[this.chat(ref)?.api ?? ""]?.()]);
  }

  /** Undefined for a model that is not on a person's own server. */
  windowFacts(ref: string): WindowFacts | undefined {
    const model = this.#listed(ref).chat;
    return model && this.#windows.facts(model);
  }

  /** Takes the window that a server named when it refused a request. Returns whether it is smaller than was thought. */
  learnWindow(ref: string, tokens: number): boolean {
    const model = this.#listed(ref).chat;
    return model !== undefined && this.#windows.learn(model, tokens);
  }

  /** A chat model that has a login. */
  usable(ref: string): ModelInfo | undefined {
    return this.hasLogin(splitRef(ref)[0]) ? this.find(ref) : undefined;
  }

  /** A model that is of both kinds classifies only with an API key. With a sign-in, it is a chat model. */
  isClassifier(ref: string): boolean {
    const { chat, isClassifier } = this.#listed(ref);
    return isClassifier && !(chat && this.runtime.isUsingOAuth(chat.provider));
  }

  isChatOrClassifier(ref: string): boolean {
    return this.isClassifier(ref) || this.find(ref) !== undefined;
  }

  canJudge(ref: string): boolean {
    return this.hasLogin(splitRef(ref)[0]) && this.isChatOrClassifier(ref);
  }

  /** Where a chat or classifier model runs. A person's own server may say which weights are behind the name. */
  sourceOf(ref: string): { baseUrl: string; isPriced: boolean; weights?: string } {
    const model = this.isClassifier(ref) ? this.runtime.getModelOfType("classifier", ...splitRef(ref)) : this.chat(ref);
    const isPriced = model !== undefined && model.cost.input + model.cost.output > 0;
    return { baseUrl: model?.baseUrl ?? "", isPriced, weights: this.windowFacts(ref)?.offer?.weights };
  }

  /** Whether its calls cost money: flat-rate plans and unpriced models do not. */
  isBilled(provider: string, price: Pick<ModelInfo["price"], "input" | "output">): boolean {
    const isSignedInToPlan = !METERED_SIGN_INS.includes(provider) && this.runtime.isUsingSubscription(provider);
    return !isSignedInToPlan && !PLANS_WITH_KEYS.includes(provider) && price.input + price.output > 0;
  }

  hasLogin(provider: string): boolean {
    return this.runtime.hasConfiguredAuth(provider);
  }

  /** Every chat model that Pi knows, of one provider or of all. */
  known(provider?: string): ModelInfo[] {
    return this.runtime.getModels(provider).map(describe);
  }

  /** Reads models.json and the logins again. */
  async reload(): Promise<void> {
    await this.runtime.refresh({ allowNetwork: false });
    this.#found.clear();
    this.#windows.reload();
  }

  /** The chat models with a login, freshly read, narrowed by Pi's patterns when there are any. */
  async list(patterns?: string[]): Promise<ModelInfo[]> {
    await this.reload();
    if (!patterns) return this.runtime.getAvailableSnapshot().map(describe);
    const { scopedModels } = await resolveModelScopeWithDiagnostics(patterns, this.runtime);
    return scopedModels.map(({ model }) => describe(model));
  }

  /** The level that the first of Pi's patterns to match a model ends in, if it ends in one. */
  async pinnedBy(patterns: string[], ref: string): Promise<Level | undefined> {
    if (!patterns.some((pattern) => splitLevel(pattern).level)) return undefined;
    const { scopedModels } = await resolveModelScopeWithDiagnostics(patterns, this.runtime);
    return scopedModels.find(({ model }) => refOf(model) === ref)?.thinkingLevel;
  }

  /** The chat and classifier models with a login, freshly read. */
  async judges(): Promise<string[]> {
    const chat = await this.list();
    const classifiers = await this.runtime.getAvailableOfType("classifier");
    return [...new Set([...chat, ...classifiers].map(refOf))];
  }

  /** Downloads the newest catalogue. Returns a line for each provider whose part could not be had. */
  async refreshCatalogue(): Promise<string[]> {
    const { errors, aborted } = await this.runtime.refresh({ force: true, signal: AbortSignal.timeout(30_000) });
    this.#found.clear();
    const lines = [...errors].map(([provider, error]) => `${provider}: ${error.message}`);
    if (process.env.PI_OFFLINE !== undefined) lines.push("PI_OFFLINE is set, so nothing was downloaded.");
    return aborted ? [...lines, "The download timed out."] : lines;
  }

  /** Waits for a sign-in token that is being renewed, which would otherwise be lost. */
  async close(): Promise<void> {
    await Promise.all([this.extensions?.stop(), this.runtime.dispose()]);
  }

  /**
   * Mistral's templates want an assistant's turn between a result and the next message, and a person's own server may
   * run one under any name. The turn that Pi adds has no reasoning, which DeepSeek and others want back in every turn.
   */
  #mayNeedBridge(model: Model<Api>): boolean {
    const compat = model.compat as { requiresReasoningContentOnAssistantMessages?: boolean } | undefined;
    const name = `${model.baseUrl} ${refOf(model)}`;
    if (model.api !== "openai-completions" || compat?.requiresReasoningContentOnAssistantMessages) return false;
    return /[sx]tral/i.test(model.id) || (this.#windows.facts(model) !== undefined && !/deepseek/i.test(name));
  }

  #listed(ref: string): Listed {
    const [provider, id] = splitRef(ref);
    const listed = this.#found.get(ref) ?? {
      chat: this.runtime.getModel(provider, id),
      isClassifier: this.runtime.getModelOfType("classifier", provider, id) !== undefined,
    };
    if (listed.chat || listed.isClassifier) this.#found.set(ref, listed);
    return listed;
  }
}

/** An extension picks a real model for each of its requests. */
export function isVirtual({ api }: Model<Api>): boolean {
  return api === "pi-virtual";
}

function describe(model: Model<Api>): ModelInfo {
  return {
    ref: refOf(model),
    provider: model.provider,
    id: model.id,
    api: model.api,
    levels: getSupportedThinkingLevels(model),
    contextWindow: model.contextWindow,
    price: model.cost,
    keepsCacheAcrossLevels: (model.compat as { supportsMidConvoEffort?: boolean })?.supportsMidConvoEffort === true,
    fit: (level) => clampThinkingLevel(model, level),
  };
}

export function storedLogins(agentDir: string): Record<string, Credential> {
  const path = join(agentDir, "auth.json");
  try {
    return readJson(path);
  } catch (cause) {
    // A syntax error quotes the file's text, which holds keys.
    const reason = cause instanceof SyntaxError ? "it is not valid JSON" : explain(cause);
    throw new Problem(`${path} cannot be read: ${reason}.`, "Repair it, or delete it and sign in again.");
  }
}
