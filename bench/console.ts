import { chromium } from "playwright-core";
import { findChromium, NO_CHROMIUM } from "../test/support/chromium.ts";
import { startConsole } from "../test/support/console.ts";
import { repeatLastTurn } from "./history.ts";
import { onStage, quantile } from "./measure.ts";

const SAMPLES = 5;

/** Each address, and what shows that it is ready. */
const PAGES = {
  "/": ".tile",
  "/conversations": ".entry",
  "/conversations/discord:coordinator": ".turn-link",
  "/conversations/discord:coordinator?before=100": ".turn-link",
  "/turns/5000": ".message",
  "/chat": ".entry",
  "/chat/agent-1": ".empty",
  "/agents": ".entry",
  "/agents/agent-1": "textarea",
  "/usage": ".columns",
  "/library": ".tabs",
  "/health": ".empty",
};

/** The console's pages, each loaded afresh, with 450 agents and a conversation of 10,000 turns. */
export function pages() {
  const executablePath = findChromium();
  if (!executablePath) return { skipped: NO_CHROMIUM };
  return onStage({ agent: () => "That is the answer." }, async (stage) => {
    await stage.ask("What is the answer?", "That is the answer.");
    await stage.ask("And now?", "That is the answer.");
    await repeatLastTurn(stage, 9998);
    await stage.stop();
    const prompt = "You answer questions. ".repeat(100);
    stage.configure({
      agents: Array.from({ length: 449 }, (_, n) => ({ name: `agent-${n}`, displayName: `Agent ${n}`, prompt })),
    });
    const { link } = await startConsole(stage);
    await using browser = await chromium.launch({ executablePath });
    const page = await browser.newPage();
    await page.goto(link, { waitUntil: "load" });
    await page.locator(".tile").first().waitFor();
    await page.waitForTimeout(2000);
    const bytes = await page.evaluate(
      "performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)",
    );
    const rows = { "first load": { kB: Math.round(bytes / 1000) } };
    for (const [path, ready] of Object.entries(PAGES)) {
      const times = [];
      for (let sample = 0; sample < SAMPLES; sample++) {
        const began = performance.now();
        await page.goto(new URL(path, link).href, { waitUntil: "commit" });
        await page.locator(ready).first().waitFor();
        times.push(performance.now() - began);
      }
      rows[path] = { "ms, median": quantile(times, 0.5), "ms, slowest": quantile(times, 1) };
    }
    return rows;
  });
}
