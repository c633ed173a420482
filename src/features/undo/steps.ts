// A turn's tool calls, in words. Only names and counts are used, so nothing private can show.
import type { Step } from "../../core/records/turn.ts";
import type { StoredTurn } from "../../core/records/turns.ts";
import { code } from "../../lib/text/fence.ts";
import { count } from "../../lib/text/words.ts";

const MOST_NAMED = 5;

export function describeSteps(steps: Step[]): string[] {
  // A command that fails may have done something all the same.
  const isCommand = ({ changes, counted }: Step): boolean => changes === "outside" && Boolean(counted);
  const commands = steps.filter((step) => isCommand(step) && step.result !== "held");
  const { ran = [], failed = [] } = Object.groupBy(
    steps.filter((step) => !isCommand(step)),
    ({ result }) => result,
  );
  const named = ran.filter(({ counted }) => counted === undefined);
  return [
    ...Map.groupBy([...commands, ...ran], ({ name }) => name)
      .values()
      .flatMap(countCalls),
    ...(named.length > 0 ? [`used ${listTools(named)}`] : []),
    ...(failed.length > 0 ? [`${listTools(failed)} failed`] : []),
  ];
}

export function handOffsIn(steps: Step[]): number {
  return steps.filter(({ handsOff, result }) => handsOff && result === "ran").length;
}

export function lastingStepsOf({ trace }: StoredTurn): string[] {
  return (trace?.tools ?? []).flatMap(({ name, result, words, lasting, irreversible }) => {
    if (lasting) return `Whatever this did outside the workspace: ${words ?? code(name)}`;
    return (result === "ran" && irreversible) || [];
  });
}

/** Of one tool. */
function countCalls(calls: Step[]): string[] {
  const [verb, noun] = calls[0]?.counted || [];
  const failed = calls.filter(({ result }) => result === "failed").length;
  return noun ? [`${verb} ${count(calls.length, noun)}${failed > 0 ? ` (${failed} failed)` : ""}`] : [];
}

function listTools(calls: Step[]): string {
  const names = [...new Set(calls.map(({ name }) => name))];
  const shown = names.slice(0, MOST_NAMED).map((name) => code(name.slice(0, 64)));
  return shown.join(", ") + (names.length > MOST_NAMED ? " and others" : "");
}
