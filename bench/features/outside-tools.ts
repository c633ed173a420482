// The tools that draw, or that reach another server.
import { createRequire } from "node:module";
import { code } from "../../test/support/project.ts";
import { pdf } from "./documents.ts";
import { photo } from "./media.ts";
import type { Site } from "./site.ts";
import type { ToolCase } from "./tool-case.ts";

const server = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");
/** A plugin with more tools than a request may declare. */
const MANY_TOOLS = code(`await import("roundtable").then(({ z }) => [{
  name: "orders",
  tools: Array.from({ length: 150 }, (_, n) =>
    ({ name: "orders_" + n, description: "Look up orders of kind " + n, parameters: z.object({}), run: () => "None." })),
}])`);

function page(site: Site): string {
  return site.services.serve(`/${site.newName()}`, "text/html", site.texts.html(site.pick(5000, 1e6)));
}

function listHits(site: Site): { query: string } {
  const { texts } = site;
  site.services.web.hits = Array.from({ length: site.pick(3, 50) }, (_, n) => {
    return { url: `https://example.com/${n}`, title: texts.words(6), content: site.prose(200, 2000) };
  });
  return { query: texts.words(4) };
}

function chart(site: Site): { spec: string } {
  const values = site.texts
    .rows(site.pick(12, 5000))
    .slice(1)
    .map(([, day, , region, , price]) => ({ day, region, price }));
  const encoding = {
    x: { field: "day", type: "temporal" },
    y: { field: "price", type: "quantitative" },
    color: { field: "region", type: "nominal" },
  };
  return { spec: JSON.stringify({ title: "Orders", data: { values }, mark: "point", encoding }) };
}

export const outsideTools: Record<string, ToolCase> = {
  chart: { args: chart, gives: /^Posted/, large: "5,000 points", restart: {} },
  image_generate: {
    async args(site) {
      site.services.paint(await photo(site.pick(400, 1600), ".png[compression=1]"));
      return { prompt: site.texts.sentence() };
    },
    gives: /^Posted/,
    large: "A 6 MB picture",
    restart: {},
  },
  web_search: { args: listHits, gives: /example\.com\/2/, large: "50 hits", restart: {} },
  web_read: { args: (site) => ({ url: page(site) }), gives: /<rt:page.{3000}/s, large: "1 MB of HTML", restart: {} },
  "web_read, a PDF": {
    args: (site) => ({
      url: site.services.serve("/paper.pdf", "application/pdf", pdf(site.texts, site.pick(2, 100))),
    }),
    gives: /<rt:page.{3000}/s,
    large: "100 pages",
  },
  "web_read, a page that needs scripts": {
    args(site) {
      const html = Buffer.from(site.texts.html(site.pick(5000, 1e6))).toString("base64");
      const script = `<script>document.write(atob("${html}"))</script>`;
      return { url: site.services.serve(`/${site.newName()}`, "text/html", `<html><body>${script}</body></html>`) };
    },
    gives: /<rt:page.{3000}/s,
    large: "1 MB of HTML",
    restart: {},
  },
  "browser, open": {
    args: (site) => ({ action: "open", url: page(site) }),
    gives: /<rt:page.{3000}/s,
    large: "1 MB of HTML",
    restart: {},
  },
  "browser, screenshot": { args: () => ({ action: "screenshot" }), gives: /^Saved as/, large: "1 MB of HTML" },
  delegate_task: {
    args(site) {
      const urls = Array.from({ length: site.pick(1, 5) }, () =>
        site.services.serve(`/${site.newName()}`, "text/html", site.texts.html(site.pick(5000, 100_000))),
      );
      const steps = [
        { toolCalls: [{ name: "web_search", args: listHits(site) }] },
        ...urls.map((url) => ({ toolCalls: [{ name: "fetch_content", args: { url } }] })),
      ];
      site.stage.worker = ({ toolResult = "" }) => steps.shift() ?? `Found ${toolResult.length} characters.`;
      return { title: "Tides", task: `Read ${urls.join(" and ")}` };
    },
    until: "Reported",
    gives: /^Reported: Found \d{4,} characters/,
    large: "A search and 5 pages of 100 kB",
    restart: {},
  },
  "mcp__*": {
    tool: "mcp__reference__echo",
    args: (site) => ({ message: site.prose(100, 200_000) }),
    gives: /Echo: /,
    large: "200 kB each way",
    restart: { mcp: { reference: { command: "node", args: [server] } } },
  },
  tool_search: {
    args: (site) => ({ query: site.pick("chart", "look up the orders of some kind and draw a chart of them") }),
    gives: /^You can now call/,
    large: "A query of 13 words",
    restart: { plugins: MANY_TOOLS },
  },
};
