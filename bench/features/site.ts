import { readFileSync } from "node:fs";
import type { Channel, ModelReply, ModelRequest, SayOptions } from "../../src/testing/index.ts";
import type { Command } from "../../test/support/command.ts";
import type { Stage } from "../../test/support/stage.ts";
import { onStage } from "../measure.ts";
import { agentsOf, populate } from "./installation.ts";
import { type Services, startServices } from "./services.ts";
import { Texts } from "./texts.ts";

export type Size = "small" | "large";

export async function onSite<T>(size: Size, work: (site: Site) => Promise<T>): Promise<T> {
  await using services = await startServices();
  return await onStage({}, async (stage) => {
    const site = new Site(size, stage, services);
    await populate(site);
    return work(site);
  });
}

/** An installation of one size, with its bot, and the owner's ways to use it. */
export class Site {
  readonly size: Size;
  readonly stage: Stage;
  readonly services: Services;
  texts = new Texts("installation");
  /** The process whose memory counts. */
  watched: Command;
  readonly #config: object;
  #serial = 0;

  constructor(size: Size, stage: Stage, services: Services) {
    this.size = size;
    this.stage = stage;
    this.services = services;
    this.#config = {
      ...services.config,
      agents: agentsOf(this),
      triggers: { deploys: { agent: "agent-1", from: [stage.discord.otherBot.id] } },
      limits: { messagesPerMinute: 100_000 },
      budget: { dailyUsd: false, dailyCalls: false },
    };
    const { providers } = JSON.parse(readFileSync(stage.project.path("data/pi/models.json"), "utf8"));
    stage.project.write("data/pi/models.json", JSON.stringify({ providers: { ...providers, ...services.providers } }));
  }

  pick<T>(small: T, large: T): T {
    return this.size === "small" ? small : large;
  }

  /** Prose of one length or the other. */
  prose(small: number, large: number): string {
    return this.texts.prose(this.pick(small, large));
  }

  newName(): string {
    return `new-${++this.#serial}`;
  }

  /** The channel with the longest conversation. */
  get veteran(): Channel {
    return this.stage.discord.channel("agent-0");
  }

  configure(more: object = {}): void {
    this.stage.configure({ ...this.#config, ...more });
  }

  async restart(more: object = {}): Promise<void> {
    this.configure(more);
    await this.stage.restart();
    this.watched = this.stage.bot as Command;
  }

  /** So that no case pays for what an earlier one put in the conversation. */
  async startAfresh(): Promise<void> {
    const after = this.stage.entry.messages.at(-1);
    await this.stage.discord.owner.run(this.stage.entry, "/roundtable new");
    await this.stage.waitForPost("A new conversation starts", { after });
  }

  /** One turn, from the message to the answer in Discord. Gives the last request of the agent. */
  async turn(text: string, options: SayOptions & { channel?: Channel; first?: ModelReply; until?: string } = {}) {
    const { stage } = this;
    const mark = `[${this.newName()}]`;
    const { channel = stage.entry, first, until = `Answered ${mark}` } = options;
    const requests: ModelRequest[] = [];
    stage.agent = (request) => {
      const report = /Found \d+ characters/.exec(request.text);
      if (report) return `Reported: ${report}`;
      // A compaction has no tools, and may take the message out of the turn's later requests.
      const isOurs = request.text.includes(mark) || (requests.length > 0 && request.toolResult !== undefined);
      if (!isOurs || request.tools.length === 0) return "Noted.";
      return requests.push(request) === 1 && first ? first : `Answered ${mark}`;
    };
    const question = stage.discord.owner.say(channel, `${text} ${mark}`, options);
    const answer = await stage.waitForPost(until, { channel, after: question });
    return { ms: answer.createdAt - question.createdAt, request: requests.at(-1), answer };
  }

  /** A turn in which the agent calls one tool. */
  async use(name: string, args: object, { text = "Please do it.", ...options }: Parameters<Site["turn"]>[1] = {}) {
    const { request, ...rest } = await this.turn(text, { ...options, first: { toolCalls: [{ name, args }] } });
    return { ...rest, result: request.toolResult };
  }
}
