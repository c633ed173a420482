import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { discreet, raise, resultOf, tell } from "../../support/holds.ts";
import { call, order } from "../../support/orders.ts";
import { everythingIn } from "../../support/tool-user.ts";
import { approve, change, open, ref, set, untilInEffect } from "../settings/support.ts";
import { serveWeather } from "../settings/weather.ts";

const KEY = "plum-orchard-lantern";
const files = [
  { name: "hours.md", data: "The harbour office opens at eight." },
  { name: "fees.txt", data: "A berth in the harbour costs 14 euros a night." },
  { name: "rules.html", data: "<h1>Rules</h1><p>Dogs stay on a lead in the harbour.</p>" },
];

test("by chat alone a new owner opens a help desk on three documents, and connects a server that needs a key", async (context) => {
  const [stage, weather] = await Promise.all([open(context), serveWeather(context, KEY)]);
  const { discord } = stage;
  const { owner, bob } = discord;
  const support = discord.createChannel("support");

  const desk = { name: "desk", display_name: "Desk", prompt: "You help.", access: "guest", channels: ["#support"] };
  const keep = files.map(({ name }) => ({ name: "knowledge_add", args: { collection: "faq", source: name } }));
  const made = await tell(stage, order(...keep, { name: "agent_create", args: desk }), { files });
  expect(everythingIn(made).match(/Added \\"faq\//g)).toHaveLength(3);
  await change(stage, set("knowledge.faq.tier", "guest"));

  const connect = set("mcp.weather", { url: weather.url, headers: { Authorization: `Bearer ${ref("WEATHER_KEY")}` } });
  const offer = await raise(stage, [connect]);
  stage.agent = ({ text }) => (text.includes("has stored WEATHER_KEY") ? call(connect.name, connect.args) : "?");
  await owner.submit(await owner.press(offer, "Enter secret WEATHER_KEY"), KEY);
  const card = await stage.waitForPost("Waiting for a go-ahead", { after: offer });
  stage.agent = discreet;
  await untilInEffect(stage, () => approve(stage, card));
  await stage.until("the tool", async () => (await tell(stage, "Hi")).tools.includes("mcp__weather__today"));
  expect(await resultOf(stage, { name: "mcp__weather__today", args: {} })).toContain("Sunny");

  stage.agent = ({ toolResult }) => toolResult ?? call("knowledge_search", { query: "harbour" });
  const { id } = bob.say(support, `<@${discord.bot.id}> What should I know?`);
  const channel = await stage.until("the guest's thread", () => discord.channels.find((each) => each.id === id));
  await stage.idle();
  const [answer] = stage.posts(channel);
  expect(answer.author.name).toBe("Desk");
  for (const fact of ["opens at eight", "14 euros", "on a lead"]) expect(answer.content).toContain(fact);
  expect(everythingIn(stage.requests("agent").at(-1))).not.toMatch(/weather/i);
  expect(JSON.stringify([stage.model.requests, discord.requests].flat().map(({ body }) => body))).not.toContain(KEY);
});
