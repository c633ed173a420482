import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatUsage } from "../../../src/core/usage/report.ts";

const row = { day: "2031-03-04", agent: "scout", purpose: "agent", calls: 1 };
const nothing = { input: 0, output: 0, cache_read: 0, cache_write: 0, usd: 0 };
const cellsOf = (text: string) => text.split("\n").map((line) => line.split(/ {2,}/));

test("the chart shows cost, heaviest first, or calls where nothing has a price", () => {
  const rows = [
    { ...row, ...nothing, calls: 10, input: 50_000, cache_read: 150_000, output: 1234, usd: 1 },
    { ...row, ...nothing, agent: "editor", usd: 5 },
  ];
  expect(cellsOf(formatUsage(rows, "UTC")).slice(6, 8)).toEqual([
    ["editor", "1", "0", "0", "0%", "$5.00", "██████████"],
    ["scout", "10", "200K", "1,234", "75%", "$1.00", "██"],
  ]);
  const free = rows.map((each) => ({ ...each, usd: 0 }));
  expect(cellsOf(formatUsage(free, "UTC"))[7]).toEqual(["editor", "1", "0", "0", "0%", "$0.00", "█"]);
});

test("every section adds up to all the calls, and stays short however many agents there are", async () => {
  const anyRow = fc.record({ agent: fc.nat(30).map((n) => `agent-${n}`), calls: fc.nat(99), usd: fc.nat(9) });
  const holds = (some) => {
    const rows = some.map((each) => ({ ...row, ...nothing, ...each }));
    const sections = formatUsage(rows, "UTC").split("\n\n").slice(1).map(cellsOf);
    const all = rows.reduce((total, { calls }) => total + calls, 0);
    const totals = sections.map((lines) => lines.slice(1).reduce((total, [, calls]) => total + Number(calls), 0));
    expect(totals).toEqual([all, all, all]);
    expect(sections[1].length).toBeLessThanOrEqual(10);
  };
  await fc.assert(fc.property(fc.array(anyRow, { minLength: 1, maxLength: 40, size: "max" }), holds), { seed: 5 });
});
