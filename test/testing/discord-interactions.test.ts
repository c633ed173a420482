import { once } from "node:events";
import { MessageFlags } from "discord.js";
import { expect, test } from "vitest";
import { connect, refusedWith, row } from "./connect.ts";

const named = (name, type, more = {}) => ({ name, type, description: "Something", ...more });
const cancel = named("cancel", 1, { options: [named("id", 3, { required: true, autocomplete: true })] });
const COMMANDS = [named("team", 1, { options: [named("status", 1), named("schedule", 2, { options: [cancel] })] })];

async function connectWithCommands(options) {
  const connection = await connect(options);
  await connection.guild.commands.set(COMMANDS);
  return connection;
}

test("a subcommand arrives with its options, and its deferred reply stays private", async () => {
  const { discord, client, general } = await connectWithCommands();
  client.on("interactionCreate", async (it) => {
    await it.deferReply({ flags: MessageFlags.Ephemeral });
    const { options } = it;
    await it.editReply(
      [it.user.id, options.getSubcommandGroup(), options.getSubcommand(), options.getString("id")].join(),
    );
  });
  const { replies } = await discord.alice.run(general, "/team schedule cancel", { id: "7" });
  expect(replies).toMatchObject([{ content: `${discord.alice.id},schedule,cancel,7`, flags: MessageFlags.Ephemeral }]);
  expect(general.messages).toEqual([]);
});

test("a public reply and its follow-up are in the channel, and a second response is refused", async () => {
  const { discord, client, general } = await connectWithCommands();
  const running = discord.owner.run(general, "/team status");
  const [interaction] = await once(client, "interactionCreate");
  const response = await interaction.reply({ content: "one", withResponse: true });
  await interaction.followUp("two");
  expect((await running).replies).toEqual(general.messages);
  expect(general.messages).toMatchObject([{ id: response.resource.message.id }, { content: "two" }]);

  const again = client.rest.post(`/interactions/${interaction.id}/${interaction.token}/callback`, {
    body: { type: 5 },
  });
  await expect(again).rejects.toEqual(refusedWith(40060));
});

test("a late response is refused", async () => {
  const { discord, client, general } = await connectWithCommands({ interactionMs: 20 });
  const arrived = once(client, "interactionCreate");
  await expect(discord.owner.run(general, "/team status")).rejects.toThrow("a response to the interaction");
  await expect((await arrived)[0].reply("late")).rejects.toEqual(refusedWith(10062));
  expect(discord.refusals).toHaveLength(1);
});

test("autocomplete returns the bot's choices", async () => {
  const { discord, client, general } = await connectWithCommands();
  client.on("interactionCreate", (it) => it.respond([{ name: `${it.options.getFocused()}2`, value: "42" }]));
  const choices = await discord.owner.autocomplete(general, "/team schedule cancel", { id: "4" });
  expect(choices).toEqual([{ name: "42", value: "42" }]);
});

test("a person can run only what is registered", async () => {
  const { discord, general } = await connectWithCommands();
  await expect(discord.owner.run(general, "/nope")).rejects.toThrow("Known: team");
  await expect(discord.owner.run(general, "/team")).rejects.toThrow("Known: status, schedule");
  await expect(discord.owner.run(general, "/team schedule cancel")).rejects.toThrow('needs the option "id"');
});

test.for([
  ["an upper-case name", [named("Team", 1)]],
  ["a long description", [named("team", 1, { description: "x".repeat(101) })]],
  ["a repeated name", [named("team", 1), named("team", 1)]],
  ["a required option last", [named("team", 1, { options: [named("a", 3), named("b", 3, { required: true })] })]],
  ["an option beside a subcommand", [named("team", 1, { options: [named("a", 1), named("b", 3)] })]],
])("a command with %s is refused", async ([, commands]) => {
  const { guild } = await connect();
  await expect(guild.commands.set(commands)).rejects.toEqual(refusedWith(50035));
});

test("a button on a webhook's message updates it, and once removed takes only a stale press", async () => {
  const { discord, client, general, channel } = await connect();
  await (await channel.createWebhook({ name: "Editor" })).send({ content: "Run it?", components: [row("Approve")] });
  const [card] = general.messages;
  client.once("interactionCreate", (it) => it.update({ content: `${it.customId} ${it.user.id}`, components: [] }));
  await discord.bob.press(card, "Approve");
  expect(card).toMatchObject({ content: `id-Approve ${discord.bob.id}`, buttons: [] });

  await expect(discord.bob.press(card, "Approve")).rejects.toThrow('No "Approve" button');
  client.once("interactionCreate", (it) => it.reply({ content: "Too late", flags: MessageFlags.Ephemeral }));
  expect((await discord.bob.press(card, "Approve", { stale: true })).replies[0].content).toBe("Too late");
});
