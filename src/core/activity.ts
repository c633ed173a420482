import type { Conversation } from "./chat/conversations.ts";
import type { Core } from "./core.ts";

/** What goes on at one moment. */
export interface Activity {
  /** By the name of an agent or group. One that is idle has no state. */
  states: Map<string, string>;
  queues: Map<string, number>;
}

export async function activityIn(
  { turns, inbox, cards }: Core<"chat" | "turns">,
  conversations: Conversation[],
): Promise<Activity> {
  const hosts = new Map(conversations.map(({ id, host }) => [id, host]));
  const states = new Map<string, string>();
  for (const { conversation, agent } of await cards.openIn()) {
    if (agent && hosts.has(conversation)) states.set(agent, "waiting for an answer");
  }
  for (const { conversation, plan } of await turns.running()) {
    const host = hosts.get(conversation);
    if (host) states.set(plan?.agent ?? host, "busy");
  }
  const queues = new Map<string, number>();
  for (const [conversation, rows] of await inbox.backlog()) {
    const host = hosts.get(conversation);
    if (host) queues.set(host, (queues.get(host) ?? 0) + rows);
  }
  return { states, queues };
}
