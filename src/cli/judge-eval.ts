import { readFile } from "node:fs/promises";
import { featureModules } from "../app.ts";
import type { LabelledCase } from "../core/judge/question.ts";
import { explain, Problem } from "../lib/problem.ts";
import { readCases } from "./judge-eval/cases.ts";
import { localReport, type Report, tableByKind, tally, trialReport } from "./judge-eval/report.ts";

export async function judgeEval(file: string, { local, json }: { local?: boolean; json?: boolean }): Promise<void> {
  const text = await readFile(file, "utf8").catch((cause: unknown) => {
    throw new Problem(`${file} cannot be read: ${explain(cause)}.`, "Give the path of a file of cases.");
  });
  const formats = (await featureModules()).flatMap(({ evaluation }) => evaluation ?? []);
  const cases = readCases(text, formats);
  const { results, notes } = local ? localReport(cases) : await tryModel(cases);
  console.log(json ? JSON.stringify(tally(results)) : [tableByKind(results), ...notes].join("\n"));
}

async function tryModel(cases: LabelledCase[]): Promise<Report> {
  const config = await (await import("../config/load.ts")).loadConfig(process.cwd());
  const { tryJudge } = await import("./judge-eval/trial.ts");
  const trial = await tryJudge(config, cases, (done) => {
    const isLast = done === cases.length;
    if (process.stderr.isTTY) process.stderr.write(`\r${done}/${cases.length}${isLast ? "\n" : ""}`);
    else if (isLast || done % 50 === 0) process.stderr.write(`${done}/${cases.length}\n`);
  });
  return trialReport(cases, trial, config.judge.threshold);
}
