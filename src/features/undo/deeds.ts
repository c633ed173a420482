// A turn's tool calls, in words. Only names and counts are used, so nothing private can show.
import { isBuiltIn } from "../../config/check-plugins.ts";
import type { Step } from "../../core/records/turn.ts";
import type { StoredTurn } from "../../core/records/turns.ts";
import { code } from "../../lib/text/fence.ts";
import { count } from "../../lib/text/words.ts";

const MOST_NAMED = 5;

/** The verb and the noun for each call that went well. Files are named from their versions instead. */
const DEEDS: Record<string, [verb: string, noun: string] | null> = {
  web_search: ["made", "web search"],
  history_search: ["made", "history search"],
  memory_search: ["made", "memory search"],
  web_read: ["read", "page"],
  read: ["read", "file"],
  send_file: ["sent", "file"],
  chart: ["drew", "chart"],
  image_generate: ["made", "picture"],
  memory_add: ["remembered", "thing"],
  memory_remove: ["forgot", "thing"],
  bash: null,
  write: null,
  edit: null,
  think: null,
  ask_user: null,
};

/** Calls whose effect is out of the bot's hands, besides all of MCP's and plugins'. */
const LASTING: Record<string, string> = {
  message_agent: "A message to another agent. What that agent did can be undone in its own channel",
  notify_owner: "A message to the owner",
  send_file: "A file that was posted",
};

export function deedsOf(steps: Step[]): string[] {
  const made = steps.filter(({ result }) => result !== "held");
  const commands = made.filter(({ name }) => name === "bash");
  const failedCommands = commands.filter(({ result }) => result === "failed").length;
  const others = Map.groupBy(
    made.filter(({ name }) => name !== "bash"),
    ({ name, result }) => (result === "failed" ? "" : name),
  );
  const failed = [...new Set(others.get("")?.map(({ name }) => name))];
  const unknown = [...others.keys()].filter((name) => name && !Object.hasOwn(DEEDS, name));
  const counted = Object.entries(DEEDS).flatMap(([name, deed]) => {
    const times = others.get(name)?.length;
    return deed && times ? `${deed[0]} ${count(times, deed[1])}` : [];
  });
  return [
    commands.length > 0 &&
      `ran ${count(commands.length, "command")}${failedCommands ? ` (${failedCommands} failed)` : ""}`,
    ...counted,
    unknown.length > 0 && `used ${listOf(unknown)}`,
    failed.length > 0 && `${listOf(failed)} failed`,
  ].filter((deed) => deed !== false);
}

export function handOffsIn(steps: Step[]): number {
  return steps.filter(({ name, result }) => name === "message_agent" && result === "ran").length;
}

export function lastingStepsOf({ trace }: StoredTurn): string[] {
  return (trace?.tools ?? []).flatMap(({ name, result, words, lasting }) => {
    if (lasting) return `Whatever this did outside the workspace: ${words ?? code(name)}`;
    if (result !== "ran") return [];
    return Object.hasOwn(LASTING, name) ? (LASTING[name] ?? []) : isBuiltIn(name) ? [] : `The call to ${code(name)}`;
  });
}

function listOf(names: string[]): string {
  const shown = names.slice(0, MOST_NAMED).map((name) => code(name.slice(0, 64)));
  return shown.join(", ") + (names.length > MOST_NAMED ? " and others" : "");
}
