import type { Channel, Interaction } from "../../src/testing/index.ts";
import type { Stage } from "./stage.ts";

export function textOf({ replies }: Pick<Interaction, "replies">): string {
  return replies.map(({ content }) => content).join("\n");
}

/** The owner's side of a conversation, in the entry channel unless another is given. */
export function talk(stage: Stage, channel?: Channel) {
  const here = () => channel ?? stage.entry;
  const ended = () => stage.bot.logs.filter(({ msg }) => /^turn \w+$/.test(msg ?? "")).length;

  /** Does something, and waits for the turn that it starts to end. */
  async function during<Result>(action: () => Result | Promise<Result>): Promise<Result> {
    const before = ended();
    const result = await action();
    await stage.until("the turn to end", () => ended() > before);
    return result;
  }

  async function command(line: string, options: Record<string, string> = {}): Promise<string> {
    return textOf(await stage.discord.owner.run(here(), line, options));
  }

  /** Gives the last line of the reply, which is its footer. */
  async function say(text: string, expected: string | RegExp = "think:"): Promise<string | undefined> {
    const reply = await during(() => stage.ask(text, expected, { channel: here() }));
    return reply.content.split("\n").at(-1);
  }

  return { command, say, during, startAfresh: () => during(() => command("/roundtable new")) };
}
