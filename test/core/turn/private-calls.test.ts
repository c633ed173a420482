import { expect } from "vitest";
import { DAY } from "../../../src/lib/time.ts";
import { test } from "../../support/concurrent.ts";
import { openConsole } from "../../support/console.ts";
import { cardSays, privately } from "../../support/holds.ts";
import { createStage, type Stage, startStage } from "../../support/stage.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";

const config = { access: { members: { everyone: true } }, pi: { compaction: { keepRecentTokens: 10 } } };
const holding = { ...config, hold: ["memory_add", "history_search"] };
const memory = { kind: "note", text: "Biopsy at Harrowgate" };

/** All that the others get to see of the entry channel: in a turn, a summary, the chat and the console. */
async function shownToOthers(stage: Stage, turn: ReturnType<typeof toolUser>["turn"]): Promise<string> {
  const { bob, owner } = stage.discord;
  await stage.idle();
  const why = await privately(stage, bob.run(stage.entry, "/roundtable why"));
  const his = everythingIn(await turn("", { as: bob }));
  await owner.run(stage.entry, "/roundtable compact");
  await stage.waitForPost("Compacted");
  const client = await openConsole(stage);
  const { exchanges } = await client.get("conversation", { id: "discord:coordinator" });
  const turns = await Promise.all(exchanges.flatMap(({ turn }) => (turn ? client.get("turn", { id: turn.id }) : [])));
  const posts = stage.posts().flatMap(({ versions }) => versions.map(({ content }) => content));
  return JSON.stringify([why.content, his, stage.requests("agent").at(-1).body, exchanges, turns, posts]);
}

test("a private call that is refused, misfits, finds nothing or is misnamed shows to nobody else", async (context) => {
  const stage = await startStage(context, { config });
  const { turn, use } = toolUser(stage);
  const as = stage.discord.alice;
  const calls = [
    ["memory_add", { ...memory, date: "March 3" }, "YYYY"],
    ["memory_add", { ...memory, scope: "team" }, "only admins"],
    ["memory_add", { ...memory, Harrowgate: [4471] }, "cannot have Harrowgate"],
    ["memory_search", { query: "Harrowgate" }, "Nothing matches"],
    ["memory_remove", { id: 4471 }, "no memory #4471"],
    ["history_search", { query: "a", channel: "Harrowgate" }, '"Harrowgate"'],
    ["schedule_update", { id: 1, title: "Harrowgate" }, "no schedule"],
    ["schedule_cancel", { id: "Harrowgate" }, "number"],
    ["remember", memory, "no tool"],
    ['memory_add(text="Harrowgate")', {}, "no tool"],
  ] as const;
  for (const [name, args, told] of calls) expect(await use(name, args, { as })).toContain(told);
  await use("schedule_create", { title: "Tides", prompt: "In plain sight", in_minutes: 600 }, { as });

  expect(everythingIn(await turn("", { as }))).toMatch(/Harrowgate.*4471/);
  const shown = await shownToOthers(stage, turn);
  expect(shown).not.toMatch(/Harrowgate|[#[ ]4471\b/);
  expect(shown).toContain("In plain sight");
});

test("a card shows a private call to its person alone, however the card ends", async (context) => {
  const stage = await startStage(context, { config: holding });
  const { turn, held, use } = toolUser(stage, () => "Very well.");
  const { alice, bob, owner } = stage.discord;
  const raise = () => held("memory_add", memory, { as: alice });
  const answered = async (card, answer: () => unknown) => {
    await answer();
    await stage.waitForPost("Very well.", { after: card });
  };

  const first = await raise();
  expect((await privately(stage, alice.press(first, "Show"))).content).toContain('"text": "Biopsy at Harrowgate"');
  for (const other of [bob, owner]) {
    expect((await privately(stage, other.press(first, "Show"))).content).toMatch(/^No: only(?!.*Harrowgate)/s);
  }
  await answered(first, () => alice.press(first, "Deny"));
  await answered(await raise(), () => alice.say(stage.entry, "no"));
  const lapsing = await raise();
  stage.time.advance(DAY);
  await cardSays(stage, lapsing, "expired");

  const failing = await held("history_search", { query: "a", channel: "Harrowgate" }, { as: alice });
  await answered(failing, () => alice.press(failing, "Approve"));
  expect(stage.requests("agent").at(-1).text).toContain('No agent talks in a channel "Harrowgate"');
  const last = await raise();
  await answered(last, () => owner.press(last, "Always allow"));
  expect(await use("memory_add", memory, { as: alice })).toContain("Remembered already");

  const allowed = await privately(stage, owner.run(stage.entry, "/roundtable allowed"));
  expect(allowed.content).toMatch(/^(?!.*Harrowgate).*memory_add/s);
  expect(await shownToOthers(stage, turn)).not.toContain("Harrowgate");
});

test("a card shows a private call in full in a direct message, and history search does not find it", async (context) => {
  const stage = await startStage(context, { config: { ...config, hold: ["memory_add"] } });
  const { held, use } = toolUser(stage, () => "Very well.");
  const { alice } = stage.discord;
  const hers = { as: alice, channel: alice.dm };
  const card = await held("memory_add", memory, hers);
  expect(card.content).toContain("Biopsy at Harrowgate");
  await alice.press(card, "Deny");
  await stage.waitForPost("Very well.", hers);
  expect(await use("history_search", { query: "Harrowgate" }, hers)).toBe("Nothing matches.");
});

test("a card shows a private call in full in the terminal", async (context) => {
  const agent = () => ({ toolCalls: [{ name: "memory_add", args: memory }] });
  const stage = await createStage(context, { config: holding, agent });
  expect((await stage.run(["chat"], { stdin: "Remember it\n" })).stdout).toContain("Biopsy at Harrowgate");
});
