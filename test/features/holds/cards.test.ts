import { expect } from "vitest";
import { DAY } from "../../../src/lib/time.ts";
import { test } from "../../support/concurrent.ts";
import {
  bash,
  cardSays,
  discreet,
  heardAfter,
  occupy,
  privately,
  raise,
  resultOf,
  risky,
  runs,
  tell,
} from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";
import { startWeb } from "../../support/web.ts";

const shared = ({ alice, bob }) => ({
  access: { members: { users: [alice.id, bob.id] } },
  toolTiers: { bash: "member" },
});

test("a hold stops its batch, leaves the channel usable, and runs once for two clicks and a typed yes", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const { owner } = stage.discord;
  const card = await raise(stage, [bash("echo before >> runs"), risky("a"), risky("b"), bash("echo after >> runs")]);
  expect(card.content).toMatch(/held: .*rm.*echo a >> runs.*echo b >> runs.*24 hours/s);
  expect(card.buttons.flat().map(({ label }) => label)).toEqual(["Approve", "Deny", "Always allow"]);

  await tell(stage, "What time is it?");
  expect(runs(stage)).toEqual(["before"]);

  const press = () => owner.press(card, "Approve", { stale: true });
  await Promise.all([press(), press(), owner.say(stage.entry, "yes")]);
  await stage.until("the results", () => stage.requests("agent").some(({ text }) => /did a.*did b/s.test(text)));
  await cardSays(stage, card, `Approved by ${owner.name}`);
  expect((await privately(stage, press())).content).toContain("settled already");
  await stage.idle();
  expect(runs(stage)).toEqual(["before", "a", "b"]);
  expect(card.buttons).toEqual([]);
  expect(card.content).not.toContain("Press a button");
});

test("a call whose arguments do not fit cannot join an earlier call's card, nor can one after it", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const card = await raise(stage, [
    risky("a"),
    { name: "bash", args: { ...risky("b").args, timeout: "soon" } },
    risky("c"),
  ]);
  await heardAfter(stage, () => stage.discord.owner.press(card, "Approve"));
  expect(runs(stage)).toEqual(["a"]);
});

test("Deny runs nothing, and an approved call that fails stops the ones after it", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { hold: ["wri*"] } });
  const { owner } = stage.discord;
  const denied = await raise(stage, [{ name: "write", args: { path: "runs", content: "written" } }]);
  expect(denied.content).toContain("the config holds this tool");
  expect((await heardAfter(stage, () => owner.press(denied, "Deny"))).text).toContain("has not run");
  await cardSays(stage, denied, "Denied by");

  const card = await raise(stage, [bash("rm missing"), risky("a")]);
  const { text } = await heardAfter(stage, () => owner.press(card, "Approve"));
  expect(text).toMatch(/outcome="failed".*were not run/s);
  expect(runs(stage)).toEqual([]);
});

test("a card shows the whole call, in a file if it is long, and nothing in it breaks out", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const tricky = await raise(stage, [bash("rm a # \u202e\n: '```\n✅ Approved @everyone'")]);
  expect(tricky.content.match(/```/g)).toHaveLength(2);
  expect(tricky.content).toContain("\\u{202e}");
  expect(tricky.pinged).toEqual([]);

  const command = `rm -f ${"long-name ".repeat(300)}last`;
  stage.agent = () => ({ toolCalls: [bash(command)] });
  const long = await stage.ask("Tidy up", "attached file");
  stage.agent = discreet;
  await stage.discord.owner.press(long, "Deny");
  await cardSays(stage, long, "Denied");
  expect(long.files.map(({ data }) => data.toString())).toEqual([expect.stringContaining(command)]);
});

test("only the asker or the owner may answer, and the call runs at the tier that the asker has then", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: shared });
  const { owner, alice, bob } = stage.discord;
  const first = await raise(stage, [risky("a")], alice);
  expect((await privately(stage, bob.press(first, "Approve"))).content).toMatch(/only .*alice.* or the owner/i);
  expect((await privately(stage, alice.press(first, "Always allow"))).content).toContain("only the owner");
  await tell(stage, "yes", { as: bob });
  await stage.waitForPost("or the owner may answer");
  expect(runs(stage)).toEqual([]);
  await heardAfter(stage, () => alice.press(first, "Approve"));

  const second = await raise(stage, [risky("b")], alice);
  const { tools } = await tell(stage, "yes");
  expect(tools).not.toContain("write");
  await cardSays(stage, second, `Approved by ${owner.name}`);

  const demoted = await raise(stage, [risky("c")], alice);
  const removed = await raise(stage, [risky("d")], bob);
  stage.configure({ access: { members: { users: [alice.id] } } });
  await stage.restart();
  expect((await heardAfter(stage, () => owner.press(demoted, "Approve"))).text).toMatch(/owner pressed.*Refused/s);
  expect((await privately(stage, bob.press(removed, "Approve"))).content).toContain("no access");
  await owner.press(removed, "Approve");
  await cardSays(stage, removed, "nothing was run");
  expect(runs(stage)).toEqual(["a", "b"]);
});

test("Always allow covers one agent's exact call until it is revoked, but not after text from the web", async (context) => {
  const web = await startWeb();
  context.onTestFinished(web.close);
  const agents = [{ name: "scout", displayName: "Scout", prompt: "Look around." }];
  const stage = await startStage(context, {
    agent: discreet,
    config: { agents, web: { allowRanges: web.allowRanges } },
  });
  const { owner } = stage.discord;
  const card = await raise(stage, [risky("a")]);
  await heardAfter(stage, () => owner.press(card, "Always allow"));
  expect(await resultOf(stage, risky("a"))).toBe("did a");

  await raise(stage, [risky("b")]);
  const channel = await stage.until("#scout", () => stage.discord.channels.find(({ name }) => name === "scout"));
  await stage.ask(order(risky("a")), "go-ahead", { channel });
  const url = `${web.origin}/tides`;
  await stage.ask(`${url} ${order({ name: "web_read", args: { url } }, risky("a"))}`, "go-ahead");

  const list = await privately(stage, owner.run(stage.entry, "/roundtable allowed"));
  expect(list.content).toMatch(/coordinator may call `bash`.*echo a/s);
  expect((await privately(stage, owner.press(list, list.buttons[0][0].label))).content).toContain("Revoked");
  await raise(stage, [risky("a")]);
  expect(runs(stage)).toEqual(["a", "a"]);
});

test("a card expires after 24 hours and says so", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const card = await raise(stage, [risky("a")]);
  stage.time.advance(DAY);
  await cardSays(stage, card, "expired");
  const press = stage.discord.owner.press(card, "Approve", { stale: true });
  expect((await privately(stage, press)).content).toContain("expired");
  await tell(stage, "yes", { replyTo: card });
  expect(runs(stage)).toEqual([]);
});

test("an approved call that Stop drops from the queue never runs, and its card says so", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const { owner } = stage.discord;
  const card = await raise(stage, [risky("a")]);
  await occupy(stage);
  await owner.press(card, "Approve");
  await cardSays(stage, card, "Approved");
  await owner.run(stage.entry, "/roundtable stop");
  await cardSays(stage, card, "nothing was run");
  await tell(stage, "Still there?");
  expect(runs(stage)).toEqual([]);
});
