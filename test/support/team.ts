import type { Channel, ModelRequest } from "../../src/testing/index.ts";
import { order } from "./orders.ts";
import type { Stage } from "./stage.ts";

/** Each has a model of its own, by which a script can tell who is asked. The coordinator's is "main". */
export const AGENTS = [
  { name: "researcher", displayName: "Fact Finder", prompt: "You find sources.", model: "scripted/second" },
  { name: "editor", displayName: "Editor", prompt: "You edit.", model: "scripted/third", thinking: "high" },
];

/** Has an `obedient` agent call a tool, and gives the post with the result. */
export async function use(stage: Stage, name: string, args: object, where?: Parameters<Stage["ask"]>[2]) {
  return (await stage.ask(order({ name, args }), /^Result: /, where)).content;
}

/** Waits for the bot to make a channel or thread. */
export function channelNamed(stage: Stage, name: string): Promise<Channel> {
  return stage.until(`#${name}`, () => stage.discord.channels.find((channel) => channel.name === name));
}

export function postsWith(stage: Stage, text: string, channel = stage.entry) {
  return stage.posts(channel).filter(({ content }) => content.includes(text));
}

/** Everything that a request showed the model. */
export function seenIn(request: ModelRequest | undefined): string {
  return JSON.stringify(request?.body.messages);
}
