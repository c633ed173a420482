import { type Check, formatCheck } from "../lib/check.ts";
import { type Depth, runChecks } from "./doctor/doctor.ts";

export async function doctor({ json, ...depth }: Depth & { json?: boolean }): Promise<void> {
  const checks: Check[] = [];
  for await (const check of runChecks(process.cwd(), depth)) {
    checks.push(check);
    if (!json) console.log(formatCheck(check));
  }
  const ok = checks.every((check) => check.ok);
  if (json) console.log(JSON.stringify({ ok, checks }));
  process.exitCode = ok ? 0 : 1;
}
