// A turn's tool calls, in words. Only names and counts are used, so nothing private can show.
import { isBuiltIn } from "../../config/check-plugins.ts";
import type { Step } from "../../core/records/turn.ts";
import type { StoredTurn } from "../../core/records/turns.ts";
import { code } from "../../lib/text/fence.ts";
import { count } from "../../lib/text/words.ts";

const MOST_NAMED = 5;

/** The verb and the noun for each call that went well. Files are named from their versions instead. */
const WORDING: Record<string, [verb: string, noun: string] | null> = {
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

export function describeSteps(steps: Step[]): string[] {
  const made = steps.filter(({ result }) => result !== "held");
  const commands = made.filter(({ name }) => name === "bash");
  const failedCommands = commands.filter(({ result }) => result === "failed").length;
  const namesWith = (result: Step["result"]): string[] =>
    made.filter((step) => step.name !== "bash" && step.result === result).map(({ name }) => name);
  const [ran, failed] = [namesWith("ran"), namesWith("failed")];
  const unworded = ran.filter((name) => !Object.hasOwn(WORDING, name));
  const counted = Object.entries(WORDING).flatMap(([name, words]) => {
    const times = ran.filter((each) => each === name).length;
    return words && times > 0 ? `${words[0]} ${count(times, words[1])}` : [];
  });
  return [
    commands.length > 0 &&
      `ran ${count(commands.length, "command")}${failedCommands ? ` (${failedCommands} failed)` : ""}`,
    ...counted,
    unworded.length > 0 && `used ${listTools(unworded)}`,
    failed.length > 0 && `${listTools(failed)} failed`,
  ].filter((part) => part !== false);
}

export function handOffsIn(steps: Step[]): number {
  return steps.filter(({ name, result }) => name === "message_agent" && result === "ran").length;
}

/** Whether a call may have changed something other than files that undo would take back. */
export function mayChangeRecords({ name }: Step): boolean {
  return isBuiltIn(name) && !/^(bash|think|manual)$|(^|_)(read|search|list|get)$/.test(name);
}

export function lastingStepsOf({ trace }: StoredTurn): string[] {
  return (trace?.tools ?? []).flatMap(({ name, result, words, lasting }) => {
    if (lasting) return `Whatever this did outside the workspace: ${words ?? code(name)}`;
    if (result !== "ran") return [];
    return isBuiltIn(name) ? (LASTING[name] ?? []) : `The call to ${code(name)}`;
  });
}

function listTools(calls: string[]): string {
  const names = [...new Set(calls)];
  const shown = names.slice(0, MOST_NAMED).map((name) => code(name.slice(0, 64)));
  return shown.join(", ") + (names.length > MOST_NAMED ? " and others" : "");
}
