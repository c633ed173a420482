import { z } from "zod";
import type { Core } from "../../core/core.ts";
import { originsOf } from "../../core/origins.ts";
import { stopBy } from "../../core/stops.ts";
import { type TurnTool, turnTool } from "../../core/tool.ts";
import { countWork, unfinishedWork, type Work } from "../../core/work.ts";
import { count } from "../../lib/text/words.ts";

/** Its result only counts, since the work may have been in places that are closed to the reader. */
export function stopTool(core: Core<"chat" | "turns" | "team">): TurnTool {
  return turnTool({
    name: "agent_stop",
    description: "End a teammate's work.",
    parameters: z.object({ name: z.string() }),
    aliases: { agent: "name" },
    tier: "admin",
    seldom: true,
    consequential: true,
    effects: { irreversible: "The stopping of another agent's work" },
    step: ({ name }) => ["Stopping", name],
    async run(args, { turn, agent, person, signal }) {
      const { name } = await core.team.agent(args.name, person);
      if (name === agent) throw new Error("That is you. To stop, end your turn.");
      const stopper = { conversation: turn.conversation.id, agent, turn: turn.id };
      const work = await unfinishedWork(core);
      const ended = new Map<string, Work>();
      let paused = 0;
      // Not in the call's commit, which locks this conversation first: two agents that stop each other would deadlock.
      for (const place of placesOf(name, work)) {
        signal.throwIfAborted();
        const stop = { ...stopBy(person, place), by: `${agent}, for ${person.name}`, background: true };
        const { own, onward, more } = await core.stops.stop({ ...stop, agent: name, stopper });
        for (const each of [...own, ...onward]) ended.set(each.id, each);
        if (more.length > 0 && (await core.conversations.scopeOf(place)).unattended) paused++;
      }
      const [own = [], onward = []] = [true, false].map((isOwn) =>
        [...ended.values()].filter((each) => (each.agent === name) === isOwn),
      );
      const isLeft = (each: Work): boolean => each.kind === "input" && each.input.kind === "message";
      const messages = work.filter((each) => each.agent === name && isLeft(each)).length;
      return [
        ended.size + paused === 0 && `Nothing of ${name}'s was running.`,
        own.length > 0 && `Ended ${name}'s work: ${countWork(own)}.`,
        onward.length > 0 && `Ended what ${name} had handed on: ${countWork(onward)}.`,
        paused > 0 && `Paused ${count(paused, "task")}.`,
        messages > 0 && `It will still answer ${count(messages, "waiting message")} from people.`,
      ]
        .filter(Boolean)
        .join(" ");
    },
  });
}

/** The conversations in which an agent has work, or from which it has handed some on. */
function placesOf(name: string, work: Work[]): Set<string> {
  const all = work.flatMap(({ conversation, agent, context }) => [
    { conversation: conversation.id, agent },
    ...originsOf(context),
  ]);
  return new Set(all.filter(({ agent }) => agent === name).map(({ conversation }) => conversation));
}
