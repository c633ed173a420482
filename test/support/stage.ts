// The end-to-end harness: the bot in a temporary project, between a loopback Discord and a scripted model.
import { chmodSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect, type TestContext } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import type { Channel, DiscordOptions, Message, ModelRequest, ModelScript } from "../../src/testing/index.ts";
import { LoopbackDiscord, type Person, type SayOptions, ScriptedModel, until } from "../../src/testing/index.ts";
import { Command, type Outcome } from "./command.ts";
import type { InProcessBot } from "./in-process.ts";
import { freePort } from "./ports.ts";
import { code, Project } from "./project.ts";
import { MovableTime } from "./time.ts";

export { code };

const WAIT_MS = 30_000;
const cost = { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 0 };

/** In a config these are "scripted/<id>". */
const MODELS = [
  { id: "main", cost },
  { id: "second", cost },
  { id: "third", cost },
  { id: "always-thinks", cost, thinkingLevelMap: { off: null, minimal: null, xhigh: "xhigh" } },
  { id: "judge", cost, reasoning: false },
  { id: "worker", cost },
];

type Role = "agent" | "judge" | "worker";
type Config = { discord?: object; judge?: object; delegation?: object; [key: string]: unknown };
type Expected = string | RegExp | ((message: Message) => unknown);

export interface StageOptions extends Partial<Record<Role, ModelScript>> {
  /** Laid over a config that works; a function can use the ids of people and roles. */
  config?: Config | ((discord: LoopbackDiscord) => Config);
  discord?: DiscordOptions;
  /**
   * Runs the built bot as a child process, on real time: for kills, signals, `env`, `code` and what the bundle loads
   * on first use. `createStage` otherwise runs it in the test's process; a bare `new Stage` never does.
   */
  child?: boolean;
  /** For child processes. */
  env?: NodeJS.ProcessEnv;
  /** Where a child serves the metrics that `idle` reads. */
  port?: number;
  /** The time at which the stage's clock begins, if not now. */
  startsAt?: number;
}

/** Sets the stage without starting the bot. When the test ends it is cleared, and Discord must have refused nothing. */
export async function createStage(context: TestContext, options: StageOptions = {}): Promise<Stage> {
  const time = new MovableTime(options.startsAt);
  // Discord's 3 s for an interaction would make every test a test of the machine's speed.
  const discord = await LoopbackDiscord.start({ interactionMs: WAIT_MS, now: time.now, ...options.discord });
  const model = await ScriptedModel.start((request) => stage[roleOf(request)](request));
  const stage: Stage = new Stage(discord, model, { child: false, port: await freePort(), ...options }, time);
  context.onTestFailed(() => console.error(`What happened in "${context.task.name}"\n${stage.describe()}`));
  context.onTestFinished(async () => {
    const [refusals, errors] = [[...discord.refusals], [...model.errors]];
    await stage.close();
    expect(refusals, "requests that Discord refused").toEqual([]);
    expect(errors, "errors in the model scripts").toEqual([]);
  });
  return stage;
}

/** `createStage`, then `start`. */
export async function startStage(context: TestContext, options: StageOptions = {}): Promise<Stage> {
  const stage = await createStage(context, options);
  await stage.start();
  return stage;
}

export class Stage {
  readonly project = new Project();
  readonly discord: LoopbackDiscord;
  readonly model: ScriptedModel;
  /** The time of the loopback Discord, and of a bot in this process. */
  readonly time: MovableTime;
  /** The scripts, which may be replaced at any time. `agent` plays every model but the judge and the worker. */
  agent: ModelScript;
  judge: ModelScript;
  worker: ModelScript;
  readonly #env: NodeJS.ProcessEnv;
  readonly #options: StageOptions;
  readonly #commands: Command[] = [];
  readonly #inProcess: InProcessBot[] = [];
  #config: Config = {};
  #bot?: Command | InProcessBot;

