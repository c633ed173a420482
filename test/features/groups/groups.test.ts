import { expect, type TestContext } from "vitest";
import type { Channel, ModelRequest, ModelScript } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import { call, obedient } from "../../support/orders.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { AGENTS, channelNamed, postsWith, seenIn, use } from "../../support/team.ts";

const view = ({ model }: ModelRequest) => `View of ${model}.`;
const scoring = (speakers: object) => () => JSON.stringify({ thinking: { level: "low", confidence: 0.9 }, speakers });
const lastOn = (stage: Stage, id: string) => stage.model.requests.findLast(({ model }) => model === id);
const speakersIn = (stage: Stage, room: Channel) => postsWith(stage, "View of", room).map(({ author }) => author.name);

async function startGroup(context: TestContext, { child = false } = {}) {
  const stage = await startStage(context, { child, config: { agents: AGENTS }, agent: obedient(view) });
  await use(stage, "group_create", { name: "review", members: ["editor", "researcher", "coordinator"] });
  return { stage, room: await channelNamed(stage, "review") };
}

/** Waits for so many further replies and for quiet, and gives their speakers. */
async function round(stage: Stage, room: Channel, replies: number, begin: () => unknown) {
  const before = speakersIn(stage, room).length;
  await begin();
  await stage.until(`${replies} replies`, () => speakersIn(stage, room).length >= before + replies);
  await stage.idle();
  return speakersIn(stage, room).slice(before);
}

test("a file that is sent to a group reaches each member who speaks", async (context) => {
  const { stage, room } = await startGroup(context);
  const files = [{ name: "notes.txt", data: "Springs on Friday" }];
  await round(stage, room, 2, () => stage.discord.owner.say(room, "@editor @researcher read this", { files }));
  const requests = stage.model.requests.filter(({ model }) => model !== "judge").slice(-2);
  expect(requests.map(({ text }) => text.match(/Springs on Friday|not read/g))).toEqual([
    [files[0].data],
    [files[0].data],
  ]);
});

test("a group has a channel under Groups, 2 to 6 agents and a host among them", async (context) => {
  const { stage, room } = await startGroup(context);
  const create = (args: object) => use(stage, "group_create", { name: "desk", ...args });
  expect(room.parent?.name).toBe("Groups");
  await stage.waitForPost(
    /^-# coordinator created the group review: editor, researcher, coordinator; host coordinator/,
  );

  expect(await create({ members: ["editor", "Editor"] })).toContain("2 to 6 different agents");
  expect(await create({ members: ["editor", "nobody"] })).toContain('Nobody is named "nobody"');
  expect(await create({ members: ["editor", "review"] })).toContain("review is a group");
  expect(await create({ members: ["editor", "researcher"], host: "coordinator" })).toContain("host must be a member");
  expect(await create({ name: "editor", members: ["editor", "researcher"] })).toContain("is taken");
  expect(await create({ members: ["Fact Finder", "@editor"] })).toContain("researcher, editor; host researcher");

  expect(await use(stage, "group_update", { name: "desk" })).toContain("Nothing was changed");
  expect(await use(stage, "group_update", { name: "desk", host: "editor" })).toContain("host editor");
  const members = ["researcher", "coordinator"];
  expect(await use(stage, "group_update", { name: "desk", members })).toContain("host coordinator");
  expect(postsWith(stage, "-# coordinator changed the group desk")).toHaveLength(2);
});

