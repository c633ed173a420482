import { z } from "zod";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { turnTool } from "../../core/tool.ts";
import { lazy } from "../../lib/async.ts";
import { cut, matching } from "../../lib/text/words.ts";
import type { ModelInfo } from "../../pi/models.ts";

const MOST_MODELS = 40;

/** What an agent may look up about the bot itself. */
export default function help({ config, models }: Core<"models">): Feature<"tools"> {
  const docs = lazy(async () => (await import("./manual.ts")).readManual());
  const manual = turnTool({
    name: "manual",
    description: "Search this bot's manual for its settings, commands and limits.",
    parameters: z.object({ topic: z.string().optional() }),
    tier: "member",
    readOnly: true,
    step: () => ["Reading the manual"],
    run: async ({ topic = "" }, { room }) => (await docs()).lookUp(cut(topic, 300), room),
  });

  const modelList = turnTool({
    name: "model_list",
    description: "List the usable models, cheapest first, with prices and levels.",
    parameters: z.object({ query: z.string().optional() }),
    tier: "member",
    readOnly: true,
    async run({ query = "" }) {
      const all = (await models.list(config.enabledModels)).toSorted((a, b) => costOf(a) - costOf(b));
      const named = all.filter(({ ref }) => matching(query, [ref]).length > 0);
      const found = named.length > 0 ? named : all;
      const left = found.length - MOST_MODELS;
      return [
        named.length === 0 && query && "No id holds those words, so here are all.",
        "Prices are US dollars per million tokens; 0 is free, or not known.",
        ...found.slice(0, MOST_MODELS).map((model) => describe(model, model.ref === config.model)),
        left > 0 && `And ${left} dearer ones. Give part of an id as the query.`,
      ]
        .filter(Boolean)
        .join("\n");
    },
  });

  return { name: "help", tools: [manual, modelList] };
}

function costOf({ price }: ModelInfo): number {
  return price.input + price.output;
}

function describe({ ref, price, contextWindow, levels }: ModelInfo, isDefault: boolean): string {
  const [input, output] = [price.input, price.output].map((usd) => Number(usd.toFixed(4)));
  return `${ref}${isDefault ? " (default)" : ""}: in $${input}, out $${output}; window ${contextWindow}; levels ${levels.join(" ")}`;
}
