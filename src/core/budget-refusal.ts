import type { Problem } from "../lib/problem.ts";
import type { Core } from "./core.ts";
import type { Turn } from "./records/turn.ts";

/** The budget's refusal, if it leaves no agent that could take the turn a model to answer on. */
export async function budgetRefusal(
  { team, chooser, models, ledger }: Core<"team" | "models">,
  { plan, conversation, author }: Turn,
): Promise<Problem | undefined> {
  const name = plan.agent ?? conversation.host;
  let refusal: Problem | undefined;
  for (const agent of name ? await team.agentsOf(name) : []) {
    const prospects = await chooser.prospects(agent, conversation.id);
    const billed = prospects.length > 0 && prospects.every(({ model }) => models.isBilled(model.provider, model.price));
    refusal = await ledger.refusal({ agent: agent.name, billed, tier: author?.tier });
    if (!refusal) break;
  }
  return refusal;
}