test("one judge request picks the speakers, unless they are named, and each hears what it missed", async (context) => {
  const { stage, room } = await startGroup(context);
  const { owner, alice } = stage.discord;
  const say = (text: string, replies: number, options = {}) =>
    round(stage, room, replies, () => owner.say(room, text, options));
  await stage.ask("The safe is behind the painting.", "View of", { channel: await channelNamed(stage, "editor") });
  const judged = stage.requests("judge").length;
  const askedOfCoordinator = lastOn(stage, "main");

  stage.judge = scoring({ editor: 0.9, researcher: 0.5, coordinator: 0.49 });
  const long = `Is this sound? ${"Very long. ".repeat(170)}The end.`;
  expect(await say(long, 2)).toEqual(["Fact Finder", "Editor"]);
  expect(stage.requests("judge")).toHaveLength(judged + 1);
  expect([lastOn(stage, "second")?.effort, lastOn(stage, "third")?.effort]).toEqual(["low", "high"]);
  expect(lastOn(stage, "third")?.text).toContain('<rt:said by="researcher">\nView of second.');
  expect(seenIn(lastOn(stage, "third"))).not.toContain("painting");
  expect(lastOn(stage, "main")).toBe(askedOfCoordinator);
  const [finder, editor] = postsWith(stage, "View of", room);
  expect(finder.avatar).not.toBe(editor.avatar);

  expect(await say("@fact finder, and you?", 1)).toEqual(["Fact Finder"]);
  expect(await say("Why?", 1, { replyTo: finder })).toEqual(["Fact Finder"]);
  expect(await say("And @editor?", 2, { replyTo: finder })).toEqual(["Fact Finder", "Editor"]);
  expect(seenIn(lastOn(stage, "second")).match(/Is this sound/g)).toHaveLength(1);

  const requests = stage.model.requests.length;
  owner.say(room, `${alice.mention} lunch at noon?`);
  await stage.idle();
  expect(stage.model.requests).toHaveLength(requests);

  stage.judge = scoring({ editor: 0.1 });
  expect(await say("Nice weather.", 1)).toEqual(["Coordinator"]);
  for (const missed of [long, "lunch at noon?", 'by="editor"']) expect(lastOn(stage, "main")?.text).toContain(missed);
  stage.judge = () => ({ error: { status: 400, message: "No." } });
  expect(await say("Anyone?", 1)).toEqual(["Coordinator"]);
});

test("a passed word waits for people, is closed by the host after 8 replies, and ends at Stop", async (context) => {
  const { stage, room } = await startGroup(context);
  const { owner } = stage.discord;
  const passing = ({ model }: ModelRequest) =>
    `View of ${model}, over to @${model === "third" ? "researcher" : "editor"}`;
  stage.agent = passing;
  const speakers = await round(stage, room, 9, () => owner.say(room, "@editor begin"));
  expect(speakers.slice(7)).toEqual(["Fact Finder", "Coordinator"]);
  expect(lastOn(stage, "main")?.text).toMatch(/reached its limit.*what was agreed and what is open/);
  await stage.waitForPost("after 8 replies", { channel: room });

  const gate = Promise.withResolvers<void>();
  stage.agent = (request) => (request.model === "third" ? gate.promise.then(() => passing(request)) : view(request));
  const interrupted = await round(stage, room, 3, async () => {
    owner.say(room, "@editor again");
    await stage.until("the editor's request", () => lastOn(stage, "third")?.state === "open");
    owner.say(room, "@coordinator one moment");
    await stage.heardAll(room);
    gate.resolve();
  });
  expect(interrupted).toEqual(["Editor", "Coordinator", "Fact Finder"]);

  stage.agent = (request) => (request.model === "second" ? { hang: true } : view(request));
  const stopped = await round(stage, room, 1, async () => {
    owner.say(room, "@editor @researcher @coordinator all of you");
    await stage.until("the second speaker's request", () => lastOn(stage, "second")?.state === "open");
    await owner.run(room, "/roundtable stop");
    await stage.waitForPost("Stopped by", { channel: room });
  });
  expect(stopped).toEqual(["Editor"]);
});

/** The coordinator asks the group, and in its own channel repeats what comes back. */
function consult(stage: Stage, members: ModelScript = view) {
  stage.agent = (request) => {
    const { text, toolResult } = request;
    if (toolResult) return "Asked.";
    if (text.includes("CONSULT")) return call("message_agent", { to: "review", text: "Is the plan sound?" });
    return text.includes("<rt:answer") ? `Back: ${/<rt:answer.*\n(.*)/.exec(text)[1]}` : members(request);
  };
  stage.discord.owner.say(stage.entry, "CONSULT");
}

test("a teammate's request runs a round, each is told the order, and only the host's conclusion returns", async (context) => {
  const { stage, room } = await startGroup(context);
  const passing = (request: ModelRequest) => `${view(request)}${request.model === "second" ? " @editor?" : ""}`;
  const speakers = await round(stage, room, 4, () => consult(stage, passing));
  expect(speakers).toEqual(["Editor", "Fact Finder", "Editor", "Coordinator"]);
  expect(stage.posts(room)[0].content).toBe("Is the plan sound?");
  expect(stage.requests("agent").flatMap(({ text }) => text.match(/Host: .*/) ?? [])).toEqual([
    "Host: coordinator. Spoken in this round: nobody. After you: researcher, coordinator.",
    "Host: coordinator. Spoken in this round: editor. After you: coordinator.",
    "Host: coordinator. Spoken in this round: editor, researcher. After you: coordinator.",
    "Host: coordinator. Spoken in this round: editor, researcher. After you: nobody.",
  ]);
  expect(lastOn(stage, "second")?.text).toContain("Is the plan sound?");
  expect(postsWith(stage, "Back:").map(({ content }) => content.split("\n")[0])).toEqual(["Back: View of main."]);
});

