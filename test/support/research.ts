import type { TestContext } from "vitest";
import { obedient } from "./orders.ts";
import { type StageOptions, startStage } from "./stage.ts";
import { AGENTS } from "./team.ts";
import { startWeb } from "./web.ts";

/** A bot whose searches go to a loopback server, and whose agents say "Relayed." to a report. Alice is a member. */
export async function startResearch(context: TestContext, options: StageOptions & { allowPages?: boolean } = {}) {
  const web = await startWeb();
  context.onTestFinished(() => web.close());
  const stage = await startStage(context, {
    agent: obedient(() => "Relayed."),
    ...options,
    config: ({ alice }) => ({
      agents: AGENTS,
      access: { members: { users: [alice.id] } },
      delegation: { thinking: "high" },
      web: { searxngUrl: web.origin, allowRanges: options.allowPages === false ? [] : web.allowRanges },
    }),
  });
  return { stage, web };
}
