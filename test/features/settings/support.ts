import { existsSync, readFileSync } from "node:fs";
import type { Person } from "../../../src/testing/index.ts";
import { discreet, heardAfter, raise } from "../../support/holds.ts";
import { type Stage, type StageOptions, startStage } from "../../support/stage.ts";

export const set = (key: string, value?: unknown) => ({ name: "settings_update", args: { key, value } });

/** `${NAME}`, as a setting writes it. */
export const ref = (name: string) => `\${${name}}`;

export const open = (context, options: StageOptions = {}) => startStage(context, { agent: discreet, ...options });

export const starts = ({ bot }: Stage) => bot.logs.filter(({ msg }) => msg === "ready").length;

export function stored({ project }: Stage) {
  const path = project.path("data/settings.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
}

/** Approves a card, and gives what the agent then reads. */
export async function approve(stage: Stage, card, as: Person = stage.discord.owner): Promise<string> {
  return (await heardAfter(stage, () => as.press(card, "Approve"))).text;
}

/** Does something, and waits until the bot has restarted and said so. */
export async function untilInEffect(stage: Stage, act: () => unknown): Promise<void> {
  const after = stage.entry.messages.at(-1);
  await act();
  await stage.waitForPost("settings are in effect", { after });
  await stage.until("the bot to be ready", () => stage.bot.ready);
}

export function change(stage: Stage, ...calls: object[]): Promise<void> {
  return untilInEffect(stage, async () => approve(stage, await raise(stage, calls)));
}
