import { type Check, formatCheck } from "../lib/check.ts";
import { examine } from "./doctor/doctor.ts";

export async function doctor(
  { json, live }: { json?: boolean; live?: boolean },
  projectDir = process.cwd(),
): Promise<void> {
  const checks: Check[] = [];
  for await (const check of examine(projectDir, { live })) {
    checks.push(check);
    if (!json) console.log(formatCheck(check));
  }
  const ok = checks.every((check) => check.ok);
  if (json) console.log(JSON.stringify({ ok, checks }));
  process.exitCode = ok ? 0 : 1;
}
