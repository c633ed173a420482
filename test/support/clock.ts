import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "vitest";

/** One clock for the loopback Discord and the bot, which a test can move: `startStage(context, { ...clock.options })`. */
export function movableClock(context: TestContext) {
  const dir = mkdtempSync(join(tmpdir(), "roundtable-clock-"));
  const file = join(dir, "shift");
  let shift = 0;
  const now = () => Date.now() + shift;
  const advance = (ms: number) => {
    shift += ms;
    writeFileSync(`${file}.new`, String(shift));
    renameSync(`${file}.new`, file);
  };
  advance(0);
  context.onTestFinished(() => rmSync(dir, { recursive: true }));
  const preload = new URL("shift-clock.js", import.meta.url);
  return {
    now,
    advance,
    setTo: (moment: string) => advance(Date.parse(moment) - now()),
    options: { discord: { now }, env: { NODE_OPTIONS: `--import=${preload}`, CLOCK_SHIFT_FILE: file } },
  };
}

/** A time zone in which the day, and with it the budget, cannot change while a test runs. */
export function zoneAtMidday(): string {
  const hoursBehind = new Date().getUTCHours() - 12;
  return `Etc/GMT${hoursBehind < 0 ? "" : "+"}${hoursBehind}`;
}
