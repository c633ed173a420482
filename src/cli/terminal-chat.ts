import { setTimeout as sleep } from "node:timers/promises";
import { type App, buildApp } from "../app.ts";
import type { Base } from "../base.ts";
import { COORDINATOR } from "../config/names.ts";
import type { Conversation } from "../core/chat/conversations.ts";
import { isCommandLine } from "../core/commands.ts";
import { accept } from "../core/inbox/intake.ts";
import type { RunSettings } from "../core/models/chooser.ts";
import type { Page } from "../core/outbox/outbox.ts";
import type { Invocation } from "../core/surface-hooks.ts";
import { archivedReason } from "../core/team/rules.ts";
import type { Speaker } from "../lib/access.ts";
import { explain } from "../lib/problem.ts";
import { columns } from "../lib/text/words.ts";
import { Screen } from "../surfaces/terminal/screen.ts";
import { TerminalSurface } from "../surfaces/terminal/surface.ts";
import { localOwner } from "./local-owner.ts";

interface Options extends RunSettings {
  print(text: string): void;
  /** Whether a person is there to answer cards. */
  attended: boolean;
}

/** The same team as in Discord, with conversations of its own, driven a line at a time. */
export class TerminalChat {
  readonly app: App;
  readonly screen: Screen;
  readonly #person: Speaker;
  #conversation: Conversation;

  private constructor(app: App, screen: Screen, person: Speaker, conversation: Conversation) {
    this.app = app;
    this.screen = screen;
    this.#person = person;
    this.#conversation = conversation;
    screen.current = conversation.id;
  }

  static async open(base: Base, { print, attended, ...settings }: Options): Promise<TerminalChat> {
    const { backend, clock } = base;
    const app = await buildApp(base, new TerminalSurface(backend.store, attended), settings);
    const person = await localOwner(base);
    const screen = new Screen(print, clock, async (name) => (await app.core.team.agent(name)).displayName);
    return new TerminalChat(app, screen, person, await app.core.conversations.home(COORDINATOR));
  }

  /** The agent or group that is being talked to. */
  get partner(): string {
    return this.#conversation.host ?? "";
  }

  /** `id` says when the line was written, which may be earlier than when it is entered. */
  async enter(line: string, id = this.screen.nextId()): Promise<void> {
    const { core } = this.app;
    const text = line.trim();
    if (!text) return;
    if (!isCommandLine(text)) {
      await accept(core, this.#conversation.id, this.#person, { text, message: id, at: core.clock() });
      return;
    }
    const answer = await this.#command(text.slice(1)).catch((error: unknown): Page => ({ text: explain(error) }));
    if (answer.text) this.screen.show(answer);
  }

  async quiet(options?: { background: boolean }): Promise<void> {
    while (!(await this.app.service.isQuiet(options))) await sleep(15);
  }

  async #command(line: string): Promise<Page> {
    const { commands } = this.app;
    const invocation: Invocation = { person: this.#person, conversation: this.#conversation, channel: "" };
    const [word = "", ...rest] = line.split(/\s+/);
    if (word === "help") return { text: this.#help() };
    if (word === "talk") return { text: await this.#talkTo(rest.join(" ")) };
    if (!/^\d+$/.test(word)) return commands.runLine(line, invocation);
    const button = this.screen.buttons[Number(word) - 1];
    return button ? commands.press(button.id, invocation) : { text: `No button has the number ${word}.` };
  }

  async #talkTo(written: string): Promise<string> {
    const { core } = this.app;
    const { team } = core;
    if (!written) {
      const names = (await team.everyone()).filter(({ archived }) => !archived).map(({ name }) => name);
      return `Type /talk and one of: ${names.join(", ")}.`;
    }
    const { name, archived } = await team.lookUp(written);
    if (archived) return archivedReason(name);
    this.#conversation = await core.conversations.home(name);
    this.screen.current = this.#conversation.id;
    return `Now talking to ${name}.`;
  }

  #help(): string {
    const commands = this.app.commands.all.toSorted((a, b) => a.name.localeCompare(b.name));
    const shared = commands.map(({ name, options = [], description }) => [
      [`/${name}`, ...options.map((option) => `[${option.name}]`)].join(" "),
      description,
    ]);
    const own = [
      ["/talk [name]", "Switch to an agent or a group"],
      ["/1, /2, ...", "Press a button"],
      ["/quit", "Leave"],
    ];
    return columns([...own, ...shared]);
  }
}
