import type { Command, CommandOption, CommandValues, Menu } from "../../config/plugin.ts";
import type { Core } from "../../core/core.ts";
import { chosenJudge, judgeInForce } from "../../core/judge/model.ts";
import { isComplete, type Overrides, type Route, type RouteSetting, TASK_SIZES } from "../../core/models/routes.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import { LEVELS, type Level } from "../../lib/levels.ts";
import { Problem } from "../../lib/problem.ts";
import { matching } from "../../lib/text/words.ts";
import { menuCommand, overview } from "./menu.ts";

const DEFAULT = "default";
const SOURCES = { chat: "set in chat", config: "from the config" };
const HOW_TO_SET_UP = "Give /automodel setup a simple and a complex model (standard is optional); type to search.";

const modelOption: CommandOption = { name: "model", description: "Type to search; default follows the config" };
const thinkingOption: CommandOption = {
  name: "thinking",
  description: "Its level; auto for none",
  choices: ["auto", ...LEVELS],
};

function levelOf(word: string | undefined, before: Level | undefined): Level | undefined {
  return word === undefined ? before : LEVELS.find((level) => level === word);
}

export function routingCommands(core: Core<"models">): Command<Invocation>[] {
  const { models, tuner, routes } = core;
  const judge = chosenJudge(core.store);
  const suggest = async (_: string, typed: string): Promise<string[]> =>
    matching(typed, [DEFAULT, ...(await tuner.choices())]);

  async function status({ explain = false } = {}): Promise<string> {
    const routing = await routes.current();
    const chosen = await judge.get();
    const classifier = await judgeInForce(core.config, core.store);
    const line = ({ size, model, thinking, source }: Route): string =>
      `- ${size}: ${model}, level ${thinking ?? "auto"} (${SOURCES[source]})${models.usable(model) ? "" : ", which cannot run"}`;
    return [
      `Model tiers are ${routing.on ? "on" : "off"} (${SOURCES[routing.switchedBy]}).`,
      ...routing.routes.map(line),
      `- classifier: ${classifier.model}, level ${classifier.thinking ?? "lowest"} (${SOURCES[chosen ? "chat" : "config"]})`,
      ...(explain || !isComplete(routing.routes) ? [HOW_TO_SET_UP] : []),
    ].join("\n");
  }

  /** A change that was picked in the menu leads back to it. */
  async function changed({ fromMenu }: Invocation): Promise<string | Menu> {
    return fromMenu ? overview(core, await status()) : status();
  }

  /** What a tier is to be: what is not given stays as it is. Undefined hands it back to the config. */
  async function changedRoute(size: string, { model, thinking }: CommandValues): Promise<RouteSetting | undefined> {
    if (model === DEFAULT) return undefined;
    const picked = model ? tuner.pick(await tuner.choices(), model) : undefined;
    const before = (await routes.current()).routes.find((route) => route.size === size);
    const wanted = picked?.ref ?? before?.model;
    if (!wanted) throw new Problem(`The ${size} tier has no model yet.`, "Give one with the model option.");
    return { model: wanted, thinking: picked?.level ?? levelOf(thinking, before?.thinking) };
  }

  async function switchTo(on: boolean, invocation: Invocation): Promise<string | Menu> {
    const routing = await routes.current();
    if (on && !isComplete(routing.routes)) throw new Problem("The tiers are not set up.", HOW_TO_SET_UP);
    await routes.change({ on });
    return changed(invocation);
  }

  return [
    menuCommand(core, status),
    {
      name: "automodel status",
      description: "Show the model tiers and where each value comes from",
      run: () => status(),
    },
    {
      name: "automodel on",
      description: "Route new conversations by the size of their task",
      run: (_, invocation) => switchTo(true, invocation),
    },
    {
      name: "automodel off",
      description: "Run conversations on the default model",
      run: (_, invocation) => switchTo(false, invocation),
    },
    {
      name: "automodel setup",
      description: "Choose the model of each tier",
      options: TASK_SIZES.map((name) => ({ name, description: `The model for ${name} tasks` })),
      suggest,
      async run(values) {
        const given = TASK_SIZES.filter((size) => values[size]);
        if (given.length === 0) return status({ explain: true });
        const tiers: Overrides["tiers"] = {};
        for (const size of given) tiers[size] = await changedRoute(size, { model: values[size] });
        await routes.change({ tiers, on: true });
        return status();
      },
    },
    {
      name: "automodel tier",
      description: "Change one tier",
      options: [
        { name: "tier", description: "Which", required: true, choices: TASK_SIZES },
        modelOption,
        thinkingOption,
      ],
      suggest,
      async run({ tier: size = "", model, thinking }, invocation) {
        if (model || thinking) {
          await routes.change({ tiers: { [size]: await changedRoute(size, { model, thinking }) } });
        }
        return changed(invocation);
      },
    },
    {
      name: "automodel classifier",
      description: "Change the judge, which also classes tasks",
      options: [modelOption, thinkingOption],
      suggest: async (_, typed) => matching(typed, [DEFAULT, ...(await models.judges())]),
      async run({ model, thinking }, invocation) {
        const before = await judgeInForce(core.config, core.store);
        if (model === DEFAULT) await judge.set(null);
        else if (model || thinking) {
          const picked = model ? tuner.pick(await models.judges(), model) : undefined;
          await judge.set({
            model: picked?.ref ?? before.model,
            thinking: picked?.level ?? levelOf(thinking, model ? undefined : before.thinking),
          });
        }
        return changed(invocation);
      },
    },
  ];
}
