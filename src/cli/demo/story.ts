import type { Channel, Message } from "../../testing/index.ts";
import type { Printer } from "./printer.ts";
import { LINES } from "./script.ts";
import type { Stage } from "./stage.ts";

/** Plays the owner's part, and shows what the bot posts in return. */
export class Story {
  readonly #stage: Stage;
  readonly #printer: Printer;

  constructor(stage: Stage, printer: Printer) {
    this.#stage = stage;
    this.#printer = printer;
  }

  /** Stops where a card waits for the owner, and returns that. */
  async tellUpToCard(): Promise<Message> {
    const printer = this.#printer;
    await printer.narrate("This is the real bot, on a stand-in for Discord that runs on this machine.");
    await printer.narrate("The model is scripted: its words were written beforehand. No account or key is used.");
    await printer.chapter("The first start");
    await this.#stage.startBot();
    await this.#waitFor("roundtable", "Welcome");

    await printer.chapter("Create agents");
    await this.#say("roundtable", LINES.create, "are ready");

    await printer.chapter("Change an agent's model");
    await this.#say("roundtable", LINES.changeModel, "from its next turn");

    await printer.chapter("Research in the background");
    await this.#say("scout", LINES.research, "looking into it");
    await this.#waitFor("Rock pools", "Done. 1 search made, 1 page read");
    await this.#waitFor("Rock pools", "Spring tides");
    await this.#waitFor("scout", "Go at low water");

    await printer.chapter("A group round");
    await this.#say("roundtable", LINES.group, "are waiting");
    await this.#say("outing", LINES.round, "bring boots");

    await printer.chapter("A project");
    await this.#approve(await this.#say("roundtable", LINES.project, "Waiting for a go-ahead"));
    await this.#waitFor("Find low water", "Low water is");
    await this.#waitFor("Write the plan", "Accepted");
    await this.#waitFor("roundtable", "2 of 2 done");
    await this.#waitFor("roundtable", "done and checked");

    await printer.chapter("A held action");
    return this.#say("roundtable", LINES.tidy, "rm -r drafts");
  }

  async tell(): Promise<void> {
    const printer = this.#printer;
    const card = await this.tellUpToCard();

    await printer.chapter("A restart in the middle");
    await this.#stage.killBot();
    await printer.narrate("The bot is killed with SIGKILL while the card waits.");
    await this.#stage.startBot();
    await printer.narrate("It has started again.");

    await printer.chapter("The go-ahead");
    await this.#approve(card);
    await this.#waitFor("roundtable", "drafts are gone");
  }

  async #approve(card: Message): Promise<void> {
    const { owner } = this.#stage.discord;
    await this.#printer.narrate(`${owner.name} presses Approve.`);
    await owner.press(card, "Approve");
  }

  async #say(channel: string, line: string, expected: string): Promise<Message> {
    await this.#printer.show(this.#stage.discord.owner.say(await this.#channel(channel), line));
    return this.#waitFor(channel, expected);
  }

  /** Waits for a post, and shows what is new in its channel up to there. */
  async #waitFor(name: string, expected: string): Promise<Message> {
    const { messages } = await this.#channel(name);
    const find = (): Message | undefined => messages.find(({ content }) => content.includes(expected));
    const post = await this.#stage.until(`"${expected}" in #${name}`, find);
    const upToPost = messages.slice(0, messages.indexOf(post) + 1);
    // Discord's own notices, such as a thread's first, have no text.
    for (const message of upToPost.filter(({ content }) => content)) await this.#printer.show(message);
    return post;
  }

  #channel(name: string): Promise<Channel> {
    return this.#stage.until(`#${name}`, () => this.#stage.discord.channels.find((channel) => channel.name === name));
  }
}
