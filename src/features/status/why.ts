import type { Verdict } from "../../core/judge/question.ts";
import type { Trace } from "../../core/records/turn.ts";
import type { StoredTurn } from "../../core/records/turns.ts";
import { effortLabel } from "../../lib/levels.ts";
import { addSpend, NO_SPEND } from "../../lib/meter.ts";
import { plain } from "../../lib/text/fence.ts";
import { count, dollars } from "../../lib/text/words.ts";

/** What came of the last message, from a conversation's recent turns, newest first. */
export function explainLastMessage(recent: StoredTurn[], threshold: number): string {
  const turns = recent.filter((turn) => !isCommand(turn));
  return explainTurns(turns.filter(({ requestId }) => requestId === turns[0]?.requestId).reverse(), threshold);
}

/** What came of one message, from the turns that it led to, oldest first. */
export function explainTurns(turns: StoredTurn[], threshold: number): string {
  const [first] = turns;
  if (!first) return "Nothing has been said here yet.";
  if (first.endedAt !== null && !first.trace) {
    return "That was too long ago: the details of a turn are kept for 30 days.";
  }
  const traces = turns.flatMap(({ trace }) => trace ?? []);
  return [
    ...turns.flatMap((turn) => [...describeWork(turn), describeEnd(turn, turn === turns.at(-1))]),
    first.plan && `**Judge:** ${describeVerdict(first.plan.verdict, threshold)}`,
    ...turns.flatMap(({ plan }) => plan?.reasons ?? []),
    describeCost(traces),
    ...traces.map(({ cacheMiss }) => cacheMiss && `**Cache:** ${cacheMiss}.`),
    describeTime(traces),
  ]
    .filter(Boolean)
    .join("\n");
}

/** Commands such as /roundtable new take a turn too, as does a card that lapses. Neither has a plan. */
function isCommand({ plan, trace }: StoredTurn): boolean {
  return !plan && ["answered", "skipped"].includes(trace?.outcome?.kind ?? "");
}

function describeWork({ plan, trace }: StoredTurn): string[] {
  if (!trace?.choice) return [];
  const { model, modelBy, effort, effortBy } = trace.choice;
  const level = `level ${effortLabel(effort)} (chosen by ${effortBy})`;
  const uses = [...Map.groupBy(trace.tools, ({ name, result }) => `${plain(name)} ${result}`)];
  const tools = uses.map(([use, all]) => (all.length > 1 ? `${use} ×${all.length}` : use));
  return [
    `**${plan?.agent}** ran on ${plain(model)} (chosen by ${modelBy}) at ${level}.`,
    `**Tools:** ${tools.join(", ") || "none"}`,
  ];
}

function describeEnd({ trace, endedAt }: StoredTurn, isLast: boolean): string | undefined {
  const outcome = trace?.outcome;
  if (endedAt === null) return "The turn is still running.";
  if (!outcome || outcome.kind === "answered") return undefined;
  if (outcome.kind === "waiting") return "The turn ended on a card, for a person to answer.";
  // A later turn took the message up again.
  if (outcome.kind === "skipped" && !isLast) return outcome.notice;
  return `**No answer:** ${outcome.notice ?? "nobody was to speak."}`;
}

function describeVerdict({ failure, barred, ...answers }: Verdict, threshold: number): string {
  if (failure) return `failed: ${plain(failure)}`;
  const described = Object.entries(answers).flatMap(([key, answer]: [string, unknown]) => {
    const name = key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    return answer ? `${name} ${describeAnswer(answer, threshold)}` : [];
  });
  described.sort((a, b) => Number(b.includes("confidence")) - Number(a.includes("confidence")));
  if (barred) described.push(`it may not approve, as it has ${barred === "failed" ? "failed" : "not passed"} its test`);
  return described.join("; ") || "not asked, since no question was open";
}

/** An option, an option with a confidence, or scores. */
function describeAnswer(answer: unknown, threshold: number): string {
  if (typeof answer === "string") return answer;
  const { confidence, ...rest } = answer as { confidence?: number };
  const option = Object.values(rest).find((value) => typeof value === "string");
  if (!option || confidence === undefined) {
    const scores = Object.entries(answer as object).map((pair) => pair.join(" "));
    return scores.join(", ");
  }
  return `${option} (confidence ${confidence}${confidence < threshold ? `, below the threshold of ${threshold}` : ""})`;
}

function describeCost(traces: Trace[]): string {
  const { usd, input, output, cacheRead, cacheWrite } = traces.map(({ spend }) => spend).reduce(addSpend, NO_SPEND);
  const sent = count(input + cacheRead + cacheWrite, "token");
  return `**Cost:** ${dollars(usd)} for ${sent} in (${cacheRead} cached) and ${output} out`;
}

function describeTime(traces: Trace[]): string {
  const seconds = (part: keyof Trace["ms"]): string =>
    `${(traces.reduce((total, { ms }) => total + ms[part], 0) / 1000).toFixed(2)} s`;
  const parts = `judge ${seconds("judge")}, model ${seconds("model")}, tools ${seconds("tools")}, waiting for a free model call ${seconds("slot")}`;
  return `**Time:** ${seconds("total")} in all: ${parts}; before that ${seconds("queue")} in the queue`;
}
