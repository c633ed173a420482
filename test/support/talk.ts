import type { Channel, Interaction, Message } from "../../src/testing/index.ts";
import type { Stage } from "./stage.ts";

export function textOf({ replies }: Pick<Interaction, "replies">): string {
  return replies.map(({ content }) => content).join("\n");
}

/** Reads a last line such as `-# main · think:low · fast`. Tests compare its parts, so only this knows its form. */
function footerOf({ content }: Message) {
  const [, model, think, fast, fallback] = /\n-# (\S+) · think:(\S+)( · fast)?( · fallback)?$/.exec(content) ?? [];
  return model && { model, think, ...(fast && { fast: true }), ...(fallback && { fallback: true }) };
}

/** The owner's side of a conversation, in the entry channel unless another is given. */
export function talk(stage: Stage, channel?: Channel) {
  const here = () => channel ?? stage.entry;

  /** Does something, and waits for the turn that it starts to end. */
  async function during<Result>(action: () => Result | Promise<Result>): Promise<Result> {
    const result = await action();
    await stage.idle();
    return result;
  }

  async function command(line: string, options: Record<string, string> = {}): Promise<string> {
    return textOf(await stage.discord.owner.run(here(), line, options));
  }

  /** Gives what the reply's footer tells. */
  async function say(text: string, expected: string | RegExp = "think:") {
    const reply = await during(() => stage.ask(text, expected, { channel: here() }));
    return footerOf(reply);
  }

  return { command, say, during, startAfresh: () => during(() => command("/roundtable new")) };
}
