import type { Config } from "../../config/schema.ts";
import type { Store } from "../../store/store.ts";
import { judgeInForce } from "../judge/model.ts";
import { storedAgents } from "../team/team.ts";
import type { Chosen } from "./checks.ts";
import { storedRouting } from "./routes.ts";

/** The models in use. What is stored outranks the config; before the first start there is no store. */
export async function readChosen(config: Config, store: Store | undefined): Promise<Chosen> {
  const stored = store ? await storedAgents(store) : [];
  const yetToBeMade = config.agents.filter(({ name }) => !stored.some((agent) => agent.name === name));
  const { on, routes } = await storedRouting(config, store);
  return {
    agents: [...stored, ...yetToBeMade],
    judge: (await judgeInForce(config, store)).model,
    routes: on ? routes : [],
  };
}
