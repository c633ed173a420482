import { globSync, readFileSync, statSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { discreet, heardAfter, privately, raise, resultOf, tell } from "../../support/holds.ts";
import { call, order } from "../../support/orders.ts";
import { createStage } from "../../support/stage.ts";
import { talk, textOf } from "../../support/talk.ts";
import { approve, open, ref, set, stored, untilInEffect } from "./support.ts";
import { serveWeather } from "./weather.ts";

const [KEY, NEW_KEY] = ["plum-orchard-lantern", "pear-meadow-candle"];

async function fillIn(stage, name: string, value: string): Promise<string> {
  const { owner } = stage.discord;
  return textOf(await owner.submit(await owner.run(stage.entry, "/roundtable secret", { name }), value));
}

test("by chat alone the owner connects an MCP server that needs a key, and the key shows nowhere", async (context) => {
  const [stage, weather] = await Promise.all([open(context), serveWeather(context, KEY)]);
  const { owner } = stage.discord;
  const connect = set("mcp.weather", { url: weather.url, headers: { Authorization: `Bearer ${ref("WEATHER_KEY")}` } });
  const forecast = async () => {
    await stage.until("the tool", async () => (await tell(stage, "Hi")).tools.includes("mcp__weather__today"));
    return resultOf(stage, { name: "mcp__weather__today", args: {} });
  };

  const offer = await raise(stage, [connect]);
  stage.agent = (request) => (request.text.includes("has stored WEATHER_KEY") ? call(connect.name, connect.args) : "?");
  await owner.submit(await owner.press(offer, "Enter secret WEATHER_KEY"), KEY);
  const card = await stage.waitForPost("Waiting for a go-ahead");
  expect(card.content).toContain(`The secret WEATHER_KEY is sent to ${weather.url}.`);
  stage.agent = discreet;
  await untilInEffect(stage, () => approve(stage, card));
  expect(await forecast()).toContain("Sunny, for [secret].");

  weather.key = NEW_KEY;
  await untilInEffect(stage, () => fillIn(stage, "WEATHER_KEY", NEW_KEY));
  expect(await forecast()).toContain("Sunny, for [secret].");

  const listed = await talk(stage).command("/roundtable settings");
  expect(listed).toContain(ref("WEATHER_KEY"));
  const [doctor] = await Promise.all([stage.run(["doctor"]), stage.run(["backup", "all.tar.gz"])]);
  const backup = String(gunzipSync(readFileSync(stage.project.path("all.tar.gz"))));
  expect(backup).toContain(`"Authorization": "Bearer ${ref("WEATHER_KEY")}"`);
  const sent = JSON.stringify([
    stage.model.requests.map(({ body }) => body),
    stage.discord.requests.map(({ body }) => body),
  ]);
  const keys = new RegExp(`${KEY}|${NEW_KEY}`);
  expect([listed, doctor.stdout, backup, sent, stage.bot.output].join()).not.toMatch(keys);
  const files = globSync(stage.project.path("data/**")).filter((file) => statSync(file).isFile());
  expect(files.filter((file) => keys.test(readFileSync(file, "latin1")))).toEqual([
    stage.project.path("data/secrets.json"),
  ]);
  expect(statSync(stage.project.path("data/secrets.json")).mode & 0o777).toBe(0o600);

  // A restore has no secrets, and what init had stored gives way.
  const other = await createStage(context);
  other.project.write("data/settings.json", '{ "timeZone": "Asia/Tokyo" }');
  expect(await other.run(["restore", stage.project.path("all.tar.gz")])).toMatchObject({ code: 0 });
  expect(stored(other)).toEqual(stored(stage));
});

test("only the owner gets the form, a short secret is refused, and one written out is not saved", async (context) => {
  const stage = await open(context, { config: ({ alice }) => ({ access: { admins: { users: [alice.id] } } }) });
  const { alice, owner } = stage.discord;
  const refused = await alice.run(stage.entry, "/roundtable secret", { name: "PIN" });
  expect([refused.modal, textOf(refused)]).toEqual([undefined, expect.stringContaining("owner only")]);
  expect(await fillIn(stage, "PIN", "1234")).toContain("too short to be masked");

  const offer = await raise(stage, [set("mcp.notes", { command: "notes", env: { NOTES_TOKEN: KEY } })]);
  expect(offer.content).toMatch(/NOTES_TOKEN.*looks like a credential/s);
  expect(offer.content).not.toContain(KEY);
  expect((await privately(stage, alice.press(offer, "Enter secret NOTES_TOKEN"))).content).toMatch(/^No: only/);
  expect((await heardAfter(stage, () => fillIn(stage, "NOTES_TOKEN", NEW_KEY))).text).toContain(
    "has stored NOTES_TOKEN",
  );
  expect(stored(stage)).toEqual({});

  const card = await raise(stage, [set("mcp.notes", { command: "notes", env: { NOTES_TOKEN: ref("NOTES_TOKEN") } })]);
  expect(card.content).toMatch(/runs a program on the bot's machine.*NOTES_TOKEN is given to the program notes/s);
  await owner.press(card, "Deny");
});

test("the terminal points to roundtable secret, which a running bot masks at once", async (context) => {
  const stage = await open(context);
  const stdin = `/roundtable secret PLAIN ${KEY}\n/roundtable secret PLAIN\n${order(set("steering", false))}\n`;
  const [chat, saved] = await Promise.all([
    stage.run(["chat"], { stdin }),
    stage.run(["secret", "PLAIN"], { stdin: `${KEY}\n` }),
  ]);
  expect(chat.stdout).toMatch(/not a secret's name.*roundtable secret PLAIN.*New: false/s);
  expect(saved.stdout).toContain("Stored PLAIN");
  expect(chat.stdout + saved.stdout).not.toContain(KEY);
  stage.agent = () => `It is ${KEY}.`;
  await stage.ask("What is it?", "It is [secret].");
});
