import type { Command, Menu } from "../../config/plugin.ts";
import type { Core } from "../../core/core.ts";
import { judgeInForce } from "../../core/judge/model.ts";
import { TASK_SIZES } from "../../core/models/routes.ts";
import type { Invocation } from "../../core/surface-hooks.ts";

const CLASSIFIER = "classifier";
const PARTS = [...TASK_SIZES, CLASSIFIER];
const SETTINGS = ["model", "level"];
/** A message has room for 25 buttons, and three are for finding one's way. */
const PER_PAGE = 22;
const BACK = { label: "Back", line: "automodel menu" };

/** The menu's first page, under the tiers' status. */
export async function overview({ routes }: Core<"models">, status: string): Promise<Menu> {
  const pickers = PARTS.flatMap((part) =>
    SETTINGS.map((setting) => ({ label: `${part}: ${setting}`, line: `automodel menu ${part} ${setting}` })),
  );
  const state = (await routes.current()).on ? "off" : "on";
  return { text: status, choices: [...pickers, { label: `Turn ${state}`, line: `automodel ${state}` }] };
}

/** The tiers, with a picker for each model and level. A pick runs the command that one could have typed. */
export function menuCommand(core: Core<"models">, status: () => Promise<string>): Command<Invocation> {
  const { config, store, models, tuner, routes } = core;
  const change = (part: string): string => (part === CLASSIFIER ? "automodel classifier" : `automodel tier ${part}`);

  async function modelPicker(part: string, page: number): Promise<Menu> {
    const all = part === CLASSIFIER ? await models.judges() : await tuner.choices();
    const pages = Math.max(1, Math.ceil(all.length / PER_PAGE));
    const index = (page - 1) % pages;
    const offered = ["default", ...all.slice(index * PER_PAGE, (index + 1) * PER_PAGE)];
    const more = pages > 1 ? [{ label: "More", line: `automodel menu ${part} model ${index + 2}` }] : [];
    const search = pages > 1 ? ` This is page ${index + 1} of ${pages}; /${change(part)} can search.` : "";
    return {
      text: `Choose the model for ${part}.${search}`,
      choices: [...offered.map((ref) => ({ label: ref, line: `${change(part)} ${ref}` })), ...more, BACK],
    };
  }

  async function levelPicker(part: string): Promise<Menu> {
    const tier = (await routes.current()).routes.find(({ size }) => size === part);
    const ref = part === CLASSIFIER ? (await judgeInForce(config, store)).model : tier?.model;
    if (!ref) return modelPicker(part, 1);
    const levels = ["auto", ...(models.find(ref)?.levels ?? [])];
    return {
      text: `Choose the level for ${part}, on ${ref}.`,
      choices: [...levels.map((level) => ({ label: level, line: `${change(part)} thinking:${level}` })), BACK],
    };
  }

  return {
    name: "automodel menu",
    description: "Show the tiers, with a picker for each model and level",
    options: [
      { name: "tier", description: "Go straight to its picker", choices: PARTS },
      { name: "setting", description: "Which picker", choices: SETTINGS },
      { name: "page", description: "Of a long list of models" },
    ],
    async run({ tier, setting, page = "" }) {
      if (!tier) return overview(core, await status());
      return setting === "level"
        ? levelPicker(tier)
        : modelPicker(tier, /^[1-9]\d{0,3}$/.test(page) ? Number(page) : 1);
    },
  };
}
