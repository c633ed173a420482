import type { Verdict } from "../judge/questions.ts";
import { plain } from "../text/fence.ts";
import { count } from "../text/words.ts";
import { effortLabel } from "../thinking/levels.ts";
import type { Trace } from "../turns/turn.ts";
import type { StoredTurn } from "../turns/turns.ts";
import { dollars } from "../usage/budget.ts";
import { addSpend, NO_SPEND } from "../usage/meter.ts";

/** What came of one message, from the turns that it led to, oldest first. */
export function explainTurns(turns: StoredTurn[], threshold: number): string {
  const [first] = turns;
  if (!first) return "Nothing has been said here yet.";
  const traces = turns.flatMap(({ trace }) => trace ?? []);
  const spend = traces.map((trace) => trace.spend).reduce(addSpend, NO_SPEND);
  const seconds = (part: keyof Trace["ms"]): string =>
    `${(traces.reduce((total, { ms }) => total + ms[part], 0) / 1000).toFixed(2)} s`;
  const speakers = turns.flatMap(({ plan, trace }) => (trace?.choice ? [plan?.agent] : []));
  return [
    ...turns.flatMap(describeTurn),
    `**Judge:** ${describeVerdict(first.plan?.verdict ?? {}, threshold)}`,
    first.plan?.pickedBy && `**Picked to speak:** ${speakers.join(", ") || "nobody"}, ${first.plan.pickedBy}`,
    `**Cost:** ${dollars(spend.usd)} for ${count(spend.input + spend.cacheRead + spend.cacheWrite, "token")} in (${spend.cacheRead} cached) and ${spend.output} out`,
    `**Time:** ${seconds("total")} in all: judge ${seconds("judge")}, model ${seconds("model")}, tools ${seconds("tools")}; before that ${seconds("queue")} in the queue`,
  ]
    .filter(Boolean)
    .join("\n");
}

function describeTurn({ plan, trace, endedAt }: StoredTurn): string[] {
  const { choice, tools = [], outcome } = trace ?? {};
  const lines: string[] = [];
  if (choice) {
    const level = `level ${effortLabel(choice.effort)} (chosen by ${choice.effortBy})`;
    lines.push(`**${plan?.agent}** ran on ${plain(choice.model)} (chosen by ${choice.modelBy}) at ${level}.`);
    const uses = [...Map.groupBy(tools, ({ name, result }) => `${plain(name)} ${result}`)];
    lines.push(
      `**Tools:** ${uses.map(([use, all]) => (all.length > 1 ? `${use} ×${all.length}` : use)).join(", ") || "none"}`,
    );
  }
  if (endedAt === null) lines.push("The turn is still running.");
  else if (outcome?.kind === "waiting") lines.push("The turn ended on a card, for a person to answer.");
  else if (outcome && outcome.kind !== "answered")
    lines.push(`**No answer:** ${outcome.notice ?? "nobody was to speak."}`);
  return lines;
}

function describeVerdict({ thinking, goAhead, speakers, tier, failure }: Verdict, threshold: number): string {
  if (failure) return `failed: ${plain(failure)}`;
  const sure = (confidence: number): string =>
    `confidence ${confidence}${confidence < threshold ? `, below the threshold of ${threshold}` : ""}`;
  const scores = Object.entries(speakers ?? {}).map(([name, score]) => `${name} ${score}`);
  const answers = [
    thinking && `thinking ${thinking.level} (${sure(thinking.confidence)})`,
    goAhead && `go-ahead ${goAhead.answer} (${sure(goAhead.confidence)})`,
    scores.length > 0 && `speakers ${scores.join(", ")}`,
    tier && `tier ${tier}`,
  ];
  return answers.filter(Boolean).join("; ") || "not asked, since no question was open";
}
