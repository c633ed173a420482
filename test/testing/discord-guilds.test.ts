import { once } from "node:events";
import { ApplicationFlags, ChannelType } from "discord.js";
import { expect, test } from "vitest";
import { until } from "../../src/testing/index.ts";
import { connect, prepare, refusedWith } from "./connect.ts";

test("the application names its owner, and its Message Content switch can be turned on", async () => {
  const { discord, client } = await prepare({ messageContent: false, guilds: ["One", "Two"] });
  const rest = client.rest.setToken(discord.token);
  expect(await rest.get("/users/@me")).toMatchObject({ id: discord.bot.id, bot: true });
  expect(await rest.get("/users/@me/guilds")).toMatchObject([{ name: "One" }, { name: "Two" }]);
  expect(await rest.get("/applications/@me")).toMatchObject({ owner: { id: discord.owner.id }, flags: 0 });

  const flags = ApplicationFlags.GatewayMessageContentLimited;
  await rest.patch("/applications/@me", { body: { flags } });
  expect(await rest.get("/oauth2/applications/@me")).toMatchObject({ flags });
});

test("a bot without a server hears of the one it joins", async () => {
  const { discord, client } = await prepare({ guilds: [] });
  await Promise.all([once(client, "clientReady"), client.login(discord.token)]);
  expect(client.guilds.cache.size).toBe(0);
  discord.join("Home");
  expect((await once(client, "guildCreate"))[0].name).toBe("Home");
});

test("roles and overwrites decide who sees a channel, just as discord.js computes it", async () => {
  const { discord, guild } = await connect({ roles: { alice: ["staff"] } });
  const permissionOverwrites = [
    { id: guild.id, deny: "ViewChannel" },
    { id: discord.roleId("staff"), allow: "ViewChannel" },
    { id: discord.bot.id, type: 1, allow: "ViewChannel" },
  ];
  const channel = await guild.channels.create({ name: "Back Room", permissionOverwrites });
  const room = discord.channel("back-room");
  const sees = async (person) => [
    discord.canSee(person, room),
    channel.permissionsFor(await guild.members.fetch(person.id)).has("ViewChannel"),
  ];
  expect([await sees(discord.alice), await sees(discord.bob)].flat()).toEqual([true, true, false, false]);

  await channel.permissionOverwrites.create(discord.bob.id, { ViewChannel: true });
  expect(discord.canSee(discord.bob, room)).toBe(true);
  expect((await guild.roles.fetch()).map(({ name }) => name)).toContain("staff");
  expect((await guild.fetch()).ownerId).toBe(discord.owner.id);
});

test("the bot is held to its permissions, and hears nothing from a channel hidden from it", async () => {
  const { discord, client, heard, general, channel, guild } = await connect({ lacks: ["ManageWebhooks"] });
  expect(guild.members.me.permissions.missing(["ManageWebhooks", "ManageChannels"])).toEqual(["ManageWebhooks"]);
  await expect(channel.createWebhook({ name: "Editor" })).rejects.toEqual(refusedWith(50013));

  const hidden = discord.createChannel("hidden", { overwrites: [{ id: guild.id, deny: ["ViewChannel"] }] });
  discord.owner.say(hidden, "unheard");
  discord.owner.say(general, "heard");
  expect((await until("a message", () => heard[0])).content).toBe("heard");
  await expect(client.channels.fetch(hidden.id, { force: true })).rejects.toEqual(refusedWith(50001));

  discord.setOverwrites(general, [{ id: discord.bot.id, deny: ["SendMessages"] }]);
  await expect(channel.send("hello")).rejects.toEqual(refusedWith(50013));
});

test("channels move and go, and a category holds 50", async () => {
  const { discord, client, general, channel, guild } = await connect();
  const category = await guild.channels.create({ name: "Agents", type: ChannelType.GuildCategory });
  await channel.setParent(category);
  expect(general.parent.name).toBe("Agents");
  for (let n = 1; n < 50; n++) discord.createChannel(`agent-${n}`, { parent: general.parent });
  await expect(guild.channels.create({ name: "extra", parent: category.id })).rejects.toEqual(refusedWith(50035));

  await category.delete();
  expect(general.parent).toBeUndefined();
  discord.deleteChannel(general);
  await until("the channel to go", () => !client.channels.cache.has(general.id));
  expect((await guild.channels.fetch()).size).toBe(49);
});

test("threads start with or without a message, archive, and wake when written in", async () => {
  const { discord, general, channel, guild } = await connect();
  const opening = await channel.send("opening");
  const fromMessage = await opening.startThread({ name: "From a message" });
  const plain = await channel.threads.create({ name: "Plain" });
  expect((await fromMessage.fetchStarterMessage()).content).toBe("opening");
  expect(general.messages.map(({ type }) => type)).toEqual([0, 18]);

  const said = await plain.send("before");
  discord.archiveThread(discord.channel("Plain"));
  expect([...(await guild.channels.fetchActiveThreads()).threads.keys()]).toEqual([opening.id]);
  expect([...(await channel.threads.fetchArchived()).threads.keys()]).toEqual([plain.id]);
  await expect(said.edit("during")).rejects.toEqual(refusedWith(50083));

  discord.alice.say(discord.channel("Plain"), "wake up");
  await said.edit("after");
  expect((await plain.members.fetch({ member: discord.alice.id })).id).toBe(discord.alice.id);
  await expect(plain.members.fetch({ member: discord.bob.id })).rejects.toEqual(refusedWith(10007));
});
