import { once } from "node:events";
import { expect, test } from "vitest";
import { until } from "../../src/testing/index.ts";
import { connect, PLAIN_INTENTS, prepare, refusedWith } from "./connect.ts";

const SEND = /^POST .*\/messages$/;

test("a wrong token and a disabled intent each fail the login", async () => {
  const wrong = await prepare();
  await expect(wrong.client.login("wrong")).rejects.toEqual(refusedWith("TokenInvalid"));
  const disabled = await prepare({ messageContent: false });
  await expect(disabled.client.login(disabled.discord.token)).rejects.toThrow("disallowed intents");
});

test("without the Message Content intent only a message that mentions the bot has text", async () => {
  const { discord, heard, general, channel } = await connect({ messageContent: false }, PLAIN_INTENTS);
  const mention = `<@${discord.bot.id}>`;
  discord.alice.say(general, "hidden");
  discord.alice.say(general, mention);
  await until("both messages", () => heard.length === 2);
  expect(heard.map(({ content }) => content)).toEqual(["", mention]);
  expect((await channel.messages.fetch()).map(({ content }) => content)).toEqual([mention, ""]);
});

test("a resume replays, once and in order, what was said while the gateway was down", async () => {
  const { discord, heard, general } = await connect();
  discord.alice.say(general, "before");
  await until("the first message", () => heard[0]);
  discord.gateway.drop({ stayDown: true });
  discord.alice.say(general, "one");
  discord.alice.say(general, "two");
  await expect(until("a replay", () => heard[1], 1200)).rejects.toThrow("Waited");

  discord.gateway.restore();
  await until("the replay", () => heard[2]);
  expect(heard.map(({ content }) => content)).toEqual(["before", "one", "two"]);
  expect(discord.gateway.counts).toEqual({ identifies: 1, resumes: 1 });
});

test("a session that cannot resume logs in afresh and misses what was said", async () => {
  const { discord, client, heard, general } = await connect();
  discord.gateway.drop({ resumable: false });
  discord.alice.say(general, "missed");
  await once(client, "shardReady");
  discord.alice.say(general, "heard");
  expect((await until("a message", () => heard[0])).content).toBe("heard");
  expect(discord.gateway.counts).toEqual({ identifies: 2, resumes: 0 });
});

test("a silent gateway is left for a new connection, and a final close code is not", async () => {
  const { discord, client, heard, general } = await connect({ heartbeatMs: 500 });
  discord.gateway.silence();
  discord.alice.say(general, "late");
  await until("the message", () => heard[0]);
  expect(discord.gateway.counts.resumes).toBeGreaterThan(0);

  discord.gateway.drop({ code: 4004 });
  const [{ code }] = await once(client, "shardDisconnect");
  expect(code).toBe(4004);
});

test("a fault fails matching requests a number of times, or until it is lifted", async () => {
  const { discord, general, channel } = await connect();
  discord.inject({ on: SEND, status: 502, times: 1 });
  await expect(channel.send("a")).rejects.toMatchObject({ status: 502 });
  await channel.send("b");

  const lift = discord.inject({ on: ({ body }) => body.content === "c", status: 403, code: 50013 });
  await expect(channel.send("c")).rejects.toEqual(refusedWith(50013));
  await expect(channel.send("c")).rejects.toEqual(refusedWith(50013));
  lift();
  await channel.send("c");
  expect(general.messages.map(({ content }) => content)).toEqual(["b", "c"]);
  expect(discord.refusals).toEqual([]);
});

test("the client waits out a rate limit and a delay", async () => {
  const { discord, general, channel } = await connect();
  discord.inject({ on: SEND, retryAfterMs: 200, times: 1 });
  discord.inject({ on: SEND, delayMs: 200, times: 1 });
  await channel.send("patient");
  const [limited, delayed] = discord.requests.filter(({ line }) => SEND.test(line));
  expect([limited.status, delayed.status]).toEqual([429, 200]);
  expect(delayed.at - limited.at).toBeGreaterThan(190);
  expect(general.messages[0].createdAt - delayed.at).toBeGreaterThan(190);
});

test.for(["reset", "hang"])("a request whose answer is lost to a %s is still applied", async (loseAnswer) => {
  const { discord, client, general } = await connect();
  discord.inject({ on: SEND, loseAnswer });
  const giveUp = new AbortController();
  const post = client.rest.post(`/channels/${general.id}/messages`, { body: { content: "x" }, signal: giveUp.signal });
  const failure = post.catch((error) => error);
  await until("the message", () => general.messages[0]);
  if (loseAnswer === "hang") giveUp.abort();
  expect(await failure).toMatchObject(loseAnswer === "hang" ? { name: "AbortError" } : { code: "ECONNRESET" });
});
