import { expect } from "vitest";
import { MINUTE } from "../../../src/lib/time.ts";
import { test } from "../../support/concurrent.ts";
import { call } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";
import { startWeb } from "../../support/web.ts";

async function setUp(context, more = {}) {
  const web = await startWeb();
  context.onTestFinished(() => web.close());
  const stage = await startStage(context, {
    config: ({ otherBot }) => ({
      web: { allowRanges: web.allowRanges },
      triggers: { alerts: { agent: "coordinator", from: [otherBot.id] } },
      ...more,
    }),
  });
  /** Tries the URLs in the turn that `begin` starts, and gives the paths that were fetched. */
  async function opened(urls, begin) {
    const steps = urls.map((url) => call("web_read", { url }));
    stage.agent = () => steps.shift() ?? "Tried them.";
    await begin();
    await stage.waitForPost("Tried them.");
    return web.requests.map(({ url }) => url.pathname);
  }
  return { stage, opened, page: (name) => web.page(`/${name}`, name, "The harbour is calm. ".repeat(40)) };
}

test("the links of an event's words, embed and button can be opened, and no other", async (context) => {
  const { stage, opened, page } = await setUp(context);
  const urls = ["words", "embed", "button", "composed"].map(page);
  const extra = {
    embeds: [{ title: "Run failed", url: urls[1] }],
    components: [{ type: 1, components: [{ type: 2, style: 5, label: "Logs", url: urls[2] }] }],
  };
  const post = () => stage.discord.otherBot.say(stage.entry, `See ${urls[0]}`, { extra });
  expect(await opened(urls, post)).toEqual(["/words", "/embed", "/button"]);
});

test.for([
  ["opens a link that a person approved", ["schedule_create"], ["/forecast"]],
  ["opens a link that a person wrote", [], ["/forecast"], true],
  ["cannot open a link that nobody approved, and its agent is told at once", [], []],
])("a schedule's run %s", async ([, hold, paths, isWritten], context) => {
  const { stage, opened, page } = await setUp(context, { hold });
  const url = page("forecast");
  const steps = [call("schedule_create", { title: "Weather", prompt: `Read ${url}.`, in_minutes: 5 })];
  stage.agent = () => steps.shift() ?? "It is set.";
  const post = await stage.ask(`Check ${isWritten ? url : "the weather"} soon`, /It is set|Waiting for a go-ahead/);
  if (hold.length > 0) await stage.discord.owner.press(post, "Approve");
  await stage.waitForPost("It is set.");
  await stage.idle();
  const isWarned = JSON.stringify(stage.model.requests).includes("Its runs cannot open");
  expect(isWarned).toBe(paths.length === 0);
  expect(await opened([url], () => stage.time.advance(6 * MINUTE))).toEqual(paths);
});
