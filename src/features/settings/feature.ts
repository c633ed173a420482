import { z } from "zod";
import { SETTINGS_FILE } from "../../config/names.ts";
import type { Config } from "../../config/schema.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { pendingIn, SETTING } from "../../core/settings/pending.ts";
import { isSecretName, SECRET } from "../../core/settings/secret-names.ts";
import { isUnattended, turnTool } from "../../core/tool.ts";
import type { Check } from "../../lib/check.ts";

export async function* checks(config: Config): AsyncGenerator<Check> {
  yield* (await import("./listing.ts")).checksOf(config);
}

/** Changes settings and takes secrets, by chat. The checks are in core/settings, and load on first use. */
export default function settings(
  core: Core<"chat" | "turns" | "models">,
): Feature<"tools" | "chat" | "end" | "process"> {
  const { config, store, revisions, restart, log } = core;
  const tool = () => import("./tool.ts");
  const secrets = () => import("./secrets.ts");

  const update = turnTool({
    name: "settings_update",
    description:
      "Change one of the bot's settings after the owner's go-ahead: budget, limits, timeZone, access, sandbox.domains, " +
      "mcp.<name>, repositories.<name>, knowledge.<name>, triggers.<name> and more. Without value, it shows what the " +
      "key has and takes. A value replaces the whole key, a list too. Never ask for or write a password or an API key: " +
      `write \${NAME} in its place, and the owner gets a form for it.`,
    parameters: z.object({
      key: z.string().describe("Such as budget.dailyUsd"),
      value: z.unknown().optional().describe("Any JSON. null puts the default back"),
    }),
    ownerOnly: true,
    seldom: true,
    propose: async (args, call) => (await tool()).propose(core, args, call),
    run: async (args, call) => (await tool()).run(core, args, call),
  });

  async function reverse(turn: number): Promise<string[]> {
    if ((await revisions.of(turn, SETTING)).length === 0) return [];
    return (await import("./undo.ts")).undoSettings(core, turn);
  }

  return {
    name: "settings",
    tools: (attempt) => (isUnattended(attempt) ? [] : [update]),
    commands: [
      {
        name: "roundtable settings",
        description: "List the settings, and where each value comes from",
        run: async () => (await import("./listing.ts")).listing(config),
      },
      {
        name: "roundtable budget",
        description: "Set the day's budget, also when it is spent",
        options: [
          { name: "limit", description: "In dollars or calls, such as 40", required: true },
          { name: "cap", description: "dailyUsd unless given; or dailyCalls, guestDailyUsd or projectUsd" },
        ],
        run: async ({ limit = "", cap = "dailyUsd" }, invocation) =>
          (await import("./budget.ts")).setBudget(core, limit, cap, invocation),
      },
      {
        name: "roundtable secret",
        description: "Store a key or a password through a form, for settings to refer to",
        options: [{ name: "name", description: "Its name, such as GITHUB_TOKEN. Not its value", required: true }],
        run: async ({ name = "" }) => (await secrets()).withoutForm(name.trim()),
      },
    ],
    forms: [
      {
        name: SECRET,
        command: "roundtable secret",
        about: (name) =>
          isSecretName(name)
            ? { title: `Secret ${name}`, label: "Its value, which no model or chat will see" }
            : undefined,
        submit: async (name, text, invocation) => (await secrets()).submit(core, name, text, invocation),
      },
    ],
    cards: [{ name: SECRET, answer: async (card, value, by) => (await secrets()).answer(core, card, value, by) }],
    undone: ({ id }) => reverse(id),
    redone: reverse,
    async start() {
      if (Object.keys(config.layers.settings).length === 0) return;
      for await (const { warns, name, detail } of checks(config))
        if (warns) log.warn(`${SETTINGS_FILE}: ${name}: ${detail}`);
    },
    async tick() {
      const pending = restart && (await pendingIn(store).get());
      if (pending) await (await import("./take-up.ts")).takeUp(core, pending);
    },
  };
}
