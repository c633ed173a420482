import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { startStage } from "../../support/stage.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";

const config = {
  agents: [{ name: "editor", displayName: "Editor", prompt: "You edit prose." }],
  access: { members: { everyone: true } },
};

test("what a person tells one agent is known to the others, and never reaches anyone else's turn", async (context) => {
  const stage = await startStage(context, { config });
  const { turn, use } = toolUser(stage);
  const { alice, owner } = stage.discord;
  const channel = await stage.until("#editor", () => stage.discord.channels.find(({ name }) => name === "editor"));
  const remember = (memory) => use("memory_add", memory, { as: alice, channel: alice.dm });
  const id = Number(/#(\d+)/.exec(await remember({ kind: "core", text: "Allergic to walnuts" }))[1]);
  await remember({ kind: "event", text: "Regatta", date: "2999-06-01" });
  await remember({ kind: "event", text: "Launch", date: "2001-06-01" });
  await remember({ kind: "note", text: "Mooring at Café Ouessant" });
  expect(await remember({ kind: "core", text: "Allergic to walnuts" })).toContain(`already, as #${id}`);
  expect(await remember({ kind: "event", text: "Some day", date: "2999-02-30" })).toContain("YYYY-MM-DD");
  await stage.restart();

  const hers = everythingIn(await turn("", { as: alice, channel }));
  expect(hers).toMatch(/walnuts.*Regatta/);
  expect(hers).not.toMatch(/Launch|Ouessant/);
  expect(await use("memory_search", { query: '"cafe" (berth)?' }, { as: alice, channel })).toContain("Ouessant");

  expect(everythingIn(await turn("", { as: owner, channel }))).not.toMatch(/walnuts|Regatta|Ouessant/);
  expect(await use("memory_search", { query: "cafe allergic" }, { channel })).toBe("Nothing matches.");
  expect(await use("memory_remove", { id }, { channel })).toContain("no memory");
  expect(await use("memory_remove", { id }, { as: alice, channel })).toContain("Forgot");
  expect(everythingIn(await turn("", { as: alice, channel }))).not.toContain("walnuts");
});

test("the team's memories are everyone's to read and the admins' to change", async (context) => {
  const stage = await startStage(context, { config });
  const { turn, use } = toolUser(stage);
  const { alice } = stage.discord;
  const hers = { as: alice, channel: alice.dm };
  const fact = { kind: "core", text: "The office shuts on Michaelmas", scope: "team" };
  // In a conversation this long, a change of the system prompt is added as a note, and its old text would stay.
  await turn("A long preamble. ".repeat(110), hers);
  for (let more = 0; more < 5; more++) await turn("And more of it. ".repeat(120), hers);
  expect(await use("memory_add", fact, { as: alice })).toContain("only admins");
  const id = Number(/#(\d+)/.exec(await use("memory_add", fact))[1]);
  await stage.waitForPost(`added #${id} to the team's memory`);
  await use("memory_add", { kind: "note", text: "A receipt goes to Bosun", scope: "team" });
  await use("memory_add", { kind: "note", text: "Hides receipts in the teapot" });
  await use("memory_add", { kind: "note", text: "Her own" }, hers);

  expect(everythingIn(await turn("", hers))).toMatch(/^(?!.*Bosun).*Michaelmas/);
  expect(await use("memory_search", { query: "receipts" }, hers)).toMatch(/^#\d+ team note: A receipt goes to Bosun$/);
  expect(await use("memory_search", {}, hers)).toMatch(/^.*Her own\n.*Bosun\n.*Michaelmas$/);
  expect(await use("memory_remove", { id }, hers)).toContain("only admins");
  expect(await use("memory_remove", { id })).toContain("Forgot");
  expect(everythingIn(await turn("", hers))).not.toContain("Michaelmas");
});

test("the call that stored a memory shows its words to nobody else, and to nobody once it is removed", async (context) => {
  const stage = await startStage(context, { config: { ...config, pi: { compaction: { keepRecentTokens: 10 } } } });
  const { turn, use } = toolUser(stage);
  const as = stage.discord.alice;
  await use("memory_add", { kind: "note", text: "Allergic to walnuts" }, { as });
  expect(everythingIn(await turn("", { as }))).toContain("walnuts");
  expect(everythingIn(await turn())).not.toContain("walnuts");
  await use("memory_remove", { id: 1 }, { as });
  expect(everythingIn(await turn("", { as }))).not.toContain("walnuts");

  await stage.discord.owner.run(stage.entry, "/roundtable compact");
  await stage.waitForPost("Compacted");
  expect(everythingIn(stage.requests("agent").at(-1))).toMatch(/^(?!.*walnuts).*memory_add.*Summarise/);
});
