import { DatabaseSync } from "node:sqlite";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { asking, DIALECTS, ordering, startCrew } from "../../support/crew.ts";
import { bash } from "../../support/holds.ts";
import { call, obedient, order } from "../../support/orders.ts";
import { seenIn, use } from "../../support/team.ts";
import { appeared, inWorkspace, put, waitFor, withButton } from "../../support/workspace.ts";

const SLOW = ordering("editor", bash(`echo > begun; ${waitFor("go")}`), bash("echo > second"));
const RATHER = asking("editor", "RATHER the other one.");
const stopsWhenSteered = obedient(undefined, ({ body }) =>
  body.messages.at(-1).role === "user" ? call("agent_stop", { name: "researcher" }) : "Done.",
);

test.for(DIALECTS)(
  "on %s, a second request joins the running hand-off, and one answer goes back",
  async (dialect, context) => {
    const { stage, requestsOf, answersTo } = await startCrew(context, { dialect });
    await use(stage, "message_agent", SLOW.args);
    await appeared(stage, "begun");
    expect(await use(stage, "message_agent", RATHER.args)).toContain("one answer covers both");
    put(stage, "go");
    await stage.until("the answer", () => answersTo("coordinator")[0]);
    await stage.idle();
    expect([requestsOf("editor").length, answersTo("coordinator").length]).toEqual([2, 1]);
    expect(seenIn(requestsOf("editor")[1])).toMatch(/not run.*<rt:request.*RATHER.*while you were working/s);
    expect(inWorkspace(stage, "second")).toBeUndefined();
  },
);

test("a request for another person, or from another conversation, waits for its own turn", async (context) => {
  const { stage, library, answersTo } = await startCrew(context);
  await use(stage, "message_agent", SLOW.args);
  await appeared(stage, "begun");
  await use(stage, "message_agent", RATHER.args, { as: stage.discord.alice });
  await use(stage, "message_agent", RATHER.args, { channel: library });
  put(stage, "go");
  await stage.until("three answers", () => answersTo("coordinator")[1] && answersTo("researcher")[0]);
  expect(inWorkspace(stage, "second")).toBeDefined();
});

test("a request that had joined before a kill is read once and answered once", async (context) => {
  const { stage, plays, requestsOf, answersTo, hanging } = await startCrew(context, { child: true });
  plays.editor = obedient(undefined, () => ({ hang: true }));
  await use(stage, "message_agent", SLOW.args);
  await appeared(stage, "begun");
  await use(stage, "message_agent", asking("editor", "HANG RATHER").args);
  put(stage, "go");
  await hanging("editor");
  plays.editor = () => "Both done.";
  await stage.restart("kill", { child: false });
  await stage.until("the answer", () => answersTo("coordinator")[0]);
  await stage.idle();
  expect(seenIn(requestsOf("editor").at(-1)).match(/RATHER/g)).toHaveLength(1);
  expect(answersTo("coordinator")).toHaveLength(1);
});

test("the distrust of a request passes to the turn that it joins", async (context) => {
  const { stage, desk, plays } = await startCrew(context);
  plays.editor = stopsWhenSteered;
  await use(stage, "message_agent", SLOW.args);
  await appeared(stage, "begun");
  // The page is refused as private, but even a failure may quote a server.
  const url = `${stage.discord.apiUrl}/page`;
  await stage.ask(`${url} ${order({ name: "web_read", args: { url } }, RATHER)}`, "Sent to editor");
  put(stage, "go");
  expect((await stage.waitForPost(withButton("Approve"), { channel: desk })).content).toContain("has read text from");
});

test("the ceiling of a request lowers the tier of the turn that it joins", async (context) => {
  const { stage, plays, requestsOf, answersTo } = await startCrew(context);
  plays.editor = stopsWhenSteered;
  await use(stage, "message_agent", SLOW.args);
  await appeared(stage, "begun");
  await use(stage, "message_agent", RATHER.args);
  // As a member's retry of the owner's message leaves it.
  using db = new DatabaseSync(stage.project.path("data/roundtable.db"), { timeout: 10_000 });
  db.exec("update inbox set input = json_set(input, '$.context.ceiling', 'member') where turn is null");
  put(stage, "go");
  await stage.until("the answer", () => answersTo("coordinator")[0]);
  expect(requestsOf("editor").at(-1).toolResult).toContain("needs the admin tier");
});