  constructor(discord: LoopbackDiscord, model: ScriptedModel, options: StageOptions, time = new MovableTime()) {
    this.#options = options;
    this.time = time;
    this.discord = discord;
    this.model = model;
    this.agent = options.agent ?? (() => "Done.");
    this.judge = options.judge ?? (() => JSON.stringify({ thinking: { level: "low", confidence: 0.9 } }));
    this.worker = options.worker ?? (() => "Nothing to report.");
    this.#env = { PATH: process.env.PATH, HOME: this.project.home, PI_OFFLINE: "1", TZ: "UTC", ...options.env };
    this.project.write(".env", `DISCORD_TOKEN=${discord.token}\n`);
    chmodSync(this.project.path(".env"), 0o600);
    this.project.write("data/pi/models.json", model.modelsJson(MODELS));
    this.configure(typeof options.config === "function" ? options.config(discord) : options.config);
  }

  /** Sets the config afresh, for the next start. */
  configure(config: Config = {}): void {
    this.#config = {
      model: "scripted/main",
      ...config,
      judge: { model: "scripted/judge", ...config.judge },
      delegation: { model: "scripted/worker", ...config.delegation },
      discord: { apiUrl: this.discord.apiUrl, ...config.discord },
    };
    this.project.writeConfig({
      http: { port: code('Number(env("HTTP_PORT")) || undefined') },
      ...this.#config,
      discord: { token: code('env("DISCORD_TOKEN")'), ...this.#config.discord },
    });
  }