test("the sender hears once from a round that reaches its limit, and once from one that is stopped", async (context) => {
  const { stage, room } = await startGroup(context);
  const endless = (request: ModelRequest) => `${view(request)} @editor @researcher`;
  expect(await round(stage, room, 9, () => consult(stage, endless))).toHaveLength(9);
  expect(postsWith(stage, "Back:")).toHaveLength(1);

  consult(stage, (request) => (request.model === "second" ? { hang: true } : view(request)));
  await stage.until("the second speaker's request", () => lastOn(stage, "second")?.state === "open");
  await stage.discord.owner.run(room, "/roundtable stop");
  await stage.waitForPost(/Back: .*stopped by/);
  await stage.idle();
  expect(postsWith(stage, "Back:")).toHaveLength(2);
});

test("a thread on a later speaker's answer starts from the question too", async (context) => {
  const { stage, room } = await startGroup(context);
  const { owner } = stage.discord;
  await round(stage, room, 1, () => owner.say(room, "@editor about Lundy"));
  await round(stage, room, 2, () => owner.say(room, "@editor @researcher is Rockall an island?"));
  const thread = owner.openThread(room, "more", { from: postsWith(stage, "View of second", room)[0] });
  await stage.ask("@coordinator why?", "View of main", { channel: thread });
  expect(seenIn(lastOn(stage, "main"))).toMatch(/^(?!.*Lundy).*is Rockall an island.*View of second/);
});

test("a round cut by a crash goes on with those who have not spoken and are still members", async (context) => {
  const { stage, room } = await startGroup(context, { child: true });
  stage.agent = obedient((request) => (request.model === "second" ? { hang: true } : view(request)));
  const speakers = await round(stage, room, 2, async () => {
    stage.discord.owner.say(room, "@editor @researcher @coordinator on the Fastnet, please");
    await stage.until("the second speaker's request", () => lastOn(stage, "second"));
    await use(stage, "group_update", { name: "review", members: ["editor", "researcher"] });
    await stage.kill();
    stage.agent = view;
    await stage.start({ child: false });
  });
  expect(speakers).toEqual(["Editor", "Fact Finder"]);
  expect(seenIn(lastOn(stage, "second")).match(/Fastnet|View of third/g)).toEqual(["Fastnet", "View of third"]);
});

test("in the terminal, /talk switches between agents and groups, each with its own conversation", async (context) => {
  const { stage } = await startGroup(context);
  await stage.stop();
  const lines = ["/talk", "/talk Fact Finder", "About tides", "/talk #review", "@editor @researcher go", "/talk edtor"];
  const { code, stdout } = await stage.run(["chat"], { stdin: lines.join("\n") });

  expect(code).toBe(0);
  expect(stdout.split("\n").filter((line) => line && !line.includes("think:"))).toEqual([
    "Type /talk and one of: coordinator, editor, researcher, review.",
    "Now talking to researcher.",
    "Fact Finder: View of second.",
    "Now talking to review.",
    "Editor: View of third.",
    "Fact Finder: View of second.",
    expect.stringContaining('Nobody is named "edtor". Nearest: editor'),
  ]);
  expect(seenIn(lastOn(stage, "second"))).not.toContain("About tides");
});

test("a member reads what was undone in its group only once that is redone", async (context) => {
  const { stage, room } = await startGroup(context);
  const { owner } = stage.discord;
  const readBy = async (agent: string) => {
    await round(stage, room, 1, () => owner.say(room, `@${agent} well?`));
    return JSON.stringify(stage.model.requests.at(-1).body.messages).match(/Fastnet/g)?.length ?? 0;
  };
  await round(stage, room, 1, () => owner.say(room, "@editor Fastnet"));
  await owner.run(room, "/roundtable undo");
  await stage.waitForPost("undid", { channel: room });
  expect(await readBy("researcher")).toBe(0);
  await owner.run(room, "/roundtable redo");
  await stage.waitForPost("redid", { channel: room });
  expect([await readBy("coordinator"), await readBy("editor")]).toEqual([1, 1]);
});
