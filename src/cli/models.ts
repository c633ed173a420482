import { loadConfig } from "../config/load.ts";
import { Problem } from "../lib/problem.ts";
import { columns } from "../lib/text/words.ts";

export async function models({ refresh = false }: { refresh?: boolean }): Promise<void> {
  const config = await loadConfig(process.cwd());
  const { Models } = await import("../pi/models.ts");
  const { loginSources } = await import("../pi/logins.ts");
  const catalogue = await Models.open(config.agentDir, { readOnly: !refresh, config });
  if (refresh) {
    const troubles = await catalogue.refreshCatalogue();
    console.error(
      troubles.length > 0
        ? `The catalogue was not fully updated:\n${troubles.join("\n")}`
        : "The catalogue is up to date.",
    );
  }
  if (catalogue.fileError) throw catalogue.fileError;

  const usable = await catalogue.list(config.enabledModels);
  const rows = [["model", "levels", "$ per million in / out", "login"]];
  for (const [provider, ofProvider] of Map.groupBy(usable, (model) => model.provider)) {
    const [login = ""] = await loginSources(catalogue, provider);
    for (const { ref, levels, price } of ofProvider)
      rows.push([ref, levels.join(" "), `$${price.input} / $${price.output}`, login]);
  }
  await catalogue.close();
  if (usable.length === 0) {
    const cause = config.enabledModels ? "no model within enabledModels has a login." : "no model has a login.";
    throw new Problem(cause, "Put a provider's key in .env, or run roundtable login.");
  }
  console.log(columns(rows));
}