  /** The bot that was started last. */
  get bot(): Command | InProcessBot {
    if (!this.#bot) throw new Error("The bot has not been started.");
    return this.#bot;
  }

  get entry(): Channel {
    return this.discord.channel("roundtable");
  }

  requests(role: Role): ModelRequest[] {
    return this.model.requests.filter((request) => roleOf(request) === role);
  }

  /** Starts a command and leaves it running, at most until the test ends. */
  spawn(args: string[], env: NodeJS.ProcessEnv = {}): Command {
    const command = new Command(args, this.project.dir, { ...this.#env, ...env });
    this.#commands.push(command);
    return command;
  }

  /** Starts the bot as a child, without waiting for it to be ready. */
  spawnBot(): Command {
    const bot = this.spawn(["start"], { HTTP_PORT: String(this.#options.port ?? "") });
    this.#bot = bot;
    return bot;
  }

  /** Runs a command to its end. */
  run(args: string[], { stdin = "", env = {} }: { stdin?: string; env?: NodeJS.ProcessEnv } = {}): Promise<Outcome> {
    const command = this.spawn(args, env);
    command.child.stdin.end(stdin);
    return command.ended;
  }

  async start({ child = this.#options.child ?? true } = {}): Promise<void> {
    const bot = child ? this.spawnBot() : await this.#startInProcess();
    await this.until("the bot to be ready", () => bot.ready || !bot.running);
    if (!bot.ready) throw new Error(`The bot exited before it was ready:\n${bot.output}`);
  }

  /** Gives the outcome of a child. */
  async stop(): Promise<Outcome | undefined> {
    if (this.bot instanceof Command) return this.bot.end("SIGTERM");
    await this.bot.stop();
  }

  kill(): Promise<Outcome> {
    if (this.bot instanceof Command) return this.bot.end("SIGKILL");
    throw new Error("Only a process can be killed: start the bot with { child: true }.");
  }

  /** The next bot runs as the last did, unless `child` says otherwise. */
  async restart(how: "stop" | "kill" = "stop", { child = this.bot instanceof Command } = {}): Promise<void> {
    await this[how]();
    await this.start({ child });
  }

  until<T>(what: string, probe: Parameters<typeof until<T>>[1], timeoutMs = WAIT_MS): Promise<T> {
    return until(what, probe, timeoutMs);
  }

  /** What the bot and its agents have posted in a channel, without Discord's own notices. */
  posts(channel = this.entry): Message[] {
    const isOurs = ({ author, webhookId }: Message) => webhookId || author === this.discord.bot;
    return channel.messages.filter((message) => isOurs(message) && [0, 19].includes(message.type));
  }

  /** Waits for a post that contains, matches or satisfies `expected`. */
  waitForPost(expected: Expected, { channel = this.entry, after }: { channel?: Channel; after?: Message } = {}) {
    const isNew = ({ id }: Message) => !after || BigInt(id) > BigInt(after.id);
    const find = () => this.posts(channel).find((post) => isNew(post) && fits(post, expected));
    return this.until(`a post in #${channel.name} that fits: ${expected}`, find);
  }

  /** Says something, by default as the owner in the entry channel, and waits for a later post that fits `expected`. */
  ask(text: string, expected: Expected, options: SayOptions & { channel?: Channel; as?: Person } = {}) {
    const { channel = this.entry, as: person = this.discord.owner } = options;
    return this.waitForPost(expected, { channel, after: person.say(channel, text, options) });
  }

  /**
   * Waits until the bot reports that it has nothing left to do. Call it before asserting that nothing happened.
   * In process it then moves time a second on and asks again, so that each feature's tick has had its chance.
   */
  async idle(): Promise<void> {
    const { bot } = this;
    const reported = () => (bot instanceof Command ? this.metric("roundtable_idle") : bot.isIdle());
    const isIdle = () => this.discord.gateway.flush().then(reported);
    await this.until("the bot to be idle", isIdle);
    if (bot instanceof Command) return;
    this.time.advance(1000);
    await this.until("the bot to be idle after a tick", isIdle);
  }

  /** A figure from a child's /metrics, or NaN while it is not served. */
  async metric(name: string): Promise<number> {
    const page = await fetch(`http://127.0.0.1:${this.#options.port}/metrics`).then(
      (response) => response.text(),
      () => "",
    );
    const line = page.split("\n").find((it) => it.startsWith(`${name} `));
    return Number(line?.slice(name.length));
  }

  /** Waits until a bot on SQLite has handled all that happened in a channel: it does so in order, and keeps a cursor. */
  async heardAll(channel = this.entry): Promise<void> {
    const { id } = this.discord.otherBot.say(channel, "Over.");
    using db = new DatabaseSync(this.project.path("data/roundtable.db"), { readOnly: true, timeout: WAIT_MS });
    const past = db.prepare("select 1 from cursors where channel = ? and cast(message as bigint) >= ?");
    await this.until(`the bot to hear all of #${channel.name}`, () => past.get(channel.id, BigInt(id)));
  }

  /** All that happened, printed when a test fails. */
  describe(): string {
    const brief = (text = "") => JSON.stringify(text.length > 300 ? `${text.slice(0, 150)}…${text.slice(-150)}` : text);
    const chat = this.discord.channels.flatMap(({ name, messages }) =>
      messages.map(({ author, content }) => `#${name} ${author.name}: ${brief(content)}`),
    );
    const failures = this.discord.requests.filter(({ status = 0 }) => status >= 400);
    const sections = {
      Chat: chat,
      "Failed Discord requests": [...failures.map((it) => `${it.status} ${it.line}`), ...this.discord.refusals],
      "Model requests": this.model.requests.map((it) => `${it.model} ${it.state}: ${brief(it.toolResult ?? it.text)}`),
      Output: [...this.#inProcess, ...this.#commands].flatMap(({ output }) => output.trimEnd().split("\n")),
    };
    return Object.entries(sections)
      .map(([title, lines]) => [`${title}:`, ...lines.slice(-40)].join("\n  "))
      .join("\n");
  }

  async close(): Promise<void> {
    await Promise.all(this.#commands.map((command) => command.end("SIGKILL")));
    try {
      await this.time.hurry(Promise.all(this.#inProcess.map((bot) => bot.stop())));
    } finally {
      await Promise.all([this.discord.close(), this.model.close()]);
      this.project.remove();
    }
  }

  async #startInProcess(): Promise<InProcessBot> {
    const { InProcessBot } = await import("./in-process.ts");
    const discord = { token: this.discord.token, ...this.#config.discord };
    const bot = new InProcessBot(() => parseConfig({ ...this.#config, discord }, this.project.dir), this.time);
    this.#inProcess.push(bot);
    this.#bot = bot;
    return bot;
  }
}

function roleOf({ model }: ModelRequest): Role {
  return model === "judge" || model === "worker" ? model : "agent";
}

function fits(message: Message, expected: Expected): boolean {
  if (typeof expected === "string") return message.content.includes(expected);
  return expected instanceof RegExp ? expected.test(message.content) : Boolean(expected(message));
}
