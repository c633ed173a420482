import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { call, order } from "../../support/orders.ts";
import { startResearch } from "../../support/research.ts";
import { AGENTS } from "../../support/team.ts";
import { toolUser } from "../../support/tool-user.ts";

const opened = (web) =>
  web.requests.map(({ url }) => url.pathname + url.search).filter((path) => path.startsWith("/p"));

/** A worker that makes these calls in turn. */
const making =
  (...calls) =>
  ({ body }) =>
    calls[body.messages.filter(({ role }) => role === "tool").length] ?? "Report.";

test("web_read opens a link written without a scheme, and those on its page, but none composed", async (context) => {
  const { stage, web } = await startResearch(context);
  const { use } = toolUser(stage);
  const next = web.page("/p2", "Two", "The second page.");
  const first = web.page("/p1", "One", `More is at ${next} today.`);
  await stage.ask(`Read ${first.replace("http://", "")}.`, () => true);
  expect(await use("web_read", { url: first })).toContain("More is at");
  expect(await use("web_read", { url: next })).toContain("The second page.");
  expect(await use("web_read", { url: `${next}?pin=1` })).toContain("Refused");
});

test("a link that a person wrote follows a hand-off", async (context) => {
  const { stage, web } = await startResearch(context);
  const url = web.page("/p1", "One", "Handed over.");
  const text = order({ name: "web_read", args: { url } });
  await stage.ask(`${url} ${order({ name: "message_agent", args: { to: AGENTS[0].name, text } })}`, "Relayed.");
  expect(opened(web)).toEqual(["/p1"]);
});

test("a worker may guess a URL only until it, or the session that sent it, has read the web", async (context) => {
  const { stage, web } = await startResearch(context);
  const fetching = (path) => call("fetch_content", { url: web.origin + path });
  const delegate = (task) => stage.ask(order({ name: "delegate_task", args: { title: "T", task } }), "Relayed.");
  for (const path of ["/p1", "/p2", "/p3", "/p4"]) web.page(path, "Page", "Words.");
  const echo = call("web_search", { query: `${web.origin}/p3` });
  stage.worker = making(fetching("/p1"), fetching("/p2"), echo, fetching("/p3"), fetching("/p4"));
  await delegate(`Also read ${web.origin}/p4`);
  expect(opened(web)).toEqual(["/p1", "/p4"]);

  stage.worker = making(fetching("/p2"));
  await delegate(`Read ${web.origin}/p2`);
  expect(opened(web)).toEqual(["/p1", "/p4"]);
  expect(stage.requests("worker").at(-1).toolResult).toContain("Refused");
});
