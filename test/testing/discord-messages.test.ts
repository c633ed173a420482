import { once } from "node:events";
import { expect, test } from "vitest";
import { until } from "../../src/testing/index.ts";
import { connect, refusedWith, row } from "./connect.ts";

const AVATAR = "data:image/png;base64,iVBORw0KGgo=";

test("a person's files, mentions, replies, forwards, edits and deletions reach the client", async () => {
  const { discord, client, heard, general } = await connect();
  const files = [{ name: "my notes.txt", data: "héllo" }];
  const first = discord.alice.say(general, `hi ${discord.bob.mention}`, { files });
  discord.bob.say(general, "answer", { replyTo: first });
  discord.bob.say(general, "", { forward: first });
  await until("three messages", () => heard.length === 3);

  expect(heard[0].cleanContent).toBe("hi @Bob");
  expect(await (await fetch(heard[0].attachments.first().url)).text()).toBe("héllo");
  expect((await heard[1].fetchReference()).id).toBe(first.id);
  expect(heard[2].messageSnapshots.first().content).toBe(first.content);

  discord.alice.edit(first, "changed");
  const [, edited] = await once(client, "messageUpdate");
  expect([edited.content, edited.editedTimestamp]).toEqual(["changed", first.versions[1].at]);
  discord.alice.delete(first);
  expect((await once(client, "messageDelete"))[0].id).toBe(first.id);
  expect(general.messages).toHaveLength(2);
});

test("the bot's message keeps its files and buttons through an edit, and each version is recorded", async () => {
  const { general, channel } = await connect();
  await channel.sendTyping();
  const files = [{ name: "a.md", attachment: Buffer.from("# A") }];
  const sent = await channel.send({ content: "one", files, components: [row("Go")] });
  await sent.edit("two");

  const [message] = general.messages;
  expect(message.versions.map(({ content }) => content)).toEqual(["one", "two"]);
  expect([String(message.files[0].data), message.buttons[0][0].label]).toEqual(["# A", "Go"]);
  expect(general.typing).toHaveLength(1);
  await sent.delete();
  await expect(sent.fetch()).rejects.toEqual(refusedWith(10008));
});

test("history comes newest first, in pages after, before and around an id", async () => {
  const { discord, general, channel } = await connect();
  const ids = Array.from({ length: 150 }, (_, n) => discord.alice.say(general, String(n)).id);
  const page = async (options) => (await channel.messages.fetch(options)).map(({ content }) => Number(content));

  expect(await page({ limit: 2 })).toEqual([149, 148]);
  expect(await page({ limit: 3, after: ids[10] })).toEqual([13, 12, 11]);
  expect(await page({ limit: 5, before: ids[2] })).toEqual([1, 0]);
  expect(await page({ limit: 3, around: ids[70] })).toEqual([71, 70, 69]);
  expect(await page({ limit: 100, after: "0" })).toHaveLength(100);
  await expect(page({ limit: 101 })).rejects.toEqual(refusedWith(50035));
});

test("a message's id and time follow the given clock", async () => {
  const then = Date.now() - 2 * 86_400_000;
  const { discord, heard, general } = await connect({ now: () => then });
  discord.alice.say(general, "old");
  expect((await until("the message", () => heard[0])).createdTimestamp).toBe(then);
});

test("an enforced nonce returns the earlier message", async () => {
  const { general, channel } = await connect();
  const first = await channel.send({ content: "once", nonce: "n", enforceNonce: true });
  const second = await channel.send({ content: "once", nonce: "n", enforceNonce: true });
  expect(second.id).toBe(first.id);
  expect(general.messages).toHaveLength(1);
});

test("only those whom allowed_mentions lets through are pinged", async () => {
  const { discord, general, channel } = await connect();
  const { alice, bob } = discord;
  const content = `@everyone ${alice.mention} ${bob.mention}`;
  await channel.send(content);
  await channel.send({ content, allowedMentions: { parse: [] } });
  await channel.send({ content, allowedMentions: { users: [bob.id] } });
  await (await channel.createWebhook({ name: "Editor" })).send(content);

  const pinged = general.messages.map((message) => message.pinged);
  expect(pinged).toEqual([[alice.id, bob.id, "everyone"], [], [bob.id], [alice.id, bob.id]]);
});

test("what Discord would refuse is refused with its code, and recorded", async () => {
  const { discord, client, general, channel } = await connect();
  const attempts = [
    [50035, () => channel.send("x".repeat(2001))],
    [50006, () => channel.send(" \n")],
    [50035, () => channel.send({ components: [row(..."abcdef")] })],
    [50035, () => channel.send({ components: [..."abcdef"].map((label) => row(label)) })],
    [50035, () => channel.send({ components: [row("same"), row("same")] })],
    [50035, () => channel.send({ components: [row("x".repeat(81))] })],
    [40005, () => channel.send({ files: [{ name: "big", attachment: Buffer.alloc(10 * 1024 * 1024 + 1) }] })],
    [50035, () => channel.createWebhook({ name: "Discord helper" })],
    [0, () => client.rest.get("/no-such-route")],
  ];
  for (const [code, attempt] of attempts) await expect(attempt()).rejects.toEqual(refusedWith(code));
  expect(discord.refusals).toHaveLength(attempts.length);
  expect(general.messages).toEqual([]);
  await channel.send("x".repeat(2000));
});

test("a webhook posts, edits and deletes in a thread under its own name and picture", async () => {
  const { discord, heard, general, channel } = await connect();
  const webhook = await channel.createWebhook({ name: "Editor", avatar: AVATAR });
  await webhook.edit({ name: "Chief Editor" });
  const thread = discord.alice.openThread(general, "Draft");
  const { id } = await webhook.send({ content: "one", threadId: thread.id });
  await webhook.editMessage(id, { content: "two", threadId: thread.id });

  expect(thread.messages).toMatchObject([{ content: "two", author: { name: "Chief Editor" }, avatar: AVATAR }]);
  expect((await until("the echo", () => heard.find((it) => it.id === id))).webhookId).toBe(webhook.id);
  await expect(webhook.editMessage(id, "without the thread")).rejects.toEqual(refusedWith(10008));
  await webhook.deleteMessage(id, thread.id);
  expect(thread.messages).toEqual([]);
});

test("a channel holds 15 webhooks, and a deleted one is unknown", async () => {
  const { discord, general, channel } = await connect();
  for (let n = 0; n < 15; n++) await channel.createWebhook({ name: `Agent ${n}` });
  await expect(channel.createWebhook({ name: "One more" })).rejects.toEqual(refusedWith(30007));

  const [first, second] = (await channel.fetchWebhooks()).values();
  await second.delete();
  discord.deleteWebhook(discord.webhooks(general)[0]);
  await expect(first.send("hello")).rejects.toEqual(refusedWith(10015));
  expect(discord.webhooks(general)).toHaveLength(13);
});

test("direct messages go both ways until the person closes them", async () => {
  const { discord, client, heard } = await connect();
  const { alice } = discord;
  alice.say(alice.dm, "psst");
  expect((await until("the message", () => heard[0])).channel.isDMBased()).toBe(true);
  await client.users.send(alice.id, "yes?");
  expect(alice.dm.messages.map(({ content }) => content)).toEqual(["psst", "yes?"]);

  discord.bob.closeDm();
  await expect(client.users.send(discord.bob.id, "hello")).rejects.toEqual(refusedWith(50007));
  expect(discord.refusals).toEqual([]);
});
