import type { Command, CommandValues, Menu } from "../config/plugin.ts";
import { reaches, type Speaker } from "../lib/access.ts";
import { explain, Problem } from "../lib/problem.ts";
import { plain } from "../lib/text/fence.ts";
import { cut, nearest } from "../lib/text/words.ts";
import type { Conversation } from "./chat/conversations.ts";
import type { Core } from "./core.ts";
import type { Feature } from "./feature.ts";
import type { Button, Page } from "./outbox/outbox.ts";
import type { Form, Invocation } from "./surface-hooks.ts";
import { closedReason } from "./team/rules.ts";

export type CommandReply = Page & Pick<Menu, "picture">;

export type OpenForm = { id: string; title: string; label: string };

const RUN = "run";
const LONGEST_BUTTON_ID = 100;

/** Every feature's commands and buttons, for any surface. Nothing here throws: an error is an answer too. */
export class Commands {
  readonly all: Command<Invocation>[];
  readonly #core: Core<"chat" | "team">;
  readonly #features: Feature[];

  constructor(core: Core<"chat" | "team">, features: Feature[]) {
    this.all = features.flatMap((feature) => feature.commands ?? []);
    this.#core = core;
    this.#features = features;
  }

  run(name: string, values: CommandValues, invocation: Invocation): Promise<CommandReply> {
    return this.#answering(async () => {
      const command = this.#allowed(name, invocation.person);
      const host = invocation.conversation?.host;
      if (host && !(await this.#core.team.isOpenTo(invocation.person, host))) throw new Error(closedReason(host));
      for (const { name: option, required, choices } of command.options ?? []) {
        const value = values[option];
        if (required && !value) throw new Error(`/${name} needs ${option}.`);
        if (value && choices && !choices.includes(value)) throw new Error(`${option} is one of ${choices.join(", ")}.`);
      }
      return command.run(values, invocation);
    });
  }

  /** Runs a line such as `effort high`. Values go to the options in order, or by name as in `level:high`. */
  runLine(line: string, invocation: Invocation): Promise<CommandReply> {
    const words = line.trim().split(/\s+/);
    const command = this.all.find(({ name }) => name.split(" ").every((word, index) => words[index] === word));
    const options = command?.options?.map(({ name }) => name) ?? [];
    const values: CommandValues = {};
    for (const word of words.slice(command?.name.split(" ").length)) {
      const named = options.find((option) => word.startsWith(`${option}:`));
      const option = named ?? options.find((each) => values[each] === undefined) ?? options.at(-1);
      if (option) values[option] = named ? word.slice(named.length + 1) : `${values[option] ?? ""} ${word}`.trim();
    }
    return this.run(command?.name ?? line.trim(), values, invocation);
  }

  async suggest(name: string, option: string, typed: string, invocation: Invocation): Promise<string[]> {
    try {
      return (await this.#allowed(name, invocation.person).suggest?.(option, typed, invocation)) ?? [];
    } catch {
      // Running the command will give the reason.
      return [];
    }
  }

  /** Resolves to what only the person who pressed is told, which may be blank. */
  press(id: string, invocation: Invocation): Promise<CommandReply> {
    const [action = "", argument = ""] = id.split(/:(.*)/s);
    // A guest may answer a card of their own, and nothing else.
    const features = invocation.person.tier === "guest" ? [] : this.#features;
    if (action === RUN && features.length > 0) return this.runLine(argument, { ...invocation, fromMenu: true });
    const handler =
      features.map(({ buttons }) => buttons?.[action]).find(Boolean) ?? this.#core.cards.buttonsOf(action);
    return this.#answering(async () =>
      handler
        ? ((await handler(argument, invocation.person)) ?? "")
        : features.length > 0
          ? "That button no longer does anything."
          : "That button is not for guests.",
    );
  }

  /** The form that a command or a button opens for the owner, in place of running. */
  formFor(opener: { command: string; values: CommandValues } | { button: string }): OpenForm | undefined {
    const isButton = "button" in opener;
    const parts = isButton ? opener.button.split(":") : [];
    const form = this.#forms.find(({ name, command }) => (isButton ? name === parts[0] : command === opener.command));
    const subject = (isButton ? parts.at(-1) : Object.values(opener.values)[0])?.trim() ?? "";
    const words = form?.about(subject);
    return form && words && { id: `${form.name}:${subject}`, ...words };
  }

  submit(id: string, text: string, invocation: Invocation): Promise<CommandReply> {
    const [name, subject = ""] = id.split(":");
    return this.#answering(async () => {
      const form = this.#forms.find((each) => each.name === name);
      if (!form) return "That form no longer does anything.";
      this.#allowed(form.command, invocation.person);
      return form.submit(subject, text, invocation);
    });
  }

  get #forms(): Form[] {
    return this.#features.flatMap(({ forms = [] }) => forms);
  }

  #allowed(name: string, person: Speaker): Command<Invocation> {
    // Discord cannot run a group of commands bare. Elsewhere, that opens its menu.
    const command =
      this.all.find((each) => each.name === name) ?? this.all.find((each) => each.name === `${name} menu`);
    if (!command) {
      const names = this.all.map((each) => each.name);
      throw new Error(`There is no /${cut(name, 60)}. Nearest: /${nearest(name, names).slice(0, 4).join(", /")}.`);
    }
    const tier = command.tier ?? "owner";
    if (reaches(person.tier, tier)) return command;
    throw new Error(
      `You may not use /${name}: it is for ${tier === "owner" ? "the owner only" : "admins and the owner"}.`,
    );
  }

  async #answering(work: () => Promise<string | Menu>): Promise<CommandReply> {
    const { secrets, log } = this.#core;
    try {
      const answer = await work();
      if (typeof answer === "string") return { text: secrets.redact(answer) };
      return { text: secrets.redact(answer.text), buttons: buttonsFor(answer.choices), picture: answer.picture };
    } catch (error) {
      log.debug({ err: error }, "a command was refused");
      return { text: plain(secrets.redact(explain(error))) };
    }
  }
}

/** The conversation that a command was typed in. */
export function conversationOf({ conversation }: Invocation): Conversation & { host: string } {
  if (conversation?.host) return { ...conversation, host: conversation.host };
  throw new Problem("This is not an agent's channel.", "Use the command in the channel of an agent or a group.");
}

/** Whether a typed line is a command. A path such as /etc/hosts is a message. */
export function isCommandLine(text: string): boolean {
  return /^\/[\w-]+(\s|$)/.test(text);
}

/** Buttons that each run a command. */
export function buttonsFor(choices: Menu["choices"]): Button[] {
  const buttons = choices.map(({ label, line }) => ({ id: `${RUN}:${line}`, label: cut(label, 80) }));
  return buttons.filter(({ id }) => id.length <= LONGEST_BUTTON_ID);
}
