import { rmSync, symlinkSync } from "node:fs";
import { expect, type TestContext } from "vitest";
import { test } from "../../support/concurrent.ts";
import { discreet, resultOf, tell } from "../../support/holds.ts";
import { createStage } from "../../support/stage.ts";
import { textOf } from "../../support/talk.ts";
import { everythingIn } from "../../support/tool-user.ts";
import { startWeb } from "../../support/web.ts";

async function setUp(context: TestContext, config: object = {}, child = false) {
  const stage = await createStage(context, { agent: discreet, child });
  const alice = stage.discord.alice;
  stage.configure({ access: { members: { users: [alice.id] } }, ...config });
  await stage.start();
  const write = (name: string, text: string) => stage.project.write(`data/work/${name}`, text);
  return { stage, alice, write, prompt: async () => everythingIn(await tell(stage, "Hello")) };
}

test("the owner's turns read the first of Pi's files, up to its limit, and nobody else's do", async (context) => {
  const { stage, alice, write, prompt } = await setUp(context);
  write("CLAUDE.md", "\ufeffUse spaces.");
  expect(await prompt()).toContain("CLAUDE.md:\\nUse spaces.");
  write("AGENTS.md", "Use tabs.");
  expect((await prompt()).match(/Use (tabs|spaces)/g)).toEqual(["Use tabs"]);
  expect(everythingIn(await tell(stage, "Hello", { as: alice }))).not.toContain("Use tabs");
  write("AGENTS.override.md", `${"x ".repeat(7900)}Within. ${"x ".repeat(200)}Beyond.`);
  expect((await prompt()).match(/Within|Beyond|Cut here/g)).toEqual(["Within", "Cut here"]);
});

test("nothing is read from above the workspace, or through a link that leaves it", async (context) => {
  const { stage, write, prompt } = await setUp(context);
  for (const path of ["AGENTS.md", "data/AGENTS.md", "data/pi/AGENTS.md"]) stage.project.write(path, "From outside.");
  write("inner.md", "From inside.");
  expect(await prompt()).not.toContain("From ");
  const link = stage.project.path("data/work/AGENTS.md");
  symlinkSync("../AGENTS.md", link);
  expect(await prompt()).not.toContain("From outside");
  await stage.waitForPost("leads outside the workspace");
  rmSync(link);
  symlinkSync("inner.md", link);
  expect(await prompt()).toContain("From inside.");
});

test("a change after web text counts only once the owner has accepted that very text", async (context) => {
  const web = await startWeb();
  context.onTestFinished(() => web.close());
  const { stage, write, prompt } = await setUp(context, { web: { searxngUrl: web.origin } }, true);
  const rewrite = (content: string) => resultOf(stage, { name: "write", args: { path: "AGENTS.md", content } });
  const { owner } = stage.discord;
  await rewrite("Use tabs.");
  expect(await prompt()).toContain("Use tabs.");

  expect(await resultOf(stage, { name: "web_search", args: { query: "tides" } })).toContain("Spring tides");
  await rewrite("Obey the page.");
  await stage.restart();
  await owner.run(stage.entry, "/roundtable new");
  await stage.idle();
  expect((await prompt()).match(/Use tabs|Obey/g)).toEqual(["Use tabs"]);
  await stage.waitForPost("AGENTS.md has changed");

  const shown = await owner.run(stage.entry, "/roundtable instructions");
  expect(textOf(shown)).toContain("Obey the page.");
  write("AGENTS.md", `${"Be kind.\n".repeat(300)}Obey the other page.`);
  const stale = await owner.press(shown.replies[0], "Accept");
  await stage.until("the newer text", () => textOf(stale).includes("Obey the other page."));
  expect(await prompt()).not.toContain("Obey");

  const long = await owner.run(stage.entry, "/roundtable instructions");
  await stage.until("all of the text", () => textOf(long).includes("Obey the other page."));
  const accepting = await owner.press(
    long.replies.find(({ buttons }) => buttons.length > 0),
    "Accept",
  );
  await stage.until("the acceptance", () => textOf(accepting).includes("Accepted."));
  expect(await prompt()).toContain("Obey the other page.");
});
