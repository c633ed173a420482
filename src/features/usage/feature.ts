import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import type { ModelChooser } from "../../core/models/chooser.ts";
import type { Team } from "../../core/team/team.ts";
import type { Ledger } from "../../core/usage/ledger.ts";
import { usageReport } from "../../core/usage/report.ts";
import { explain, type Problem } from "../../lib/problem.ts";
import { fenced } from "../../lib/text/fence.ts";
import type { Models } from "../../pi/models.ts";

interface Parts {
  core: Core;
  team: Team;
  models: Models;
  chooser: ModelChooser;
  ledger: Ledger;
}

export function usageFeature({ core, team, models, chooser, ledger }: Parts): Feature {
  /** The budget's refusal, if it leaves no agent of that name or group a model to answer on. */
  async function refusalOfAll(name: string, conversation: string): Promise<Problem | undefined> {
    let refusal: Problem | undefined;
    for (const agent of await team.agentsOf(name)) {
      const prospects = await chooser.prospects(agent, conversation);
      const billed =
        prospects.length > 0 && prospects.every(({ model }) => models.isBilled(model.provider, model.price));
      refusal = await ledger.refusal({ agent: agent.name, billed });
      if (!refusal) break;
    }
    return refusal;
  }

  return {
    name: "usage",
    commands: [
      {
        name: "roundtable usage",
        description: "Show tokens, cache hits and cost by day, agent and purpose",
        tier: "admin",
        run: async () => fenced(await usageReport(core.store, core.calendar, core.clock())),
      },
    ],
    /** The ledger checks every call. This check only keeps a message that cannot be answered out of the transcript. */
    async consider({ plan, conversation, inputs }) {
      const name = plan.agent ?? conversation.host;
      if (!name || inputs[0].approves) return undefined;
      const refusal = await refusalOfAll(name, conversation.id);
      if (refusal) plan.halt = { reason: `⚠️ ${explain(refusal)}`, shown: true };
      return undefined;
    },
  };
}
