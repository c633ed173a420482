import { readFile } from "node:fs/promises";
import { type LabelledCase, readCases } from "../judge/eval/cases.ts";
import { localVerdict, type Result, score, tally } from "../judge/eval/score.ts";
import { explain, Problem } from "../runtime/problem.ts";
import { columns } from "../text/words.ts";
import { dollars } from "../usage/budget.ts";

export async function judgeEval(file: string, { local, json }: { local?: boolean; json?: boolean }): Promise<void> {
  const text = await readFile(file, "utf8").catch((cause: unknown) => {
    throw new Problem(`${file} cannot be read: ${explain(cause)}.`, "Give the path of a file of cases.");
  });
  const cases = readCases(text);
  const { results, notes } = local ? scoreLocally(cases) : await scoreModel(cases);
  console.log(json ? JSON.stringify(tally(results)) : [table(results), ...notes].join("\n"));
}

function scoreLocally(cases: LabelledCase[]): { results: Result[]; notes: string[] } {
  return {
    results: cases.map((labelled) => score(labelled, localVerdict(labelled), 0)),
    notes: ["The local stage settles go-aheads only. It makes no model call, so it has no latency or cost."],
  };
}

async function scoreModel(cases: LabelledCase[]): Promise<{ results: Result[]; notes: string[] }> {
  const config = await (await import("../config/load.ts")).loadConfig(process.cwd());
  const { tryJudge } = await import("../judge/eval/trial.ts");
  const { model, verdicts, latenciesMs, usd } = await tryJudge(config, cases, (done) => {
    const isLast = done === cases.length;
    if (process.stderr.isTTY) process.stderr.write(`\r${done}/${cases.length}${isLast ? "\n" : ""}`);
    else if (isLast || done % 50 === 0) process.stderr.write(`${done}/${cases.length}\n`);
  });
  const at = (threshold: number): Result[] =>
    cases.map((labelled, index) => score(labelled, verdicts[index] ?? {}, threshold));
  const sorted = latenciesMs.toSorted((a, b) => a - b);
  const quantile = (share: number): number => Math.round(sorted[Math.floor((sorted.length - 1) * share)] ?? 0);
  const failed = verdicts.filter(({ failure }) => failure);
  const thresholds = [0.5, 0.6, 0.7, 0.8, 0.9].map((threshold) => rowOf(String(threshold), at(threshold)));
  return {
    results: at(config.judge.threshold),
    notes: [
      `\n${columns([["threshold", ...HEADINGS], ...thresholds], NUMBERS)}\n`,
      `${model} at threshold ${config.judge.threshold}. Latency: median ${quantile(0.5)} ms, 95th percentile ${quantile(0.95)} ms. Cost: ${dollars(usd)}.`,
      ...(failed.length > 0 ? [`${failed.length} calls failed, the first with: ${failed[0]?.failure}`] : []),
    ],
  };
}

const HEADINGS = ["cases", "settled", "correct", "accuracy of settled", "false approvals"];
const NUMBERS = [1, 2, 3, 4, 5];

function table(results: Result[]): string {
  const kinds = [...Map.groupBy(results, ({ kind }) => kind)].sort(([a], [b]) => a.localeCompare(b));
  return columns(
    [["kind", ...HEADINGS], ...kinds.map(([kind, ofKind]) => rowOf(kind, ofKind)), rowOf("all", results)],
    NUMBERS,
  );
}

function rowOf(name: string, results: Result[]): string[] {
  const { cases, settled, correct, falseApprovals } = tally(results);
  const accuracy = settled > 0 ? `${((100 * correct) / settled).toFixed(1)}%` : "-";
  return [name, cases, settled, correct, accuracy, falseApprovals].map(String);
}
