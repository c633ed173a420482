import type { Command } from "../../config/plugin.ts";
import type { Core } from "../../core/core.ts";
import type { Job } from "../../core/jobs/job.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import { code } from "../../lib/text/fence.ts";
import { inShort } from "../../lib/time.ts";

const HOW_TO_STOP = "/roundtable stop ends those of the conversation that it is typed in.";

export function jobsCommand({ jobs, clock }: Core<"turns">): Command<Invocation> {
  const describe = ({ id, kind, title, agent, state, at }: Job): string =>
    `- ${kind} ${id.slice(0, 8)} for ${agent}, ${state} for ${inShort(clock() - at)}: ${code(title)}`;
  return {
    name: "roundtable jobs",
    description: "List the background commands and research",
    tier: "member",
    async run(_, { person, conversation }) {
      // A title may be as private as the place where it was asked for.
      const shown = (await jobs.unfinished()).filter(
        (job) => job.person.id === person.id || [job.conversation, job.thread].includes(conversation?.id ?? ""),
      );
      if (shown.length === 0) return "No job is running here, and none of yours anywhere else.";
      return [...shown.map(describe), HOW_TO_STOP].join("\n");
    },
  };
}
