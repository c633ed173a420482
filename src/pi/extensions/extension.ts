import { AsyncLocalStorage } from "node:async_hooks";
import { basename } from "node:path";
import { contentText } from "@earendil-works/pi-ai";
import type {
  DefaultResourceLoader,
  ExtensionRunner,
  ModelRuntime,
  PromptTemplate,
  Skill,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import type { Config, ExtensionEntry } from "../../config/schema.ts";
import { untilAborted } from "../../lib/async.ts";
import { runForeign } from "../../lib/foreign.ts";
import type { Level } from "../../lib/levels.ts";
import type { Log } from "../../lib/log.ts";
import { splitRef } from "../../lib/model-ref.ts";
import { explain } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import type * as PiBundle from "./pi-bundle.ts";

/** What an extension's code is run for. Its context and its actions answer from this. */
export interface Occasion {
  signal?: AbortSignal;
  model?: string;
  level?: Level;
  /** Gets what it shows with `ui.notify`, and a line for each thing that it asked for in vain. */
  notify?(text: string): void;
  /** Gets what it sends with `sendUserMessage`. */
  send?(text: string): void;
}

/** For a virtual model that states no limits. A request that does not fit the model chosen is fitted again. */
const ROUTER_LIMITS = { contextWindow: 128_000, maxTokens: 32_000 };
const DIALOGS = ["select", "confirm", "input", "editor", "custom"] as const;

/** One entry of `pi.extensions`, with a loader and a runner of its own, so that every fault has a name. */
export class Extension {
  readonly entry: ExtensionEntry;
  readonly path: string;
  readonly loader: DefaultResourceLoader;
  /** Set by `load`. */
  runner!: ExtensionRunner;
  /** Its providers' ids and its virtual models' names, each with the means to register it. */
  readonly providers: { name: string; register(runtime: ModelRuntime): void }[] = [];
  /** Also of those that it registered after loading, which only a process that starts it knows. */
  readonly providerIds = new Set<string>();
  readonly #pi: typeof PiBundle;
  readonly #config: Config;
  readonly #current = new AsyncLocalStorage<Occasion & { fail(error: unknown): void }>();
  #log: Pick<Log, "warn"> | undefined;

  constructor(
    pi: typeof PiBundle,
    config: Config,
    entry: ExtensionEntry,
    { path, eventBus }: { path: string; eventBus: ReturnType<typeof PiBundle.createEventBus> },
  ) {
    this.#pi = pi;
    this.#config = config;
    this.entry = entry;
    this.path = path;
    this.loader = new pi.DefaultResourceLoader({
      ...{ cwd: config.workDir, agentDir: config.agentDir, eventBus, additionalExtensionPaths: [path] },
      // Each of these keeps Pi from finding something by itself, in the workspace or the home folder.
      settingsManager: pi.SettingsManager.inMemory({}, { projectTrusted: false }),
      ...{ noExtensions: true, noSkills: true, noPromptTemplates: true, noThemes: true, noContextFiles: true },
      ...{ systemPrompt: "", appendSystemPrompt: [] },
    });
  }

  get name(): string {
    return this.entry.source;
  }

  /** Those that Pi would let a model call. */
  get tools(): ToolDefinition[] {
    const all = this.runner.getAllRegisteredTools().map(({ definition }) => definition);
    return all.filter(({ exposure, defaultActive }) => exposure !== "hidden" && defaultActive !== false);
  }

  get skills(): Skill[] {
    return this.loader.getSkills().skills.filter(({ filePath }) => basename(filePath) === "SKILL.md");
  }

  get templates(): PromptTemplate[] {
    return this.loader.getPrompts().prompts;
  }

  /** `models` is the catalogue that its code sees. */
  async load(models: ModelRuntime): Promise<void> {
    await this.run({}, () => this.loader.reload());
    const { extensions, errors, runtime } = this.loader.getExtensions();
    if (errors[0]) throw new Error(errors[0].error.replace(/^Failed to load extension: /, ""));
    for (const { name, config } of runtime.pendingProviderRegistrations.splice(0))
      this.providers.push({ name, register: (to) => to.registerProvider(name, config) });
    for (const { provider } of runtime.pendingNativeProviderRegistrations.splice(0))
      this.providers.push({ name: provider.id, register: (to) => to.registerNativeProvider(provider) });
    for (const { name } of this.providers) this.providerIds.add(name);
    for (const { definition } of runtime.pendingVirtualModelRegistrations.splice(0)) {
      const route: typeof definition.route = (request) =>
        this.run({ signal: request.signal }, () => definition.route(request));
      const register = (to: ModelRuntime): void => to.registerVirtualModel({ ...ROUTER_LIMITS, ...definition, route });
      this.providers.push({ name: `${definition.provider}/${definition.id}`, register });
    }
    const { ExtensionRunner, SessionManager, ModelRegistry } = this.#pi;
    const { workDir } = this.#config;
    // Its session stays empty: one extension serves every conversation, and must not carry text between them.
    const session = SessionManager.inMemory(workDir);
    this.runner = new ExtensionRunner(extensions, runtime, workDir, session, new ModelRegistry(models));
    this.#bind(models);
  }

  /** Begins its session, in which it may add tools, skills and templates. */
  start(log?: Pick<Log, "warn">): Promise<void> {
    this.#log = log;
    return this.run({}, async () => {
      await this.runner.emit({ type: "session_start", reason: "startup" });
      const found = await this.runner.emitResourcesDiscover(this.#config.workDir, "startup");
      const metadata = { source: this.name, scope: "temporary", origin: "top-level" } as const;
      this.loader.extendResources({
        skillPaths: found.skillPaths.map(({ path }) => ({ path, metadata })),
        promptPaths: found.promptPaths.map(({ path }) => ({ path, metadata })),
      });
    });
  }

  async stop(): Promise<void> {
    const shutDown = (): Promise<unknown> => this.runner.emit({ type: "session_shutdown", reason: "quit" });
    await this.run({}, shutDown, 2).catch((error: unknown) => this.#warn(explain(error)));
  }

  /** Runs its code. Rejects when that throws, leaves an error unhandled or takes too long. */
  async run<T>(
    occasion: Occasion,
    work: (signal: AbortSignal) => T | Promise<T>,
    seconds = this.entry.timeout,
  ): Promise<T> {
    const control = new AbortController();
    const signal = AbortSignal.any([control.signal, occasion.signal ?? control.signal]);
    const timer = setTimeout(() => control.abort(new Error(`it did not finish within ${seconds} s`)), seconds * SECOND);
    let isOver = false;
    const fail = (error: unknown): void => (isOver ? this.#warn(explain(error)) : control.abort(error));
    const current = { ...occasion, signal, fail };
    try {
      const result = runForeign(fail, () => this.#current.run(current, async () => work(signal)));
      return await untilAborted(result, signal);
    } finally {
      isOver = true;
      current.notify = current.send = undefined;
      clearTimeout(timer);
    }
  }

  #warn(text: string): void {
    this.#log?.warn(`The extension ${this.name}: ${text}`);
  }

  /** An action that the bot lacks does nothing, and says so. To throw would break code that can do without it. */
  #lacking(action: string): () => undefined {
    let isLogged = false;
    return () => {
      const text = `${action} is not supported here, and did nothing.`;
      this.#current.getStore()?.notify?.(text);
      if (!isLogged) this.#warn(text);
      isLogged = true;
    };
  }

  #bind(models: ModelRuntime): void {
    const { runner } = this;
    const now = (): Occasion => this.#current.getStore() ?? {};
    const lacking = <Name extends string, Result>(names: readonly Name[], result: Result) =>
      Object.fromEntries(
        names.map((name) => {
          const tell = this.#lacking(name);
          return [name, () => tell() ?? result];
        }),
      ) as Record<Name, () => Result>;
    // Pi's runner catches what most handlers throw, and would go on without them.
    runner.onError(({ error }) => (this.#current.getStore()?.fail ?? ((e) => this.#warn(String(e))))(new Error(error)));
    const cannotSend = this.#lacking("sendUserMessage");
    runner.bindCore(
      {
        ...lacking(["sendMessage", "appendEntry", "appendUsage", "setSessionName", "setLabel"], undefined),
        ...lacking(["setActiveTools", "setThinkingLevel"], undefined),
        ...lacking(["setModel"], Promise.resolve(false)),
        sendUserMessage: (content) => (now().send ?? cannotSend)(contentText(content)),
        getSessionName: () => undefined,
        getActiveTools: () => this.tools.map(({ name }) => name),
        getAllTools: () =>
          runner
            .getAllRegisteredTools()
            .map(({ definition, sourceInfo }) => ({ exposure: "direct", ...definition, sourceInfo })),
        getSettings: () => ({}),
        getCommands: () => [],
        getThinkingLevel: () => now().level ?? this.#config.thinking,
        refreshTools() {},
      },
      {
        ...lacking(["abort", "shutdown", "compact"], undefined),
        getModel: () => models.getModel(...splitRef(now().model ?? this.#config.model)),
        getSignal: () => now().signal,
        getScopedModels: () => [],
        isIdle: () => now().model === undefined,
        isProjectTrusted: () => false,
        hasPendingMessages: () => false,
        getContextUsage: () => undefined,
        getSystemPrompt: () => "",
      },
      {
        registerProvider: (name, config) => {
          this.providerIds.add(name);
          models.registerProvider(name, config);
        },
        registerNativeProvider: (provider) => {
          this.providerIds.add(provider.id);
          models.registerNativeProvider(provider);
        },
      },
    );
    runner.bindCommandContext({
      ...lacking(["newSession", "fork", "navigateTree", "switchSession"], Promise.resolve({ cancelled: true })),
      ...lacking(["reload"], Promise.resolve()),
      waitForIdle: async () => {},
    });
    const ui = runner.getUIContext();
    const dialogs = lacking(DIALOGS, Promise.resolve(undefined as never));
    runner.setUIContext({ ...ui, ...dialogs, notify: (text) => now().notify?.(text) });
    // Nobody could answer a dialog, and this is how an extension knows not to open one.
    runner.hasUI = () => false;
  }
}
